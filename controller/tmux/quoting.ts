import { GenieError } from '../../protocol/errors';

/** A tmux command: its name, then its arguments as they are meant. */
export type Command = readonly string[];

// eslint-disable-next-line no-control-regex
const SPECIAL = /[\x01-\x1f\x7f"$\\~]/g;

/** One word for tmux's parser, free of line breaks and of anything that it would expand. */
export function quote(word: string): string {
  if (word.includes('\0')) {
    throw new GenieError('usage', 'A NUL character cannot be passed to a terminal or a program. Remove it.');
  }
  return `"${word.replace(SPECIAL, octal)}"`;
}

function octal(character: string): string {
  return `\\${character.charCodeAt(0).toString(8).padStart(3, '0')}`;
}

/** tmux runs the commands of one line without a pause, and drops the rest of them after an error. */
export function commandLine(commands: readonly Command[]): string {
  return commands.map((command) => command.map(quote).join(' ')).join(' ; ');
}

/** For arguments that tmux expands as a format even when quoted, running any `#(…)` in them. */
export function literalFormat(text: string): string {
  // Hashes that lead up to a "[" are passed through as they are.
  return text.replace(/#+\[?/g, (hashes) => (hashes.endsWith('[') ? hashes : hashes.repeat(2)));
}
