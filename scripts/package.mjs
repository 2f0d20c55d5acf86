// `npm run package`: builds everything and writes the .vsix to the root.
import path from 'node:path';
import { ensureBuilt } from './setup/built.mjs';
import { ensureDependencies } from './setup/packages.mjs';
import { main, root, run } from './setup/shell.mjs';

await main(() => {
  ensureDependencies();
  ensureBuilt();
  // Without a repository URL, vsce can't turn the README's relative links into absolute ones.
  const withoutRepository = ['--allow-missing-repository', '--no-rewrite-relative-links'];
  const vsce = path.join(root, 'node_modules/.bin/vsce');
  run(vsce, ['package', '--no-dependencies', ...withoutRepository, ...process.argv.slice(2)]);
});
