import path from 'node:path';
import { isWithin } from '../../support/files';
import { passesThrough } from '../../support/settings-paths';
import type { Place } from './place';
import { readShell } from './shell';

/** The options that are known to stay in the worktree. Git takes `--forc` for `--force`, so a list of bad ones would miss some. */
interface Options {
  /** Short options without a value. */
  letters: string;
  /** Short options whose value is a text, attached or in the next word. */
  withText?: string;
  /** Short options whose value is attached, if they have one. */
  withNumber?: string;
  /** Long options, with or without `=value`. */
  long: string;
}

const LOOKING: Options = {
  letters: 'abEFgimpPRsuwWz0123456789',
  withText: 'GIS',
  withNumber: 'BCMnU',
  long: `
    abbrev abbrev-commit after all all-match ancestry-path author before binary branches cached check cherry
    cherry-pick color color-moved color-words committer compact-summary date date-order decorate diff-algorithm
    diff-filter dirstat exit-code find-copies find-renames first-parent follow format full-history full-index
    function-context graph grep histogram ignore-all-space ignore-blank-lines ignore-cr-at-eol ignore-space-at-eol
    ignore-space-change ignore-submodules invert-grep left-right max-count merge-base merges minimal name-only
    name-status not numstat oneline parents patch patience pretty quiet raw regexp-ignore-case relative
    relative-date remotes reverse shortstat since skip staged stat submodule summary tags text topo-order unified until
    word-diff no-abbrev no-color no-decorate no-ext-diff no-merges no-patch no-prefix no-renames no-textconv no-walk`,
};

const OPTIONS = new Map<string, Options>(
  Object.entries({
    diff: LOOKING,
    log: LOOKING,
    show: LOOKING,
    status: {
      letters: 'bsvz',
      withNumber: 'u',
      long: 'ahead-behind branch ignored ignore-submodules long no-renames porcelain short show-stash untracked-files verbose',
    },
    add: { letters: 'AnNuv', long: 'all chmod dry-run intent-to-add renormalize update verbose' },
    commit: {
      letters: 'anqsv',
      withText: 'm',
      long: `
        all allow-empty allow-empty-message amend author date dry-run fixup message no-edit no-gpg-sign no-verify only
        quiet reset-author signoff verbose`,
    },
    rm: { letters: 'fnqr', long: 'cached dry-run force ignore-unmatch quiet' },
    mv: { letters: 'fknv', long: 'dry-run force verbose' },
  }),
);
/** A glob that can turn into an option, or into a name with a dot before it, such as `..`. */
const WIDE_GLOB = /^(?![\w./]|\*\.\w)|(^|\/)\.[^/]*[*?[]|[*?[].*\/\.\./;
const LONG_WITH_TEXT = ['--message', '--grep', '--author'];

/**
 * Whether the git commands in `command` keep to the worktree: they read and write nothing outside it, start no
 * other program, add no ignored file, and name none of `settingsNames`.
 */
export function gitStaysInside(command: string, cwd: string, place: Place, settingsNames: string[]): boolean {
  const { commands, written } = readShell(command);
  const root = place.disk.follow(place.roots[0]);
  // A `cd` may fail or stand in a subshell, so each folder so far counts.
  let folders = [cwd];
  const isInside = (word: string): boolean =>
    !word.startsWith('~') &&
    !passesThrough(word.replace(/[:)]/g, '/'), settingsNames) &&
    folders.every((folder) => {
      // Not `path.resolve`, which would take `link/..` for the folder itself.
      const file = word
        .split('/')
        .reduce(
          (parent, name) => place.disk.follow(path.join(parent, name)),
          word.startsWith('/') ? '/' : folder,
        );
      return isWithin(root, file) && !settingsNames.some((name) => isWithin(path.join(root, name), file));
    });
  for (const [index, [program, verb = '', ...args]] of written.entries()) {
    if (program === 'cd' || program === 'pushd') {
      if (verb === '' || verb.startsWith('-') || commands[index]?.includes(null) || !isInside(verb))
        return false;
      folders = [...new Set([...folders, ...folders.map((folder) => path.resolve(folder, verb))])].slice(-16);
    }
    const options = program === 'git' ? OPTIONS.get(verb) : undefined;
    if (!options) continue;
    const globs = args.filter((_, at) => commands[index]?.[at + 2] === null);
    if (globs.some((glob) => verb === 'commit' || WIDE_GLOB.test(glob))) return false;
    if (!pathsAmong(args, options, verb)?.concat('.').every(isInside)) return false;
  }
  return true;
}

/** The words that may be paths; undefined if an option is not known to be harmless. */
function pathsAmong(args: string[], options: Options, verb: string): string[] | undefined {
  const { letters, withText = '', withNumber = '', long } = options;
  const withFile = verb === 'commit' ? 'F' : '';
  const short = new RegExp(`^-[${letters}]*(?:([${withText}${withFile}])(.*)|[${withNumber}]\\w*%?)?$`, 's');
  const paths: string[] = [];
  const rest = [...args];
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...paths, ...rest];
    if (!word.startsWith('-')) paths.push(word);
    else if (word.startsWith('--')) {
      const [, name = '', value] = /^--([^=]*)(?:=(.*))?$/s.exec(word) ?? [];
      if (withFile && name === 'file') paths.push(value ?? rest.shift() ?? '');
      else if (name === '' || !long.split(/\s+/).includes(name)) return undefined;
      if (LONG_WITH_TEXT.includes(word)) rest.shift();
    } else {
      const match = short.exec(word);
      if (!match) return undefined;
      const value = match[2] === '' ? rest.shift() : match[2];
      if (match[1] === withFile) paths.push(value ?? '');
    }
  }
  return paths;
}
