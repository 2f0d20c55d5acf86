// Chooses a repository's pull request template, and fills it in.
import { withoutClosings } from './closings';
import { contained, paragraphs, proseIn, replaceInProse, unticked } from './markdown';

/** GitHub looks in these folders, in this order. */
const PLACES = ['.github/', '', 'docs/'];
const TEMPLATE_FILE =
  /^(?<place>\.github\/|docs\/|)pull_request_template(?:\/(?<name>[^/.][^/]*?))?(?:\.(?:md|markdown|txt))?$/i;
const GENERAL_NAME = /default|general|standard|pull_request_template/i;
const SPECIAL_NAME = /readme|release|hotfix|backport|revert|security|\./i;
const FRONT_MATTER = /^---\n(?=[\w-]+:)[^]*?\n---(?:\n|$)/;

const HEADING =
  /^ {0,3}#{1,6}[ \t\u00a0].*|^(?:\*\*|__)[^\n*]+(?:\*\*|__):?[ \t\0]*$|^\p{L}.*\n(?:={3,}|-{3,})[ \t]*$/gmu;
const BOX = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[[ x]][^\n]*/gim;
const NOT_FOR_PROSE =
  /\b(type|kind|checklist|breaking|user facing|screenshots?|test\w*|issues?|release|changelog)\b/;
