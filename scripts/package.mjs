// `npm run package`: builds everything and writes the .vsix to the root.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ensureBuilt } from './setup/built.mjs';
import { ensureDependencies } from './setup/packages.mjs';
import { main, readJson, root, run, SetupError } from './setup/shell.mjs';

const MAX_BYTES = 15_000_000;
const README = '.cache/vsix/README.md';

/**
 * VS Code's extension page takes pictures and links only from the web, not from relative paths or `data:` URIs.
 * The project has no address there, so the packaged README goes without them.
 */
function writeReadme() {
  const text = readFileSync(path.join(root, 'README.md'), 'utf8')
    .replace(/^!\[.*\]\((?!https:).*\)\n\n/gm, '')
    .replace(/(?<=^## Manual\n\n)[^]*?(?=^## )/m, 'The manual is in the `docs/` folder of the source.\n\n')
    .replace(/\[([^\]]*)\]\((?!https:)[^)]*\)/g, '$1');
  const file = path.join(root, README);
  // Tests package in parallel. A rename keeps each from reading another's half-written file.
  const draft = path.join(root, `.cache/README.${process.pid}.tmp`);
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(draft, text);
  renameSync(draft, file);
}

await main(() => {
  ensureDependencies();
  ensureBuilt();
  writeReadme();
  // Without a repository URL, vsce can't turn relative links into absolute ones.
  const withoutRepository = ['--allow-missing-repository', '--no-rewrite-relative-links'];
  const vsce = path.join(root, 'node_modules/.bin/vsce');
  const options = ['--no-dependencies', '--readme-path', README, ...withoutRepository];
  run(vsce, ['package', ...options, ...process.argv.slice(2)]);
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
