// The licences of all that the bundles hold, found through esbuild's record of what went into them.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';

const LICENCE_FILE = /^(licen[cs]e|copying|notice)/i;

/** What PGlite's build links, and what Postgres and Emscripten bring along. Its package has none of these licences. */
const IN_PGLITE = {
  postgresql: ['PostgreSQL', 'PostgreSQL'],
  regex: ["Henry Spencer's regular expressions", 'Spencer-99 AND TCL'],
  snowball: ['Snowball', 'BSD-3-Clause'],
  icu: ['ICU', 'Unicode-3.0'],
  libxml2: ['libxml2', 'MIT'],
  libxslt: ['libxslt', 'MIT'],
  lz4: ['LZ4', 'BSD-2-Clause'],
  zlib: ['zlib', 'Zlib'],
  emscripten: ['Emscripten', 'MIT OR NCSA'],
  musl: ['musl', 'MIT'],
  llvm: ["LLVM's libc++, libc++abi and compiler-rt", 'Apache-2.0 WITH LLVM-exception'],
};

/** `copied` names the packages that ship without going through esbuild. */
export function writeLicences({ root, dist, metafiles, copied }) {
  const inputs = metafiles.flatMap(({ outputs }) =>
    Object.values(outputs).flatMap((output) => Object.keys(output.inputs)),
  );
  const folders = inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []);
  const packages = new Map(
    [...new Set([...folders, ...copied])].map((folder) => describe(path.resolve(root, folder))),
  );
  for (const [file, [name, licence]] of Object.entries(IN_PGLITE)) {
    packages.set(
      `${name}, compiled into PGlite's .wasm and .data files (${licence})`,
      readFileSync(path.join(root, `scripts/pglite-licences/${file}.txt`), 'utf8').trim(),
    );
  }
  packages.set(
    "The GNU C Library, linked into sandbox-runtime's apply-seccomp programs (LGPL-2.1-or-later)",
    glibcNotice(root),
  );
  const rule = '='.repeat(80);
  const sections = [...packages.keys()]
    .sort()
    .map((title) => `${rule}\n${title}\n${rule}\n\n${packages.get(title)}\n`);
  const preface = 'Genie Teams includes the following software, each under its own licence.\n';
  writeFileSync(path.join(dist, 'THIRD-PARTY-LICENSES.txt'), [preface, ...sections].join('\n'));
}

/** The LGPL asks that the user of a statically linked program can link it again with another glibc. */
function glibcNotice(root) {
  const read = (file) => readFileSync(path.join(root, file), 'utf8').trim();
  const { version } = JSON.parse(read('node_modules/@anthropic-ai/sandbox-runtime/package.json'));
  const notice = read('scripts/glibc-notice.txt').replaceAll('<version>', version);
  return `${notice}\n\n${read('scripts/glibc-licence.txt')}`;
}

function describe(folder) {
  const read = (name) => readFileSync(path.join(folder, name), 'utf8').replaceAll('\r\n', '\n').trim();
  const { name, version, license, author, repository } = JSON.parse(read('package.json'));
  const files = readdirSync(folder).sort();
  const readme = files.find((file) => /^readme/i.test(file));
  const inReadme = readme && /^#+ *licen[cs]e\s+([^]*copyright[^]*)/im.exec(read(readme))?.[1];
  const text =
    files
      .filter((file) => LICENCE_FILE.test(file))
      .map(read)
      .join('\n\n') || inReadme;
  if (!text && !license) throw new Error(`${name} names no licence, so it cannot be bundled.`);
  const credit = [author?.name ?? author, repository?.url ?? repository].filter(Boolean).join(', ');
  return [
    `${name} ${version}${license ? ` (${license})` : ''}`,
    [credit, text || `Its package has no licence text. See https://spdx.org/licenses/${license}.html`]
      .join('\n\n')
      .trim(),
  ];
}
