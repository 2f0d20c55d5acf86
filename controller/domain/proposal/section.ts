// Genie's own part of a pull request's body. An update replaces it, and nothing that anybody else wrote.
import { createHash } from 'node:crypto';
import { CUT_NOTE, paragraphs, shortened } from './markdown';

/** GitHub's limit. */
export const MAX_BODY_LENGTH = 65_536;
export const UNFINISHED =
  '> Opened before the team had finished: this commit has not passed the final validation and review.';

const BYLINE = '<sub>Genie wrote the part below, and rewrites it at each update.</sub>';
const BEGIN = /^<!-- genie:begin\b(.*?)-->[ \t]*\r?$/m;
const MARKER = /^\s*<!-- genie:(begin|end)\b.*?-->/;
const WHOLE =
  /^<!-- genie:begin\b.*?-->(?<text>(?:(?!^<!-- genie:)[^])*)^<!-- genie:end (?<digest>\w+) -->/gm;
const COST = /^[\d,]+ tokens[,;]/;
/** The lines that genie writes under each of its headings, as did the releases that set no markers. */
const OWN_LINES: Partial<Record<string, RegExp>> = {
  '## Concerns': /^- \*\*[a-z-]+\*\*: |^This is a draft, because/,
  '## Changes':
    /^[\d,]+ commits? changes? |^- `.*` \((\+\d+ −\d+|binary)\)$|^- and \d+ more$|^Genie ran no checks/,
  '## Evidence':
    /^No check (ran|proves)|^\d+ of \d+ checks? failed|^- (Group .*?|Fix-\d+): |^ {2}- .*(pass|fail|run|tried)|^ {4}|^The final check ran/,
  '## Groups': /^\| .* \|$|^\|---\|/,
  '## Review': /^- \*\*[A-Z-]+\*\* from /,
  '## Cost': COST,
};

/** What genie must know at the next update, as digests. It is kept in the opening marker. */
export interface Memory {
  /** The title, if genie or an agent wrote it. */
  title: string[];
  /** The texts and issues that were put in once, and so stay out if a person removes them. */
  said: string[];
  /** Whether concerns have made it a draft already. */
  wasDraft: boolean;
}

export interface Body {
  before: string;
  after: string;
  memory: Memory;
  /** The section's text, if nobody has changed it. */
  section: string;
}

/** The same for any line ends. */
export function digestOf(text: string): string {
  return createHash('sha256').update(text.replace(/\s+/g, ' ').trim()).digest('hex').slice(0, 8);
}

/** Splits a body where genie's section is, or is to go. People may have edited, copied or unmarked it. */
export function readBody(body: string): Body {
  const fields = new URLSearchParams(BEGIN.exec(body)?.[1]?.trim().replaceAll(' ', '&'));
  const listed = (name: string): string[] => fields.get(name)?.match(/[\da-f]{8}/g) ?? [];
  const memory = { title: listed('title'), said: listed('said'), wasDraft: fields.has('draft') };

  let section = '';
  const lines = linesOf(body);
  for (const { index, 0: found, groups } of body.matchAll(WHOLE)) {
    const own = lines.filter(({ start }) => start >= index && start < index + found.length);
    if (own[0]?.isQuoted || digestOf(groups?.text ?? '') !== groups?.digest) continue;
    section ||= found.replaceAll('\r', '');
    for (const line of own) line.isOwn = true;
  }
  markRemains(
    lines.filter(({ isOwn, isQuoted }) => !isOwn && !isQuoted),
    lines.some(({ isOwn }) => isOwn),
  );

  const first = lines.findIndex(({ isOwn }) => isOwn);
  const kept = (some: Line[]): string => some.map(keptOf).join('');
  if (first < 0) return { before: body, after: '', memory, section };
  return {
    before: kept(lines.slice(0, first)),
    after: kept(lines.slice(first)),
    memory,
    section,
  };
}

/** The longest parts are cut until the body fits. Null if the others' text leaves no room. */
export function writeBody({ before, after, memory }: Omit<Body, 'section'>, parts: string[]): string | null {
  const { title, said, wasDraft } = memory;
  const fields = [
    `title=${title.join()}`,
    `said=${[...new Set(said)].join()}`,
    ...(wasDraft ? ['draft'] : []),
  ];
  const gapBefore = before === '' || /\n\r?\n$/.test(before) ? '' : before.endsWith('\n') ? '\n' : '\n\n';
  const gapAfter = /^(\r?\n|$)/.test(after) ? '' : '\n\n';
  for (let length = MAX_BODY_LENGTH; length > 200; length = Math.floor(length * 0.9)) {
    const text = `\n\n${paragraphs(BYLINE, ...parts.map((part) => shortened(part, length)))}\n\n`;
    const marked = `<!-- genie:begin ${fields.join(' ')} -->${text}<!-- genie:end ${digestOf(text)} -->`;
    const body = before + gapBefore + marked + gapAfter + after;
    if (body.length <= MAX_BODY_LENGTH) return body;
  }
  return null;
}

interface Line {
  /** With its line end. */
  text: string;
  start: number;
  /** It is in a code block, as where a person quotes the section. */
  isQuoted: boolean;
  isOwn: boolean;
}

/** A person may have gone on writing on a marker's line. */
function keptOf({ text, isOwn }: Line): string {
  if (!isOwn) return text;
  const marker = MARKER.exec(text);
  const rest = marker ? text.slice(marker[0].length) : '';
  return marker?.[1] === 'end' || rest.trim() !== '' ? rest : '';
}

function linesOf(body: string): Line[] {
  const fences = [...body.matchAll(/^(`{3,}|~{3,})[^`\n]*\n[^]*?^\1/gm)];
  return [...body.matchAll(/[^\n]*\n|[^\n]+/g)].map(({ 0: text, index: start }) => {
    const isQuoted = fences.some(({ index, 0: code }) => start >= index && start < index + code.length);
    return { text, start, isQuoted, isOwn: false };
  });
}

/** Finds genie's lines by their form, where no markers vouch for them. All other lines are somebody's own. */
function markRemains(lines: Line[], hasWhole: boolean): void {
  const shown = lines.map(({ text }) => text.trimEnd());
  const opening = shown.findIndex(
    (text) => (text === BYLINE && !hasWhole) || MARKER.exec(text)?.[1] === 'begin',
  );
  const isSigned = shown.some((text, at) => text === '## Cost' && COST.test(shown[at + 2] ?? ''));
  // A template may have the same headings, so nothing counts that comes before the section.
  const from = opening >= 0 ? opening : isSigned && !hasWhole ? 0 : lines.length;
  let heading: Line[] = [];
  let pattern: RegExp | undefined;
  for (const [at, line] of lines.entries()) {
    const text = shown[at] ?? '';
    if (MARKER.test(text)) [line.isOwn, pattern] = [true, undefined];
    else if (at < from) continue;
    else if (/^#{1,6} /.test(text)) [heading, pattern] = [[line], OWN_LINES[text]];
    else if (text === '') {
      line.isOwn = lines[at - 1]?.isOwn === true;
      if (heading.at(-1) === lines[at - 1]) heading.push(line);
    } else if ([BYLINE, UNFINISHED, CUT_NOTE].includes(text)) line.isOwn = true;
    else if (pattern?.test(text)) for (const own of [...heading, line]) own.isOwn = true;
  }
}
