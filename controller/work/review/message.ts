import type { ReviewComment } from '../../../protocol/review';
import { quoted } from '../../../protocol/text';

const MAX_QUOTED = { lines: 12, characters: 1500 };

/** All comments as one message, in the order of their files and lines. */
export function reviewMessage(comments: ReviewComment[]): string {
  const parts = comments
    .toSorted((one, other) => one.file.localeCompare(other.file) || one.line - other.line)
    .map(({ file, line, endLine, side, quote, text }) => {
      const lines = endLine > line ? `${line}-${endLine}` : line;
      const place = `${file}:${lines}${side === 'base' ? ' (as it was before the changes)' : ''}`;
      const start = quote.slice(0, MAX_QUOTED.characters).split('\n', MAX_QUOTED.lines).join('\n');
      return [place, start.trim() && quoted(start === quote ? start : `${start}\n…`), text]
        .filter(Boolean)
        .join('\n');
    });
  return ['Review comments on the changes. Deal with each one.', ...parts].join('\n\n');
}
