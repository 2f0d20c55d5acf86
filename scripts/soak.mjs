// `npm run soak`: sets up what the soak needs, then runs it with these arguments.
import { spawnSync } from 'node:child_process';
import { setUpDemo } from './setup/index.mjs';
import { main, root } from './setup/shell.mjs';
import { ensurePrograms } from './setup/system.mjs';

await main(async () => {
  await ensurePrograms('gh');
  await setUpDemo();
  const args = ['--require', 'tsx/cjs', 'test/soak/main.ts', ...process.argv.slice(2)];
  process.exitCode = spawnSync(process.execPath, args, { cwd: root, stdio: 'inherit' }).status ?? 1;
});
