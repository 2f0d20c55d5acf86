import { oneLine } from '../protocol/text';
import type { Line, Span } from './output';

const GAP = 2;
const MAX_CELL_LENGTH = 300;
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{1faff}]/gu;
/** Words of printable ASCII, which need no cleaning and are as wide as they are long. */
const PLAIN = /^[!-~]+(?: [!-~]+)*$/;
const COMBINING = /[\u0300-\u036f]/g;

interface Cell {
  text: string;
  width: number;
}

/** Aligns the rows under the headings. The result has a line for the headings, then one for each row. */
export function table(headings: string[], rows: Span[][]): Line[] {
  return columns([headings.map((text): Span => ({ text, color: 'bold' })), ...rows]);
}

/** One line for each row, whatever the cells hold. */
export function columns(rows: Span[][]): Line[] {
  // Most cells of a long table repeat, so each text is measured once.
  const cells = new Map<string, Cell>();
  const cellOf = (span: Span): Cell => {
    const text = typeof span === 'string' ? span : span.text;
    let cell = cells.get(text);
    if (!cell) cells.set(text, (cell = measured(text)));
    return cell;
  };
  const widths: number[] = [];
  const measuredRows = rows.map((row) => row.map(cellOf));
  for (const row of measuredRows)
    for (let at = 0; at < row.length; at++) widths[at] = Math.max(widths[at] ?? 0, row[at]?.width ?? 0);
  const spaces = ' '.repeat(Math.max(0, ...widths) + GAP);
  return rows.map((row, index) => {
    const spans: Span[] = [];
    let plain = '';
    measuredRows[index]?.forEach(({ text, width }, at) => {
      const span = row[at];
      if (typeof span === 'object') {
        spans.push(plain, { text, color: span.color });
        plain = '';
      } else {
        plain += text;
      }
      if (at < row.length - 1) plain += spaces.slice(0, (widths[at] ?? 0) - width + GAP);
    });
    spans.push(plain);
    return spans;
  });
}

/** Indented `Label: value` lines. */
export function fields(values: Record<string, string | number>): Line[] {
  return Object.entries(values).map(([label, value]) => `  ${label}: ${value}`);
}

function measured(given: string): Cell {
  if (given.length <= MAX_CELL_LENGTH && PLAIN.test(given)) return { text: given, width: given.length };
  const text = oneLine(given, MAX_CELL_LENGTH);
  return { text, width: Array.from(text.replace(COMBINING, '').replace(WIDE, '  ')).length };
}
