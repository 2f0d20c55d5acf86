// What git ignores, such as `.env`, is often secret. These tell whether a call would read any of it.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import picomatch from 'picomatch';
import { gitParts } from '../../domain/rules/programs';
import { isFolder } from '../../support/files';
import { repositoryAt, topOf } from '../../system/git/snapshots/repository';

/** The guard also runs without a controller, and can't wait for a promise. */
const GIT_DEADLINE_MS = 3000;

/** With these, a program searches folders without regard to git's rules. */
const PAST_RULES = new Map([
  ['grep', /^(-[^-ef]*[rRd]|--(rec|der|di))/],
  ['rg', /^(-[^-efgtTr]*[uL]|--(no-ignore|unrestricted|follow|ignore-file))/],
  ['git', /^--no-(ind|exc)/],
]);
const GLOB_OPTION = /^(?:-[^-eftTr]*?g=?|--i?glob(?:=|$))(.*)/s;
/** An option of grep whose value, in the same word, is a file that it reads. */
const FILE_OPTION = /^(?:-[^-egtT]*?f=?|--file=)(.+)/s;

/** The first of these real paths that git ignores, or that lies in a `.git`, whose settings may hold a token. */
export function ignoredAmong(files: string[]): string | undefined {
  const byTop = new Map<string, string[]>();
  for (const file of new Set(files.filter((one) => existsSync(one)))) {
    if (file.split(path.sep).includes('.git')) return file;
    const top = topOf(file);
    if (top !== null && top !== file) byTop.set(top, [...(byTop.get(top) ?? []), file]);
  }
  for (const [top, own] of byTop) {
    const [ignored] = ask(top, ['check-ignore', '-z', '--stdin'], own);
    if (ignored !== undefined) return ignored;
  }
  return undefined;
}

export function searchesPastRules([program = '', ...args]: string[]): boolean {
  if (program === 'git' && !['grep', 'diff'].includes(gitParts(args).verb)) return false;
  return args.some((word) => PAST_RULES.get(program)?.test(word));
}

/** The files that a search takes its patterns from. */
export function patternFilesOf([program = '', ...args]: string[]): string[] {
  return PAST_RULES.has(program) ? valuesOf(args, FILE_OPTION, /^(-[^-egtT]*f|--file)$/) : [];
}

export function globsOf([program, ...args]: string[]): string[] {
  return program === 'rg' ? valuesOf(args, GLOB_OPTION, /^(-[^-eftTr]*?g|--i?glob)$/) : [];
}

/** Ripgrep searches what a glob matches even if it is ignored. Gives such a file or folder at or below `folders`. */
export function ignoredByGlob(globs: string[], folders: string[]): string | undefined {
  // Only the last part counts, so that it does not matter where a glob starts.
  const names = globs
    .filter((glob) => glob !== '' && !glob.startsWith('!'))
    .map((glob) => (/\{[^}]*\//.test(glob) ? '*' : path.basename(glob)));
  if (names.length === 0) return undefined;
  const matches = picomatch(names, { dot: true, nocase: true });
  // A glob such as `src/**` reaches only that folder.
  const starts = globs.map((glob) => (glob.startsWith('!') ? null : picomatch.scan(glob).base));
  const isReached = (file: string): boolean =>
    starts.some((start) => start !== null && file.includes(start.replace(/^\.?\//, '')));
  return [...new Set(folders.filter(isFolder))]
    .flatMap(ignoredIn)
    .find((file) => matches(path.basename(file)) && isReached(file));
}

function valuesOf(args: string[], joined: RegExp, alone: RegExp): string[] {
  return args.flatMap((word, at) => (alone.test(word) ? args[at + 1] : joined.exec(word)?.[1]) ?? []);
}

/** With those of its submodules. An ignored folder is one entry. */
function ignoredIn(folder: string): string[] {
  const top = topOf(folder);
  if (top === null) return [];
  const list = (...flags: string[]): string[] =>
    ask(top, ['ls-files', '-z', ...flags, '--', `:(literal)${path.relative(top, folder) || '.'}`]);
  const ignored = list('--others', '--ignored', '--exclude-standard', '--directory').map((file) =>
    path.resolve(top, file),
  );
  const entries = existsSync(path.join(top, '.gitmodules')) ? list('--stage') : [];
  const modules = entries
    .flatMap((entry) => /^160000 .*?\t(.*)/s.exec(entry)?.[1] ?? [])
    .map((inner) => path.join(top, inner));
  return [...ignored, ...modules.filter((inner) => topOf(inner) === inner).flatMap(ignoredIn)];
}

function ask(top: string, args: string[], input: string[] = []): string[] {
  const { gitDir } = repositoryAt(top);
  const env = {
    ...process.env,
    GIT_DIR: gitDir,
    GIT_WORK_TREE: top,
    GIT_INDEX_FILE: path.join(gitDir, 'index'),
  };
  const { status, stdout } = spawnSync('git', ['-c', 'core.fsmonitor=', ...args], {
    cwd: top,
    env,
    input: input.map((file) => `${file}\0`).join(''),
    encoding: 'utf8',
    timeout: GIT_DEADLINE_MS,
    maxBuffer: Infinity,
  });
  if (status !== 0 && status !== 1) throw new Error(`git ${args.join(' ')} failed in ${top}`);
  return stdout.split('\0').filter(Boolean);
}