/** The headings that take the description, the best first. */
const FOR_DESCRIPTION = [
  /\b(summary|descri\w+|overview|what|purpose)\b/,
  /\b(changes?|why|motivation|context|about)\b/,
];
const FOR_TESTS = /\b(test|verif|validat)/;
const FOR_ISSUES = /\b(issues?|tickets?|fixes|closes)\b/;
/** What a template has in the place of an answer. */
const PROMPT =
  /^[ \t>*_[(]*(?:(?:please )?(?:briefly )?(?:describe|provide|explain|include|summari[sz]e|write|give|link|list|replace this|todo)\b.*|[-*.…]+ *|\d\. *)$\n?/gim;
/** As in `Fixes # (issue)`, `Closes #123` or `Resolves: #<number>`. */
const ISSUE_BLANK =
  /^[ \t]*(?:[-*] )?\**(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)[*:]*[ \t]*[#([<{\0][^\n]{0,40}$/gim;

interface Part {
  /** Empty for what precedes the first heading. */
  heading: string;
  /** The heading's words alone. */
  topic: string;
  text: string;
}

export interface Filling {
  /** It may answer the template under its own headings. */
  prose: string;
  /** Gives the description from what the prose has for that place. */
  describe: (given: string) => string;
  /** Lines such as `Closes #12`. */
  issues: string;
  /** For a heading about tests that the prose leaves open. */
  testing: string;
}

/** The file that GitHub uses. From a folder of templates, where it uses none unasked, the one that suits `title`. */
export function chooseTemplate(files: string[], title: string): string | undefined {
  const kind = /\b(fix\w*|bug\w*|repair|crash\w*)\b/i.test(title)
    ? /bug|fix/i
    : /^doc(s|ument)\b/i.test(title)
      ? /doc/i
      : /feat|enhance/i;
  const rankOf = (name: string | undefined): number => {
    if (name === undefined) return 0;
    if (SPECIAL_NAME.test(name)) return Infinity;
    return kind.test(name) ? 1 : GENERAL_NAME.test(name) ? 2 : 3;
  };
  const ranked = files.flatMap((file) => {
    const { place, name } = TEMPLATE_FILE.exec(file)?.groups ?? {};
    if (place === undefined) return [];
    return { file, rank: rankOf(name) * PLACES.length + PLACES.indexOf(place.toLowerCase()) };
  });
  return ranked.filter(({ rank }) => rank < Infinity).sort((one, other) => one.rank - other.rank)[0]?.file;
}

/** A template as any editor may have saved it. */
export function tidyTemplate(text: string): string {
  return paragraphs(
    text
      .replace(/^\uFEFF/, '')
      .replace(/\r\n?/g, '\n')
      .replace(FRONT_MATTER, ''),
  );
}

/** Every heading, comment and box of the template is kept, whatever the prose has dropped. */
export function fillTemplate(template: string, { prose, describe, issues, testing }: Filling): string {
  const parts = partsOf(unticked(contained(template)));
  const answers = answersIn(prose, parts);
  const slot = descriptionSlot(parts);
  const opening = answers.get(0) ?? '';
  answers.delete(0);
  answers.set(slot, describe(slot === 0 ? opening : paragraphs(opening, answers.get(slot) ?? '')));
  const tests = parts.findIndex(({ topic }) => FOR_TESTS.test(topic));
  if (tests > 0 && !answers.has(tests) && testing !== '') answers.set(tests, testing);

  const blank = parts.findIndex(({ text }) => proseIn(text).search(ISSUE_BLANK) >= 0);
  const forIssues = blank >= 0 ? blank : parts.findIndex(({ topic }) => FOR_ISSUES.test(topic));
  const filled = parts.map(({ heading, text }, index) => {
    const answer = answers.get(index) ?? '';
    const lines = index === (forIssues >= 0 ? forIssues : slot) ? issues : '';
    const ticked = unticked(answer).split('\n');
    const open = without(ISSUE_BLANK, text).replace(BOX, (box) => (ticked.includes(box) ? '' : box));
    // A number that is still in the template is an example, and must not close that issue.
    const rest = withoutClosings(answer + lines === '' ? open : without(PROMPT, open));
    return paragraphs(heading, answer, lines, rest.replace(/\n{3,}/g, '\n\n'));
  });
  return paragraphs(...filled);
}

/** Takes out these lines, but not the comments on them, which a bot may look for. */
function without(lines: RegExp, text: string): string {
  return replaceInProse(text, lines, (found) => found.match(/<!--[^]*/)?.[0] ?? '');
}

function partsOf(markdown: string): Part[] {
  const headings = [...proseIn(markdown).matchAll(HEADING)];
  const parts = headings.map(({ index, 0: shown }, at): Part => {
    // A comment that starts on the heading's line may go on for several.
    const isOpen = /<!--(?!.*-->)/.test(markdown.slice(index, index + shown.length));
    const end = isOpen ? markdown.indexOf('-->', index + shown.length) + '-->'.length : index + shown.length;
    const topic = (shown.toLowerCase().match(/[\p{L}\d]+/gu) ?? []).join(' ');
    return { heading: markdown.slice(index, end), topic, text: markdown.slice(end, headings[at + 1]?.index) };
  });
  return [{ heading: '', topic: '', text: markdown.slice(0, headings[0]?.index) }, ...parts];
}

/** What the prose adds to each part of the template, by its index. A heading of its own stays where it is. */
function answersIn(prose: string, parts: Part[]): Map<number, string> {
  const written = new Map<number, string>();
  let at = 0;
  for (const { heading, topic, text } of partsOf(prose)) {
    const found = parts.findIndex(
      (part, index) => topic !== '' && part.topic === topic && !written.has(index),
    );
    if (found >= 0) at = found;
    written.set(at, (written.get(at) ?? '') + (found >= 0 ? '' : heading) + text);
  }
  const answers = [...written].map(
    ([index, text]) => [index, addedTo(parts[index]?.text ?? '', text)] as const,
  );
  return new Map(answers.filter(([, text]) => text !== ''));
}

/** The answer without what it has merely copied from the template. */
function addedTo(asked: string, answer: string): string {
  const comments: string[] = asked.match(/<!--[^]*?-->/g) ?? [];
  const bare = (text: string): string => comments.reduce((rest, comment) => rest.replace(comment, ''), text);
  const copied = new Set(
    bare(asked)
      .split('\n')
      .map((line) => line.trim()),
  );
  // Rows and fences are the frame of the answer that fills them.
  const isCopy = (line: string): boolean => line !== '' && !/^(\||```|~~~)/.test(line) && copied.has(line);
  const added = bare(answer)
    .split('\n')
    .filter((line) => !isCopy(line.trim()));
  return added.every((line) => line.trim() === '' || copied.has(line.trim()))
    ? ''
    : paragraphs(added.join('\n'));
}

/** Without a fitting heading, the description comes before the template. */
function descriptionSlot(parts: Part[]): number {
  const open = parts.map(({ topic, text }) =>
    NOT_FOR_PROSE.test(topic.replace(/\b(and|or|which) .*/, '')) ||
    proseIn(text).trimStart().search(BOX) === 0
      ? ''
      : topic,
  );
  const found = FOR_DESCRIPTION.map((pattern) => open.findIndex((topic) => pattern.test(topic)));
  return found.find((index) => index >= 0) ?? 0;
}
