import type { RuleObjection } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { readShell } from '../../domain/rules/shell';

const READERS = 'cat head tail nl wc cut tr ls pwd cd grep rg find echo true'.split(' ');
const GIT_READERS = 'status log diff show blame grep ls-files ls-tree rev-parse'.split(' ');
/** These write a file or run a program when given other words, so each word must match. */
const FILTERS = new Map([
  ['sort', /^(-[bdfghnruV]+|-t.?|(-k)?\d[\d,.nr]*|-k|[^\w*?-])$/],
  ['uniq', /^-[cdiu]+$/],
]);
const BRANCH_LISTING = /^(-[arv]+|--(all|remotes|list|show-current))$/;
/** With this, or the start of its long name, `git grep` runs a program. */
const PAGER_OPTION = /^(-[^-]*O|--op)/;
/** With these, git writes a file and rg runs a program. */
const UNSAFE_OPTION = /^--(output|pre|hostname-bin)(=|$)/;
/** With these, find writes a file, deletes one, runs a program or prints what a file holds. */
const UNSAFE_ACTION = /^-(exec|ok|delete|fprint|fls|files0)/;

export const READING_COMMANDS = `${READERS.join(', ')}, sed -n '<from>,<to>p', sort and uniq in a pipe, git ${GIT_READERS.join('|')}`;

/**
 * Keeps a read-only agent from what its provider's sandbox does not cover: MCP tools, and commands that the
 * user's own rules let out of it.
 */
export function objectionIfNotReading({ command, files }: ToolUse): RuleObjection | null {
  const shell = command === undefined ? undefined : readShell(command);
  if (files ? files.access === 'Read' : shell?.isPlain && shell.written.every(onlyReads)) return null;
  const message = `You are read-only. If you have a shell, use only these, without variables or redirections: ${READING_COMMANDS}.`;
  return { type: 'block', rule: 'read-only', message };
}

/** Takes the words as they are written, since an option with a wildcard in its value is still that option. */
export function onlyReads([program = '', ...args]: string[]): boolean {
  if (args.some((word) => UNSAFE_OPTION.test(word))) return false;
  if (program === 'find') return !args.some((word) => UNSAFE_ACTION.test(word));
  if (program === 'git') return gitOnlyReads(args);
  const filter = FILTERS.get(program);
  if (filter) return args.every((word) => filter.test(word));
  if (program !== 'sed') return READERS.includes(program);
  const [option, script = '', ...files] = args;
  return option === '-n' && /^[\d,$p; ]+$/.test(script) && !files.some((file) => file.startsWith('-'));
}

function gitOnlyReads([verb = '', ...args]: string[]): boolean {
  if (verb === '--no-pager') return gitOnlyReads(args);
  // A wildcard could stand for several words, of which the second would be the verb.
  if (verb === '-C') return !/[*?[]/.test(args[0] ?? '') && gitOnlyReads(args.slice(1));
  if (verb === 'branch') return args.every((word) => BRANCH_LISTING.test(word));
  if (verb === 'submodule') return ['', 'status', 'status --recursive'].includes(args.join(' '));
  if (verb === 'grep' && args.some((word) => PAGER_OPTION.test(word))) return false;
  return GIT_READERS.includes(verb);
}
