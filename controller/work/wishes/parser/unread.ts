import type { BlockOf, Document } from './blocks';
import { STEP_WORD } from './headings';
import type { Report } from './report';

const GROUP_HEADING = /^\s*#{1,6}\s*\W*(?:(?:execution |task )?group \w{1,4}|g\d+)\b/i;
const STEP_HEADING = new RegExp(String.raw`^#{2,6} \W*${STEP_WORD} \d`, 'i');

/**
 * Reports structure that the writer meant but Markdown hides, such as a group inside an
 * unclosed comment or code block.
 */
export function checkUnread(document: Document, report: Report): void {
  for (const line of document.openComments) {
    report.error(
      line,
      'unclosed-comment',
      'This comment is not closed, so it hides what follows. End it with -->.',
    );
  }
  for (const block of document.blocks) {
    if (block.kind === 'code') checkCode(block, report);
    else if (block.kind === 'text' && GROUP_HEADING.test(block.raw.slice(0, 80)))
      omitHeading(block.line, block.raw, report);
  }
}

function checkCode({ line, code, fence, isClosed }: BlockOf<'code'>, report: Report): void {
  const lines = code.split('\n').map((text) => text.trimStart().slice(0, 80));
  const hidden = lines.findIndex(
    (text) => GROUP_HEADING.test(text) || (fence !== null && STEP_HEADING.test(text)),
  );
  if (fence === null) {
    if (hidden >= 0) omitHeading(line + hidden, lines[hidden] ?? '', report);
    return;
  }
  // An unclosed fence runs to the end of the next code block, and so contains that block's opening line.
  const holdsStart = lines.some((text) => text.startsWith(fence) && /^[`~]+\w/.test(text));

  if (hidden >= 0 && (!isClosed || holdsStart)) {
    const message = `This code block is not closed, so it hides the group on line ${line + hidden + 1}. End it with ${fence}.`;
    report.error(line, 'unclosed-fence', message);
    return;
  }
  const message = `This code block is not closed. End it with ${fence}.`;
  const quote = lines.find((text) => /^[#*\s]+(?:validation|verification)\b/i.test(text));
  if (quote !== undefined && (!isClosed || holdsStart))
    report.omit({ line, code: 'unclosed-fence', message, kind: 'check', group: null, quote });
  else if (!isClosed) report.warn(line, 'unclosed-fence', message);
}

function omitHeading(line: number, quote: string, report: Report): void {
  const message =
    'This is not a heading in Markdown, so it starts no group. Begin the line with "#" signs and a space.';
  report.omit({ line, code: 'not-a-group', message, kind: 'work', group: null, quote });
}
