// Markdown that goes to GitHub, where some words act: they notify a person, or close an issue.

const ESCAPE = /\\[\\`<]/;
const FENCE =
  /^[ \t]*(?<fence>`{3,}(?=[^`\n]*$)|~{3,})[^]*?(?:^[ \t]*\k<fence>[`~]*[ \t]*$|(?<openFence>(?![^])))/;
const COMMENT = /<!--[^]*?(?:-->|(?<openComment>(?![^])))/;
const SPAN = /(?<!`)(?<ticks>`+)(?!`)[^\n]*?(?<!`)\k<ticks>(?!`)/;
const NOT_PROSE = new RegExp([ESCAPE, FENCE, COMMENT, SPAN].map(({ source }) => source).join('|'), 'gm');
const MENTION = /(?<![a-z\d/])@[a-z\d][\w/-]*/gi;
const TICKED = /^(?:[ \t>]*(?:[-*+]|\d+[.)])[ \t]+)+\[x]/gim;
/** Left open, each of these takes in all that follows. */
const ENCLOSING_TAGS = ['details', 'pre', 'script', 'style', 'textarea'];

/** Splits a word for GitHub, and not for its reader. */
export const ZERO_WIDTH_SPACE = '\u200b';

/** The text with its code and comments blanked out. Every character and line keeps its place. */
export function proseIn(markdown: string): string {
  return markdown.replace(NOT_PROSE, (found) => found.replace(/[^\n]/g, '\0'));
}

/** The text without the comments that GitHub hides. Those in code show, and stay. */
export function withoutComments(markdown: string): string {
  return markdown.replace(NOT_PROSE, (found) => (found.startsWith('<!--') ? '' : found));
}

/** Replaces the matches outside code and comments. */
export function replaceInProse(
  markdown: string,
  pattern: RegExp,
  replace: (found: string, match: RegExpExecArray) => string,
): string {
  let [result, at] = ['', 0];
  for (const match of proseIn(markdown).matchAll(pattern)) {
    const end = match.index + match[0].length;
    result += markdown.slice(at, match.index) + replace(markdown.slice(match.index, end), match);
    at = end;
  }
  return result + markdown.slice(at);
}

/** Only the mentions that `allowedBy` has too still notify anybody. */
export function withoutMentions(markdown: string, allowedBy = ''): string {
  const allowed: string[] = proseIn(allowedBy).match(MENTION) ?? [];
  return replaceInProse(markdown, MENTION, (name) =>
    allowed.includes(name) ? name : `@${ZERO_WIDTH_SPACE}${name.slice(1)}`,
  );
}

export function unticked(markdown: string): string {
  return replaceInProse(markdown, TICKED, (item) => `${item.slice(0, -3)}[ ]`);
}

/** Keeps the text from hiding what follows it, and from passing for genie's markers. */
export function contained(markdown: string): string {
  let text = markdown.replace(/<(?=!--\s*genie\b)/gi, '&lt;');
  for (;;) {
    const last = [...text.matchAll(NOT_PROSE)].at(-1);
    const { fence = '', openFence, openComment } = last?.groups ?? {};
    if (!last || (openFence ?? openComment) === undefined) break;
    const [before, rest] = [text.slice(0, last.index), text.slice(last.index)];
    if (openComment !== undefined) text = before + rest.replaceAll('<!--', '&lt;!--');
    // An indented fence may have ended with its list, so that another would open a new one.
    else text = /^\s/.test(rest) ? before + rest.replace(fence, `\\${fence}`) : `${text}\n${fence}`;
  }
  for (const tag of ENCLOSING_TAGS) {
    const [opening, prose] = [new RegExp(`<${tag}\\b`, 'gi'), proseIn(text).toLowerCase()];
    if (prose.split(opening).length > prose.split(`</${tag}>`).length)
      text = replaceInProse(text, opening, (found) => `&lt;${found.slice(1)}`);
  }
  return text;
}

/** Cuts at a line's end where there is one, and says so. */
export function shortened(markdown: string, length: number): string {
  if (markdown.length <= length) return markdown;
  const start = markdown.slice(0, length).replace(/\p{Cs}$/u, '');
  const end = start.lastIndexOf('\n');
  return `${contained(end > length / 2 ? start.slice(0, end) : start)}\n\n${CUT_NOTE}`;
}

export const CUT_NOTE = '_The rest is left out for its length._';

export function paragraphs(...parts: string[]): string {
  return parts
    .map((part) => part.replace(/^\s*\n/, '').trimEnd())
    .filter(Boolean)
    .join('\n\n');
}
