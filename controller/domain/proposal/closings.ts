// The issues that a pull request closes when it is merged. An issue is `#12`, `owner/name#12` or its URL.
import { proseIn, replaceInProse, ZERO_WIDTH_SPACE } from './markdown';

const ISSUE = /(?:[\w.-]+\/[\w.-]+)?#\d+\b|GH-\d+\b|https?:\/\/[^\s/]+\/[\w.-]+\/[\w.-]+\/issues\/\d+/.source;
/** A link stands for its target. */
const LINKED = `(?:\\[[^\\]\\n]{0,200}]\\((?=http)|[<[])?(?<issue>${ISSUE})`;
const KEYWORD = '(?<![a-z\\d])(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)';
const CLOSING = new RegExp(`${KEYWORD}[*_:]*\\s+[*_]*${LINKED}`, 'gi');
/** As in `**Issue:** #12`, also in a list, a table or front matter. */
const LABELLED = new RegExp(
  `^[-*_|> \\t]*(?:(?:github|tracking) )?(?:issues?|closes|fixes|resolves)[*_ \\t]*[:|][*_"' \\t]*(?<rest>${LINKED}.*)`,
  'gim',
);
const DENIAL = /(?:\b(?:not|never|cannot|without|partly|partially)|n['’]t)(?: \w+){0,2} $/i;
/** "Fixed #2 of the findings" counts items, not issues. */
const ITEM = /^(?:,? (?:and )?#\d+)* (?:of|from|in) (?:\S+ ){0,2}(?:review|finding|list|feedback)/i;

function isMeant({ input, index, 0: found }: RegExpExecArray): boolean {
  const end = index + found.length;
  return !DENIAL.test(input.slice(Math.max(0, index - 60), index)) && !ITEM.test(input.slice(end, end + 100));
}

/** The issues that the text says it closes. */
export function closedBy(markdown: string): string[] {
  return [...proseIn(markdown).matchAll(CLOSING)]
    .filter(isMeant)
    .flatMap(({ groups }) => groups?.issue ?? []);
}

/** A wish also closes the issues that it gives under a label, and merely refers to those that it links to. */
export function issuesOfWish(markdown: string): { closes: string[]; refers: string[] } {
  const prose = proseIn(markdown.replace(/\r\n?/g, '\n'));
  const issuesIn = (text: string): string[] => text.match(new RegExp(ISSUE, 'gi')) ?? [];
  const labelled = [...prose.matchAll(LABELLED)].flatMap(({ groups }) => {
    const rest = (groups?.rest ?? '').replace(/\[[^\]]*]\((http[^)]*)\)/g, '$1');
    // The list ends where a remark starts, as in `#12 (see also #3)`.
    return new RegExp(`^(?:[<[]?(?:${ISSUE})[>\\]]?(?:,| |and)*)+`, 'i').exec(rest)?.flatMap(issuesIn) ?? [];
  });
  const links = issuesIn(prose).filter((issue) => issue.startsWith('http'));
  return { closes: [...closedBy(prose), ...labelled], refers: links };
}

/** The shortest way to name it in `repository`, which is `owner/name`. */
export function shortName(issue: string, repository: string): string {
  const name = issue.replace(/^https?:\/\/[^/]+\/(.+)\/issues\//i, '$1#').replace(/^GH-/i, '#');
  return name.toLowerCase().startsWith(`${repository.toLowerCase()}#`) ? name.slice(repository.length) : name;
}

/** GitHub also acts on "does not fix #12". With `keepsMeant`, only such accidents are disarmed. */
export function withoutClosings(markdown: string, { keepsMeant = false } = {}): string {
  return replaceInProse(markdown, CLOSING, (found, match) =>
    keepsMeant && isMeant(match) ? found : found.charAt(0) + ZERO_WIDTH_SPACE + found.slice(1),
  );
}
