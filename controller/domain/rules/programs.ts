// What is known about common programs. One that is missing here is doubted more, never less.
import path from 'node:path';

function names(list: string): ReadonlySet<string> {
  return new Set(list.trim().split(/\s+/));
}

export function programOf([first = '']: readonly string[]): string {
  return path.basename(first);
}

export const SHELLS = names('sh bash dash zsh ksh ash');
const INTERPRETER =
  /^(node|nodejs|deno|bun|tsx|ts-node|python[\d.]*|ruby|irb|perl|php|lua|Rscript|osascript|pwsh|fish)$/;

/** Whether it runs whatever code it is given. */
export function isInterpreter(program: string): boolean {
  return SHELLS.has(program) || INTERPRETER.test(program);
}

/** These open none of the files that they name. */
export const NAMING = names(`
  echo printf test [ true false : cd pushd popd pwd export unset local declare readonly set read exit return shift
  sleep wait kill pgrep ps date which type whereis man command basename dirname realpath readlink stat du df ls tree find
  seq tr uname whoami mktemp genie`);

/** Their first operand is a pattern or a program of their own, and the others are files to read. */
export const SEARCHING = names('grep egrep fgrep rg ag sed awk gawk jq yq');

/** These read their operands or their input, and change only what an option such as `-o` or `-i` names. */
export const READING = names(`
  ${[...SEARCHING].join(' ')} cat bat head tail less more nl wc sort uniq cut paste column tac rev diff cmp comm file
  strings od hexdump base64 md5sum sha1sum sha256sum shasum`);

/** These change their operands, and don't read them. */
export const CHANGING = names('rm rmdir unlink shred touch truncate mkdir chmod chown chgrp tee sponge');

/** These read all operands but the last, and write that one. */
export const COPYING = names('cp mv ln install rsync scp');

export const PATCHING = names('apply_patch applypatch');

/** These change the files that they check only when an option says so. */
export const CHECKING = names(`
  pytest unittest py_compile mypy pyright flake8 pylint mocha jest vitest ava tsc eslint stylelint prettier shellcheck
  rspec rubocop phpunit`);

/** Their first operand is a command of their own, as in `npm test`. */
export const WITH_SUBCOMMANDS = names(`
  git gh npm pnpm yarn bun deno cargo go make just mvn mvnw gradle gradlew dotnet swift mix bundle rake composer pip pip3
  uv poetry ruff docker podman kubectl helm terraform brew apt apt-get`);

export const GIT_NAMING = names(`
  status check-ignore ls-files ls-tree branch tag rev-parse rev-list merge-base remote fetch pull push switch merge
  cherry-pick revert describe`);
export const GIT_READING = names('diff log show blame annotate grep cat-file add commit archive shortlog');
export const GIT_CHANGING = names('rm mv checkout restore clean reset stash');

const GIT_OPTIONS_WITH_VALUES = names('-C -c --git-dir --work-tree --namespace');

/** Splits what follows `git` at its subcommand. */
export function gitParts(args: string[]): { before: string[]; verb: string; after: string[] } {
  const found = args.findIndex(
    (word, at) => !word.startsWith('-') && !GIT_OPTIONS_WITH_VALUES.has(args[at - 1] ?? ''),
  );
  const at = found < 0 ? args.length : found;
  return { before: args.slice(0, at), verb: args[at] ?? '', after: args.slice(at + 1) };
}

/** Whether it takes its arguments and its input as data, and so runs nothing that they say. */
export function takesOnlyData(program: string, args: string[]): boolean {
  if (program === 'git') {
    const { before, verb } = gitParts(args);
    return !before.includes('-c') && [GIT_NAMING, GIT_READING, GIT_CHANGING].some((set) => set.has(verb));
  }
  if (program === 'gh') return args[0] === 'pr' || args[0] === 'issue';
  if (program.endsWith('awk') && args.some((word) => /system\s*\(|\|\s*(getline|")/.test(word))) return false;
  return [NAMING, READING, CHANGING, COPYING, PATCHING].some((set) => set.has(program));
}

export function isOption(word: string): boolean {
  return word.startsWith('-') && word !== '-';
}

/** Whether one of these letters is among the short options, as `i` is in `-Ei`. */
export function hasFlag(args: string[], letters: string): boolean {
  const flag = new RegExp(`^-[a-zA-Z\\d]*[${letters}]`);
  return args.some((word) => flag.test(word));
}
