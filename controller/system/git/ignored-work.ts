// Tells the ignored files that somebody wrote from those that a tool made. Git can't, so this goes by their looks.
import { existsSync } from 'node:fs';
import { lstat, readdir, readFile } from 'node:fs/promises';
import path from 'node:path';
import { namesIn } from '../../support/folders';
import { DEPENDENCY_FOLDERS } from './rebuilt';
import type { Git } from './run';

/** An ignored folder with more files than this was filled by a tool. */
const MAX_WRITTEN_FILES = 100;
const MAX_WRITTEN_BYTES = 256 * 1024;
const MAX_WRITTEN_LINE = 1000;
const HEADER_LENGTH = 600;

const words = (text: string): Set<string> => new Set(text.split(/\s+/));

const SOURCE_EXTENSIONS = words(
  `js jsx mjs cjs ts tsx mts cts vue svelte astro py pyi rb php pl lua r jl go rs zig c h cc cpp hpp m mm swift java kt
  kts scala groovy gradle clj cs fs ex exs erl hs ml dart sh bash zsh ps1 sql proto graphql tf nix cmake mk css scss
  less html erb j2 md mdx rst adoc json yaml yml toml`,
);
/** Tools write these as often as people do, so they count only in a folder that is ignored as a whole. */
const REPORT_EXTENSIONS = words('json html');
const SOURCE_NAME = /^(Makefile|Dockerfile|Rakefile|Gemfile|BUILD|CMakeLists\.txt)$/;
const GENERATED_NAME =
  /[._-](min|bundle|gen|generated|g|pb|pb2|lock|local|cache)\.|^(npm-shrinkwrap|_version)\./;
