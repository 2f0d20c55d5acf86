import { diffArrays } from 'diff';
import type { FileChange } from './approvals';
import { formatCount } from './usage';

/** Past this many changed lines, finding the shortest diff would take too long. */
const MAX_EDIT_LENGTH = 2000;
const CONTEXT_LINES = 3;

export interface DiffLine {
  kind: 'added' | 'removed' | 'same' | 'gap';
  text: string;
}

export function diffLines(before: string[], after: string[]): DiffLine[] {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDIT_LENGTH }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return parts.flatMap(({ added, removed, value }) =>
    value.map((text): DiffLine => ({ kind: added ? 'added' : removed ? 'removed' : 'same', text })),
  );
}

/** The changed lines, with a few around them. A line whose ending changes counts as changed. */
export function linesOfChange({ before, after }: FileChange): DiffLine[] {
  if (after === null) return [];
  const lines = diffLines(withEndings(before ?? ''), withEndings(after));
  const isNearChange = (index: number): boolean =>
    lines
      .slice(Math.max(0, index - CONTEXT_LINES), index + CONTEXT_LINES + 1)
      .some(({ kind }) => kind !== 'same');
  const shown: DiffLine[] = [];
  let skipped = 0;
  const endGap = (): void => {
    const text = `${formatCount(skipped)} unchanged ${skipped === 1 ? 'line' : 'lines'}`;
    if (skipped > 0) shown.push({ kind: 'gap', text });
    skipped = 0;
  };
  for (const [index, { kind, text }] of lines.entries()) {
    if (isNearChange(index)) {
      endGap();
      shown.push({ kind, text: text.replace(/\r?\n$/, '') });
    } else skipped += 1;
  }
  endGap();
  return shown;
}

/** `+1 −30`; null where no line changes. */
export function countOf(lines: DiffLine[]): string | null {
  const count = (wanted: DiffLine['kind']): number => lines.filter(({ kind }) => kind === wanted).length;
  const [added, removed] = [count('added'), count('removed')];
  return added + removed > 0 ? `+${formatCount(added)} −${formatCount(removed)}` : null;
}

function withEndings(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}
