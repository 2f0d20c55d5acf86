import type { RuleObjection } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import { readShell, type Words } from '../../domain/rules/shell';

const READERS = ['cat', 'head', 'tail', 'nl', 'wc', 'ls', 'pwd', 'cd', 'grep', 'rg'];
const GIT_READERS = ['status', 'log', 'diff', 'show', 'blame', 'ls-files'];
/** With these, git writes a file and rg runs a program. */
const UNSAFE_OPTION = /^--(output|pre|hostname-bin)(=|$)/;

/**
 * Keeps a read-only agent from what its provider's sandbox does not cover: MCP tools, and commands that the
 * user's own rules let out of it.
 */
export function objectionIfNotReading({ command, files }: ToolUse): RuleObjection | null {
  const shell = command === undefined ? undefined : readShell(command);
  if (files ? files.access === 'Read' : shell?.isPlain && shell.commands.every(onlyReads)) return null;
  const commands = `${READERS.join(', ')}, sed -n '<from>,<to>p', git ${GIT_READERS.join('|')}`;
  const message = `You are read-only. If you have a shell, use only these, without variables or redirections: ${commands}.`;
  return { type: 'block', rule: 'read-only', message };
}

function onlyReads(words: Words): boolean {
  const [program = '', ...args] = words.map((word) => word ?? '');
  if (args.some((word) => UNSAFE_OPTION.test(word))) return false;
  if (program === 'git') return GIT_READERS.includes(args[0] ?? '');
  if (program !== 'sed') return READERS.includes(program);
  const [option, script = '', ...files] = args;
  return option === '-n' && /^[\d,$p; ]+$/.test(script) && !files.some((file) => file.startsWith('-'));
}
