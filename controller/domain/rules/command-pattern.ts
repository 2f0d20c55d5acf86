import { parse, type Word } from 'unbash';
import type { Words } from './shell';

/** What stands in `Bash(…)`: words in which an unquoted `*` is a wildcard. */
export interface CommandPattern {
  /** The text between its wildcards, with NUL between words. */
  pieces: string[];
  /** Ends in `:*` or ` *`: any further words may follow. */
  isOpenEnded: boolean;
}

const GAP = '\0';
/** Stands for a word that is only known when the command runs; only a wildcard matches it. */
const UNKNOWN = '\x01';
const WILDCARD = '\x02';

/** A web page's no-break space would join two words, and a deny rule would silently match nothing. */
const UNQUOTED_SPACE = /('[^']*'|"[^"]*")|\p{Zs}/gu;

/** Null when `specifier` is not one simple command. */
export function parseCommandPattern(specifier: string): CommandPattern | null {
  const text = specifier.replace(UNQUOTED_SPACE, (_match, quoted?: string) => quoted ?? ' ').trim();
  const head = text.replace(/(:|\s+)\*$/, '');
  const script = parse(head);
  const command = script.commands[0]?.command;
  if (script.errors?.length || script.commands.length !== 1 || command?.type !== 'Command') return null;
  if (!command.name || command.prefix.length > 0 || command.redirects.length > 0) return null;
  const words = [command.name, ...command.args].map((word) =>
    word.type === 'Word' ? marked(word) : word.text,
  );
  return { pieces: words.join(GAP).split(WILDCARD), isOpenEnded: head !== text };
}

function marked({ parts, value }: Word): string {
  if (!parts?.some((part) => part.type === 'Glob' && part.kind === 'star')) return value;
  return parts
    .map((part) => {
      if (part.type === 'Glob' && part.kind === 'star') return WILDCARD;
      return 'value' in part ? part.value : part.text.slice(1, -1);
    })
    .join('');
}

export function matchesCommand({ pieces, isOpenEnded }: CommandPattern, words: Words): boolean {
  const text = words.map((word) => word ?? UNKNOWN).join(GAP);
  if (matchesPieces(pieces, text)) return true;
  return isOpenEnded && matchesPieces([...pieces.slice(0, -1), `${pieces.at(-1) ?? ''}${GAP}`, ''], text);
}

/** Linear, unlike a regular expression with several `.*`. */
function matchesPieces([first = '', ...rest]: string[], text: string): boolean {
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether the words that are only known at run time could make it match. */
export function mightMatchCommand({ pieces }: CommandPattern, words: Words): boolean {
  const unknownAt = words.indexOf(null);
  if (unknownAt < 0) return false;
  const known = words
    .slice(0, unknownAt)
    .map((word) => `${word ?? ''}${GAP}`)
    .join('');
  const [first = ''] = pieces;
  return first.startsWith(known) || (pieces.length > 1 && known.startsWith(first));
}
