import type { Screen } from '../tmux/types';

/** Both agents draw a command's output behind a hook mark, or indented under one. */
const OUTPUT_LINE = /^ {2}[⎿└│ ] /;
/** What changes by itself: tips, token counts and running times. */
const TICKING = /Tip: .*|[↓↑] [\d.]+k? tokens|\b\d+(\.\d+)?(h|m|s|ms)\b/g;

/** The part of an agent's screen that changes only while a command prints. */
export function commandOutput({ text }: Screen): string {
  const lines = text.split('\n').filter((line) => OUTPUT_LINE.test(line) && !/^ {20}/.test(line));
  return lines
    .join('')
    .replace(TICKING, '')
    .replace(/[\s⎿└│·()]/g, '');
}
