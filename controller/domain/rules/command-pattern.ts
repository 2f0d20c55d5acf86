import { parse, type Word } from 'unbash';
import { couldBe, firstOpenPart, matchesPieces, UNKNOWN } from './expansion';
import type { Words } from './shell';

/** What stands in `Bash(…)`: words in which an unquoted `*` is a wildcard. */
export interface CommandPattern {
  /** The text between its wildcards, with NUL between words. */
  pieces: string[];
  /** Ends in `:*` or ` *`: any further words may follow. */
  isOpenEnded: boolean;
}

const GAP = '\0';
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

/** The words of a pattern that has no wildcard among them; else null. */
export function wordsIn({ pieces }: Pick<CommandPattern, 'pieces'>): string[] | null {
  return pieces.length === 1 ? (pieces[0] ?? '').split(GAP) : null;
}

export function optionsIn({ pieces }: CommandPattern): string[] {
  return pieces.flatMap((piece) => piece.split(GAP).slice(1)).filter((word) => /^-./.test(word));
}

/** Whether the parts that are only known at run time could make it match. */
export function mightMatchCommand({ pieces, isOpenEnded }: CommandPattern, words: string[]): boolean {
  const openAt = words.findIndex((word) => firstOpenPart(word) >= 0);
  const open = words[openAt];
  if (open === undefined) return false;
  const [first = ''] = pieces;
  const wanted = first.split(GAP);
  if (pieces.length > 1 && openAt >= wanted.length - 1) {
    const known = [...words.slice(0, openAt), open.slice(0, firstOpenPart(open))].join(GAP);
    return first.startsWith(known) || known.startsWith(first);
  }
  if (!words.slice(0, openAt).every((word, at) => word === wanted[at])) return false;
  // An empty variable leaves no word behind.
  if (openAt >= wanted.length) return isOpenEnded || open === UNKNOWN;
  // A value can hold spaces, so only a folder or an extension after it says anything about the word.
  return couldBe(open.replace(new RegExp(`${UNKNOWN}[^./].*`, 's'), UNKNOWN), wanted[openAt] ?? '');
}
