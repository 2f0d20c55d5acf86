// Takes an edit out of a text that has changed since, or puts it in. Unlike `git merge-file`, these see no
// conflict where two changes only touch, as when both sides append a line.
import { diffArrays } from 'diff';

/** Limits the diff, whose time grows with the square of this. A file that differs by more is taken to be generated. */
const MAX_DIFFERING_LINES = 3000;
const VALUE = /[\w+-]{8,}/g;
const DISTINCTIVE_LENGTH = 16;

/** Lines `start` to `end` of one text, and the lines that replace them in another. */
interface Hunk {
  start: number;
  end: number;
  lines: string[];
}

/** Takes the edit from `original` to `edited` out of `text`. Null if it can't be separated from later changes. */
export function undoEdit(original: string, edited: string, text: string): string | null {
  const draft = new Draft(edited, text);
  for (const { start, end, lines } of hunksOf(edited, original)) {
    const written = draft.from.slice(start, end);
    if (written.length === 0) {
      draft.insert(start, lines);
      continue;
    }
    const places = written.map((_, at) => draft.find(start + at));
    const changed = written.filter((_, at) => places[at] === undefined);
    if (changed.some((line) => draft.hasNew(valuesOf(line, original)))) return null;
    // A brace or an empty line alone is no sign that the edit is still there.
    if (written.some(hasWords) && written.filter(hasWords).length === changed.filter(hasWords).length)
      continue;
    const isPaired = lines.length === written.length;
    if (changed.length > 0 && lines.length > 0 && !isPaired) return null;
    for (const [at, place] of places.entries()) {
      if (place !== undefined)
        draft.replace(place, isPaired ? lines.slice(at, at + 1) : at === 0 ? lines : []);
    }
  }
  return draft.finish(original);
}

/** Applies to `text` the parts of the edit from `original` to `edited` that still fit. `isWhole` says that all did. */
export function redoEdit(original: string, edited: string, text: string): { text: string; isWhole: boolean } {
  const draft = new Draft(original, text);
  let isWhole = true;
  for (const { start, end, lines } of hunksOf(original, edited)) {
    const places = draft.places.slice(start, end).filter((place) => place !== undefined);
    if (start === end) draft.insert(start === draft.from.length ? Infinity : start, lines);
    else if (places.length < end - start) isWhole = false;
    else for (const [at, place] of places.entries()) draft.replace(place, at === 0 ? lines : []);
  }
  return { text: draft.finish(edited), isWhole };
}

/** A text that is being changed, and where in it the lines of an earlier version are. */
class Draft {
  readonly from: string[];
  readonly places: (number | undefined)[];
  /** The lines that the earlier version lacks, by their place. */
  private readonly added = new Map<number, string>();
  private readonly lines: string[][];
  private readonly inserted = new Map<number, string[]>();

  constructor(
    private readonly earlier: string,
    private readonly text: string,
  ) {
    this.from = linesOf(earlier);
    const lines = linesOf(text);
    this.lines = lines.map((line) => [line]);
    this.places = this.from.map(() => undefined);
    let [there, here] = [0, 0];
    for (const { added, removed, value } of compare(this.from, lines)) {
      for (const line of value) {
        if (added) this.added.set(here++, line);
        else this.places[there++] = removed ? undefined : here++;
      }
    }
  }

  /**
   * Where a line of the earlier version is now, even if moved or indented. Call it once per
   * line: a match is used up.
   */
  find(at: number): number | undefined {
    if (this.places[at] !== undefined) return this.places[at];
    const wanted = this.from[at]?.trim() ?? '';
    if (!hasWords(wanted)) return undefined;
    const [place] = [...this.added].find(([, line]) => line.trim() === wanted) ?? [];
    if (place !== undefined) this.added.delete(place);
    return place;
  }

  hasNew(values: string[]): boolean {
    return values.some((value) => [...this.added.values()].some((line) => line.includes(value)));
  }

  replace(place: number, lines: string[]): void {
    this.lines[place] = lines;
  }

  /** Inserts `lines` before line `at` of the earlier version, unless the text has already gained them. */
  insert(at: number, lines: string[]): void {
    const gained = new Set(this.added.values());
    if (lines.every((line) => gained.has(line))) return;
    const previous = this.places.slice(0, at).findLast((place) => place !== undefined) ?? -1;
    const place = at === Infinity ? this.lines.length : previous + 1;
    this.inserted.set(place, [...(this.inserted.get(place) ?? []), ...lines]);
  }

  /** Returns the text. It ends in a line break if `model` does, unless the text has changed its own ending. */
  finish(model: string): string {
    const lines = [...this.lines, []].flatMap((own, place) => [...(this.inserted.get(place) ?? []), ...own]);
    const isOpen = (text: string): boolean => /[^\n]/.test(text.slice(-1));
    const hasOwnEnd = isOpen(this.text) !== isOpen(this.earlier) || this.added.has(this.lines.length - 1);
    return lines.join('\n') + (lines.length === 0 || isOpen(hasOwnEnd ? this.text : model) ? '' : '\n');
  }
}

function hunksOf(from: string, to: string): Hunk[] {
  const hunks: Hunk[] = [];
  let at = 0;
  for (const { added, removed, value } of compare(linesOf(from), linesOf(to))) {
    if (added || removed) {
      const last = hunks.at(-1);
      const hunk = last?.end === at ? last : { start: at, end: at, lines: [] };
      if (hunk !== last) hunks.push(hunk);
      if (added) hunk.lines = hunk.lines.concat(value);
      else hunk.end += value.length;
    }
    if (!added) at += value.length;
  }
  return hunks;
}

function compare(from: string[], to: string[]): { added: boolean; removed: boolean; value: string[] }[] {
  return (
    diffArrays(from, to, { maxEditLength: MAX_DIFFERING_LINES }) ?? [
      { added: false, removed: true, value: from },
      { added: true, removed: false, value: to },
    ]
  );
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}

function hasWords(line: string): boolean {
  return /\w/.test(line);
}

/** The parts of an edited line that nobody would write by chance, such as a token. */
function valuesOf(line: string, original: string): string[] {
  return [line.trim(), ...(line.match(VALUE) ?? [])].filter(
    (value, at) =>
      (value.length >= DISTINCTIVE_LENGTH || (at > 0 && /\d/.test(value))) && !original.includes(value),
  );
}
