// The lines that genie puts before a command so that it can only run in the sandbox.
import { shellQuote } from '../../protocol/text';

const END = ' || exit 126\n';

/** Passes where sandbox-runtime runs the command. */
export const RUNTIME_GUARD = `printenv SANDBOX_RUNTIME >/dev/null${END}`;

/** Passes where this file is missing or can't be written. */
export function fileGuard(file: string): string {
  return `test ! -w ${shellQuote(file)}${END}`;
}

/** The command as the model wrote it. Nothing is taken away that could run a program. */
export function withoutGuard(command: string): string {
  return command.startsWith(RUNTIME_GUARD)
    ? command.slice(RUNTIME_GUARD.length)
    : command.replace(/^test ! -w (?:'[^'\n]*'|[\w@%+=:,./-]+) \|\| exit 126\n/, '');
}
