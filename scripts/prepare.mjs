// npm's `prepare`: builds dist/ before a pack, and in an install from a git URL.
import { existsSync, lstatSync, mkdirSync, realpathSync, unlinkSync } from 'node:fs';
import path from 'node:path';
import { ensureBuilt } from './setup/built.mjs';
import { main, root, run } from './setup/shell.mjs';

const { npm_command: command, npm_config_global: isGlobal, npm_config_global_prefix: prefix } = process.env;

/**
 * For a git URL, npm first runs an install inside its temporary clone. With -g, that one inherits the flag and links
 * the clone into the prefix. The real install would then unpack through the link, into a folder about to be deleted.
 */
function undoLinkToClone() {
  const installed = path.join(prefix, 'lib/node_modules', process.env.npm_package_name);
  const isLink = lstatSync(installed, { throwIfNoEntry: false })?.isSymbolicLink();
  if (!isLink || !existsSync(installed) || realpathSync(installed) !== realpathSync(root)) return;
  unlinkSync(installed);
  mkdirSync(installed);
}

await main(() => {
  // Set-up runs `npm ci`, and builds when it needs to.
  if (command === 'ci') return;
  if (isGlobal === 'true' && prefix && path.basename(root).startsWith('git-clone')) undoLinkToClone();
  // An install with -g brings no devDependencies. Without scripts, node-pty is not compiled; only the editor uses it.
  if (!existsSync(path.join(root, 'node_modules/esbuild'))) {
    const here = ['--global=false', '--location=project', '--prefix', root];
    run('npm', [
      'ci',
      ...here,
      '--include=dev',
      '--include=optional',
      '--ignore-scripts',
      '--no-audit',
      '--no-fund',
    ]);
  }
  ensureBuilt();
});
