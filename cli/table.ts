import { oneLine } from '../protocol/text';
import type { Line, Span } from './output';

const GAP = 2;
const MAX_CELL_LENGTH = 300;
const WIDE = /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\uff00-\uff60\u{1f300}-\u{1faff}]/gu;
const COMBINING = /[\u0300-\u036f]/g;

/** Aligns the rows under the headings. The result has a line for the headings, then one for each row. */
export function table(headings: string[], rows: Span[][]): Line[] {
  return columns([headings.map((text): Span => ({ text, color: 'bold' })), ...rows]);
}

/** One line for each row, whatever the cells hold. */
export function columns(rows: Span[][]): Line[] {
  const cells = rows.map((row) => row.map(flatten));
  const widths: number[] = [];
  for (const row of cells) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, widthOf(cell))));
  return cells.map((row) =>
    row.flatMap((cell, at) =>
      at === row.length - 1 ? [cell] : [cell, ' '.repeat((widths[at] ?? 0) - widthOf(cell) + GAP)],
    ),
  );
}

/** Indented `Label: value` lines. */
export function fields(values: Record<string, string | number>): Line[] {
  return Object.entries(values).map(([label, value]) => `  ${label}: ${value}`);
}

function flatten(cell: Span): Span {
  return typeof cell === 'string'
    ? oneLine(cell, MAX_CELL_LENGTH)
    : { ...cell, text: oneLine(cell.text, MAX_CELL_LENGTH) };
}

function widthOf(cell: Span): number {
  const text = typeof cell === 'string' ? cell : cell.text;
  return Array.from(text.replace(COMBINING, '').replace(WIDE, '  ')).length;
}
