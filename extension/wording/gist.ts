import { oneLine, visible } from '../../protocol/text';

const LINE_WIDTH = 200;
const FENCE = /^\s*`{3,}\w*\s*$/;

/** A reason that may end in pages of output, as one line and the rest. */
export interface Gist {
  line: string;
  /** Without Markdown's fences. Empty if the line says it all. */
  details: string;
}

export function gistOf(text: string): Gist {
  const lines = visible(text)
    .split('\n')
    .filter((line) => !FENCE.test(line));
  const [first = '', ...others] = lines.join('\n').trim().split('\n');
  const line = oneLine(first, LINE_WIDTH);
  const details = (first.length > LINE_WIDTH ? [first, ...others] : others).join('\n');
  return { line: details ? line.replace(/:$/, '.') : line, details: details.replace(/^\s*\n/, '') };
}

/** For a tooltip: the line, and the end of the details, where a failure is. */
export function gistWithEnd(text: string, maxLines = 12, maxLength = 1000): string {
  const { line, details } = gistOf(text);
  const end = details.split('\n').slice(-maxLines).join('\n').slice(-maxLength);
  return [line, end !== details && '…', end].filter(Boolean).join('\n');
}
