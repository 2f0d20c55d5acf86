// node-pty finds its binaries by relative path, so it is copied rather than bundled. It is optional.
import { chmodSync, cpSync, existsSync, rmSync } from 'node:fs';
import path from 'node:path';

const HELPERS = ['build/Release', 'prebuilds/darwin-arm64', 'prebuilds/darwin-x64'].map(
  (folder) => `${folder}/spawn-helper`,
);
const BINARIES = HELPERS.map((helper) => helper.replace('spawn-helper', 'pty.node'));

export function copyNodePty(from, to) {
  rmSync(to, { recursive: true, force: true });
  for (const name of ['package.json', 'LICENSE', 'lib', ...BINARIES, ...HELPERS]) {
    if (!existsSync(path.join(from, name))) continue;
    cpSync(path.join(from, name), path.join(to, name), {
      recursive: true,
      filter: (file) => !/\.(map|test\.js)$/.test(file),
    });
    // npm installs macOS's helper without its executable bit.
    if (HELPERS.includes(name)) chmodSync(path.join(to, name), 0o755);
  }
}
