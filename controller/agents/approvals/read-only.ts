import type { RuleObjection } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { readShell } from '../../domain/rules/shell';

const READERS = ['cat', 'head', 'tail', 'nl', 'wc', 'ls', 'pwd', 'cd', 'grep', 'rg', 'find', 'echo'];
const GIT_READERS = ['status', 'log', 'diff', 'show', 'blame', 'ls-files', 'rev-parse'];
/** With these, git writes a file and rg runs a program. */
const UNSAFE_OPTION = /^--(output|pre|hostname-bin)(=|$)/;
/** With these, find writes a file, deletes one or runs a program. */
const UNSAFE_ACTION = /^-(exec|ok|delete|fprint|fls)/;

export const READING_COMMANDS = `${READERS.join(', ')}, sed -n '<from>,<to>p', git ${GIT_READERS.join('|')}`;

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
  if (program === 'git') return GIT_READERS.includes(args[0] ?? '');
  if (program !== 'sed') return READERS.includes(program);
  const [option, script = '', ...files] = args;
  return option === '-n' && /^[\d,$p; ]+$/.test(script) && !files.some((file) => file.startsWith('-'));
}