const GENERATED_HEADER =
  /@generated|(auto-?|automatically |code )generated|generated (by|from|with|file)|(do not|not be|don't) (edit|modif)/i;

const TOOL_FOLDER =
  /^(_build|_site|htmlcov|(__)?generated(__)?|cmake-build-.+|bazel-.+|.+\.egg-info|\.(?!github$).+)$/;
/** Files that a tool puts into a folder of its own. */
const TOOL_MARKS = ['CACHEDIR.TAG', 'pyvenv.cfg', 'CMakeCache.txt', '.gitignore'];
/** At the top of a project these hold output. Further down, as in `src/build`, they are as likely to hold source. */
const OUTPUT_FOLDERS = words(
  `dist build out output target bin obj coverage reports test-results playwright-report storybook-static site public
  gen tmp temp log logs cache var vendor deps third_party env`,
);
const MANIFEST =
  /^(package\.json|deno\.json|pyproject\.toml|setup\.py|Cargo\.toml|go\.mod|Gemfile|composer\.json|pom\.xml|build\.(gradle.*|sbt)|mix\.exs|pubspec\.yaml|Makefile|CMakeLists\.txt|.+\.(cs|fs)proj)$/;
const BUILD_FILE = /^(package\.json|tsconfig.*\.json|Makefile|pyproject\.toml|.+\.config\.\w+)$/;
/** Such as `"outDir": "lib"` or `--outfile=public/app.js`. */
const OUTPUT_OPTION = /(?:\b(?:out|output|dest)[-_]?(?:dir|file|path)?| -o)["' :=]+([\w./-]+)/gi;

/**
 * The ignored files that look written by hand, and the ignored repositories, which end in a slash. `isNew` says
 * whether a file has changed since the worktree was set up.
 */
export async function ignoredWork(git: Git, isNew: (file: string) => Promise<boolean>): Promise<string[]> {
  const listed = await git.list(['ls-files', '-z', '-o', '-i', '--exclude-standard', '--directory']);
  const entries = listed.filter((entry) => !isInToolFolder(git.cwd, entry));
  const fresh = new Set<string>();
  for (const entry of entries) {
    if (entry.endsWith('/') && (await isConfiguredOutput(git.cwd, entry))) continue;
    for (const file of entry.endsWith('/') ? await filesUnder(git.cwd, entry) : [entry])
      if (file.endsWith('/') || (isSource(file) && (await isNew(file)))) fresh.add(file);
  }
  if (fresh.size === 0) return [];

  const [sources, patterns] = await Promise.all([
    git.list(['ls-files', '-z', '--cached', '--others', '--exclude-standard']),
    patternsOf(git, [...fresh]),
  ]);
  const stems = new Set(sources.map(withoutExtensions));
  const names = new Set([...stems].map((stem) => path.basename(stem)));
  const work: string[] = [];
  const outputFolders: string[] = [];
  for (const file of fresh) {
    const folder = entries.find((entry) => entry.endsWith('/') && file.startsWith(entry));
    const stem = withoutExtensions(file);
    // As with `lib/`, into which a compiler writes a file for each of `src/`.
    const mayBeOutput = folder !== undefined && isProjectTop(git.cwd, path.dirname(folder));
    if (file.endsWith('/')) work.push(file);
    else if ((mayBeOutput && names.has(path.basename(stem))) || (await looksGenerated(git.cwd, file))) {
      if (mayBeOutput) outputFolders.push(folder);
    } else if (
      !stems.has(stem) &&
      // A project that ignores a file by its whole path expects it to appear.
      patterns.get(file) !== file &&
      (folder !== undefined || !REPORT_EXTENSIONS.has(extensionOf(file)))
    )
      work.push(file);
  }
  return work.filter((file) => !outputFolders.some((folder) => file.startsWith(folder)));
}

/** The files in a folder, without what tools keep there. A repository is one entry. None if there are too many. */
export async function filesUnder(top: string, folder: string): Promise<string[]> {
  const files: string[] = [];
  const folders = [folder];
  // An array's loop also visits what is added during it.
  for (const each of folders) {
    const entries = await readdir(path.join(top, each), { withFileTypes: true }).catch(() => []);
    if (entries.some(({ name }) => name === '.git')) files.push(each);
    else if (!entries.some(({ name }) => TOOL_MARKS.includes(name))) {
      for (const entry of entries) {
        if (entry.isFile()) files.push(each + entry.name);
        else if (entry.isDirectory() && !isToolFolder(top, each + entry.name))
          folders.push(`${each}${entry.name}/`);
      }
    }
    if (files.length > MAX_WRITTEN_FILES) return [];
  }
  return files;
}

/** Whether the path is, or lies in, a folder of dependencies, caches or build output. */
export function isInToolFolder(top: string, entry: string): boolean {
  const names = entry.split('/').slice(0, -1);
  return names.some((_, at) => isToolFolder(top, names.slice(0, at + 1).join('/')));
}

function isToolFolder(top: string, folder: string): boolean {
  const name = path.basename(folder);
  if (DEPENDENCY_FOLDERS.has(name) || TOOL_FOLDER.test(name)) return true;
  if (existsSync(path.join(top, folder, 'CACHEDIR.TAG'))) return true;
  return OUTPUT_FOLDERS.has(name) && isProjectTop(top, path.dirname(folder));
}

/** Whether a build file in a folder above names this folder as where its output goes. */
async function isConfiguredOutput(top: string, folder: string): Promise<boolean> {
  const names = folder.split('/').slice(0, -1);
  for (const at of names.keys()) {
    const [above, below] = [path.join(top, ...names.slice(0, at)), names.slice(at).join('/')];
    for (const name of namesIn(above).filter((each) => BUILD_FILE.test(each))) {
      const text = await textOf(path.join(above, name));
      for (const [, target = ''] of text?.matchAll(OUTPUT_OPTION) ?? [])
        if (`${path.normalize(target)}/`.startsWith(`${below}/`)) return true;
    }
  }
  return false;
}

function isProjectTop(top: string, folder: string): boolean {
  return folder === '.' || namesIn(path.join(top, folder)).some((name) => MANIFEST.test(name));
}

function isSource(file: string): boolean {
  const name = path.basename(file);
  if (name.startsWith('.') || GENERATED_NAME.test(name)) return false;
  return SOURCE_EXTENSIONS.has(extensionOf(file)) || SOURCE_NAME.test(name);
}

function extensionOf(file: string): string {
  return path.extname(file).slice(1).toLowerCase();
}

/** `src/a.d.ts` gives `src/a`. */
function withoutExtensions(file: string): string {
  return file.replace(/(\.d)?\.[^./]+$/, '');
}

async function looksGenerated(top: string, file: string): Promise<boolean> {
  const text = await textOf(path.join(top, file));
  if (text === null || GENERATED_HEADER.test(text.slice(0, HEADER_LENGTH))) return true;
  if (text.includes('# sourceMappingURL=')) return true;
  return extensionOf(file) !== 'md' && text.split('\n').some((line) => line.length > MAX_WRITTEN_LINE);
}

/** Null unless it is a plain file, of a size that somebody may have written. */
async function textOf(file: string): Promise<string | null> {
  const stats = await lstat(file).catch(() => null);
  return stats?.isFile() && stats.size <= MAX_WRITTEN_BYTES ? readFile(file, 'utf8').catch(() => null) : null;
}

/** For each file, the pattern that ignores it, as a path from the top. */
async function patternsOf(git: Git, files: string[]): Promise<Map<string, string>> {
  const flags = ['--verbose', '--non-matching', '--no-index', '-z', '--stdin'];
  // The exit status is 1 if none is ignored any more.
  const fields = (await git.feed(['check-ignore', ...flags], files).catch(() => '')).split('\0');
  const patterns = new Map<string, string>();
  for (let at = 0; at + 3 < fields.length; at += 4) {
    const [source = '', , pattern = '', file = ''] = fields.slice(at, at + 4);
    patterns.set(file, path.join(path.dirname(source), pattern));
  }
  return patterns;
}
