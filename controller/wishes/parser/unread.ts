import type { BlockOf, Document } from './blocks';
import type { GroupSection } from './groups';
import type { Report } from './report';
import { bodyOf, topicOf, type Section } from './sections';

const GROUP_HEADING = /^\s*#{1,6}\s*\W*(?:(?:execution )?group \w{1,4}|g\d+)\b/i;
const DEPENDENCY =
  /\b(?:depends?[-_ ]?(?:up)?on|requires|prerequisites?|needs|after)\W{0,4}:|^\W*depends on\b|\bdepends-on\W{1,4}(?:g|\d)/i;

/** Finds what its writer meant as structure, but Markdown or genie's labels make something else of. */
export function checkUnread(
  document: Document,
  groups: GroupSection[],
  outside: Section[],
  report: Report,
): void {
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
      warnHeading(block.line, report);
  }
  for (const section of groups.length > 0 ? outside : []) {
    if (!/^(?:final )?validation(?: gate| commands)?(?: \(.*)?:?$/i.test(topicOf(section))) continue;
    if (!bodyOf(document, section).some(({ kind }) => kind === 'code')) continue;
    const message =
      'This validation belongs to no group, so it is not run. Move it into one; all of them run again on the final result.';
    report.warn(section.line, 'validation-not-run', message);
  }
  for (const group of groups) {
    if (group.fields.some(({ name }) => name === 'dependsOn')) continue;
    for (const block of bodyOf(document, group)) {
      const text = block.kind === 'code' ? block.code : block.kind === 'text' ? block.raw : '';
      const at = text.search(DEPENDENCY);
      if (at < 0 || !/\b(?:groups?\W+\w|g\d)/i.test(text.slice(at, at + 80))) continue;
      const message = `This reads like a dependency, but Group ${group.id} has no depends-on. Write "**depends-on:** …" on a line of its own.`;
      report.warn(block.line, 'unclear-dependency', message);
    }
  }
}

function checkCode({ line, code, fence, isClosed }: BlockOf<'code'>, report: Report): void {
  const lines = code.split('\n').map((text) => text.trimStart().slice(0, 80));
  const hidden = lines.findIndex((text) => GROUP_HEADING.test(text));
  if (fence === null) {
    if (hidden >= 0) warnHeading(line + hidden, report);
    return;
  }
  // A fence that lacks its end is closed by the end of the next one, and holds that one's start.
  const holdsStart = lines.some((text) => text.startsWith(fence) && /^[`~]+\w/.test(text));

  if (hidden >= 0 && (!isClosed || holdsStart)) {
    const message = `This code block is not closed, so it hides the group on line ${line + hidden + 1}. End it with ${fence}.`;
    report.error(line, 'unclosed-fence', message);
  } else if (!isClosed)
    report.warn(line, 'unclosed-fence', `This code block is not closed. End it with ${fence}.`);
}

function warnHeading(line: number, report: Report): void {
  const message =
    'This is not a heading in Markdown, so it starts no group. Begin the line with "#" signs and a space.';
  report.warn(line, 'not-a-group', message);
}
