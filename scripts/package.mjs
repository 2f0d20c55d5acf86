// `npm run package`: builds everything and writes the .vsix to the root.
import { statSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ensureBuilt } from './setup/built.mjs';
import { ensureDependencies } from './setup/packages.mjs';
import { main, readJson, root, run, SetupError } from './setup/shell.mjs';

const MAX_BYTES = 15_000_000;

await main(() => {
  ensureDependencies();
  ensureBuilt();
  // Without a repository URL, vsce can't turn the README's relative links into absolute ones.
  const withoutRepository = ['--allow-missing-repository', '--no-rewrite-relative-links'];
  const vsce = path.join(root, 'node_modules/.bin/vsce');
  run(vsce, ['package', '--no-dependencies', ...withoutRepository, ...process.argv.slice(2)]);
  const { name, version } = readJson(path.join(root, 'package.json'));
  const { out = `${name}-${version}.vsix` } = parseArgs({
    options: { out: { type: 'string', short: 'o' } },
    strict: false,
  }).values;
  const file = path.resolve(root, out);
  const { size } = statSync(statSync(file).isDirectory() ? path.join(file, `${name}-${version}.vsix`) : file);
  if (size >= MAX_BYTES)
    throw new SetupError(`The .vsix has ${size} bytes, and must stay under ${MAX_BYTES}.`);
});
