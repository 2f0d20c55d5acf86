export interface Menu {
  /** The dialog's lines above the options. */
  text: string;
  options: string[];
  /** Index of the option under the cursor, if it shows. */
  selected: number | null;
}

const NUMBERED = /^(\s*)([❯›>] |\s\s)?(\d{1,2})\. +(\S.*)$/;
const CURSOR = /^(\s+)❯ (\S.*)$/;
const RULE = /^\s*[─╌▔]{8,}\s*$/;
/** Drawn beside a long text, at each line as it happens to wrap. */
const GUTTER = /^│ ?/;
const KEY_HINT =
  /\b(enter|esc)( to)? (confirm|continue|cancel|select|submit|retry)|\bpress enter\b|\br retry\b/i;
const MAX_TEXT_LINES = 60;
/** Dialogs pad their right edge by up to this many columns. */
const RIGHT_PADDING = 6;

/** Reads the lowest menu in `lines`. Callers first make sure that a dialog is open: any list looks like one. */
export function readMenu(lines: string[], width: number): Menu | null {
  const numbered = numberedMenu(lines, width);
  const plain = plainMenu(lines);
  const lowest = plain && (!numbered || plain.top > numbered.top) ? plain : numbered;
  return lowest && { text: textAbove(lines, lowest.top), options: lowest.options, selected: lowest.selected };
}

/** Whether the screen ends in a line such as "enter to confirm · esc to cancel". */
export function endsInKeyHint(lines: string[]): boolean {
  return lines
    .filter((line) => line.trim() !== '')
    .slice(-2)
    .some((line) => KEY_HINT.test(line));
}

/** A dialog's own lines: they are indented, unlike its top border and the conversation above it. */
export function textAbove(lines: string[], end: number): string {
  const text: string[] = [];
  for (const line of lines.slice(0, end).reverse()) {
    if (/^[^\s╌]|^\s+▸|^\s+Worked for /.test(line) || text.length === MAX_TEXT_LINES) break;
    if (line.trim() !== '' && !RULE.test(line)) text.unshift(line.trim().replace(GUTTER, ''));
  }
  return text.join('\n');
}

interface Options {
  top: number;
  options: string[];
  selected: number | null;
}

function numberedMenu(lines: string[], width: number): Options | null {
  const top = lines.findLastIndex((line) => NUMBERED.exec(line)?.[3] === '1');
  if (top < 0) return null;
  const menu: Options = { top, options: [], selected: null };
  for (let row = top; row < lines.length; row++) {
    const [, , marker, number, label] = NUMBERED.exec(lines[row] ?? '') ?? [];
    if (label === undefined || Number(number) !== menu.options.length + 1) continue;
    if (marker?.trim()) menu.selected = menu.options.length;
    menu.options.push(wholeLabel(lines, row, label, width));
  }
  return menu.options.length > 1 ? menu : null;
}

/** Joins a label that wrapped, and drops the description beside or below it. */
function wholeLabel(lines: string[], row: number, start: string, width: number): string {
  const [label = start, description] = start.split(/ {2,}/);
  if (description !== undefined) return label;
  const parts = [label];
  for (let line = lines[row] ?? '', next = lines[row + 1]; next !== undefined;) {
    const firstWord = next.trim().split(' ')[0] ?? '';
    const wouldHaveFitted = line.length + 1 + firstWord.length <= width - RIGHT_PADDING;
    if (wouldHaveFitted || !/^ {4,}\S/.test(next) || NUMBERED.test(next)) break;
    parts.push(next.trim());
    [line, next] = [next, lines[row + parts.length]];
  }
  return parts.join(' ');
}

function plainMenu(lines: string[]): Options | null {
  const cursor = lines.findLastIndex((line) => CURSOR.test(line) && !NUMBERED.test(line));
  const indent = CURSOR.exec(lines[cursor] ?? '')?.[1]?.length;
  if (indent === undefined) return null;
  const isOption = (line: string | undefined): boolean => (line?.search(/\S/) ?? -1) >= indent + 2;
  let top = cursor;
  let bottom = cursor;
  while (isOption(lines[top - 1])) top--;
  while (isOption(lines[bottom + 1])) bottom++;
  const options = lines.slice(top, bottom + 1).map((line) => line.replace(/^[\s❯✔]+/, '').trim());
  return { top, options, selected: cursor - top };
}

/** The key that moves towards the option `wanted`, or confirms it once the cursor is there. */
export function keyTowards(menu: Menu, wanted: RegExp): string | undefined {
  const index = menu.options.findIndex((option) => wanted.test(option));
  if (index < 0 || menu.selected === null) return undefined;
  if (index === menu.selected) return 'Enter';
  return index > menu.selected ? 'Down' : 'Up';
}
