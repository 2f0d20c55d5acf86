// A pull request's title and description, from what was handed in and else from the work itself.
import { MAX_TITLE_LENGTH } from '../../../protocol/pull-requests';
import { oneLine } from '../../../protocol/text';
import { headerFor } from '../commits/compose';
import { CONVENTIONAL_HEADER, headerIn, type Convention } from '../commits/convention';
import type { Draft } from '../commits/draft';
import { subjectIn } from '../commits/subject';
import { withoutClosings } from './closings';
import { contained, paragraphs, proseIn, shortened, unticked, withoutMentions } from './markdown';
import { fillTemplate } from './template';

const MAX_MADE_LENGTH = 8000;
const MAX_ITEM_LENGTH = 400;
/** A shorter text by an agent is a remark, and does not stand in for a description. */
const MIN_WORDS = 25;
const EMPTY_PROSE = /^(all |it is |it's )?(done|ok|okay|finished|completed?|ready|n\/a|none|ship)\W*$/i;
/** Subjects that say nothing of the change, among them those that genie makes from files' names. */
const VAGUE =
  /^(wip\b|fixup!|squash!|amend!|work of |(work|changes?|updates?|fix(es)?|typo|tmp|temp|done|checkpoint)\W*$|update (\S+( and \S+)?|\d+ files) for \S+$)/i;

/** What a person or the lead has asked for. */
export interface Wording {
  title?: Draft | undefined;
  prose?: Draft | undefined;
  isDraft?: boolean | undefined;
}

/** What a pull request proposes. */
export interface Work {
  wish: { title: string; summary: string } | null;
  /** The wish's merged groups. */
  groups: { title: string; summary: string | null }[];
  /** The messages of its commits, without merges, oldest first. */
  commits: string[];
  files: string[];
  /** Texts that may name its ticket. */
  mentions: string[];
}

/** A person's title stays as it is. Any other is put in the repository's convention. */
export function titleFor(work: Work, convention: Convention, { title, prose }: Wording): string {
  if (title?.by === 'person') return title.text;
  if (!title && work.wish && convention.prefix.kind === 'none')
    return oneLine(work.wish.title, MAX_TITLE_LENGTH);
  const subject = title?.text ?? work.wish?.title ?? subjectOf(work, prose?.text ?? '');
  const mentions = [...work.mentions, ...work.commits.map(headerIn)];
  return oneLine(
    headerFor(convention, { kind: 'work', subjects: [subject], files: work.files, mentions }),
    MAX_TITLE_LENGTH,
  );
}

function subjectOf({ commits, files }: Work, prose: string): string {
  const headers = commits.map(headerIn).filter(isTelling);
  if (headers.length === 1) return headers[0] ?? '';
  const [sentence] = /^\p{L}\S*( \S+){2,}?(?=[.!]\s|[.!]?$)/mu.exec(prose) ?? [];
  const main = headers.find((header) => /^feat\b/.test(header)) ?? headers[0];
  const others = files.length > 1 ? ` and ${files.length - 1} more` : '';
  return subjectIn(prose) ?? main ?? sentence ?? `Update ${files[0] ?? 'the branch'}${others}`;
}

function isTelling(header: string): boolean {
  const subject = CONVENTIONAL_HEADER.exec(header)?.groups?.subject ?? header;
  return subject !== '' && !VAGUE.test(header) && !VAGUE.test(subject);
}

/** An agent's text ticks no box, and notifies only those whom the template names. */
export function publishable(prose: Draft | undefined, template = ''): string {
  if (!prose || (prose.by !== 'person' && EMPTY_PROSE.test(prose.text))) return '';
  if (prose.by === 'person') return contained(prose.text);
  const text = contained(asMeant(prose.text));
  return withoutClosings(withoutMentions(unticked(text), template), { keepsMeant: true });
}

/** A model may write `\n` between a shell's quotes, or put all of its Markdown in a fence. */
function asMeant(text: string): string {
  const isEscaped = !text.includes('\n') && /\\n(\\n|#|- )/.test(proseIn(text));
  const lines = isEscaped ? text.replaceAll('\\n', '\n') : text;
  return /^(`{3,})(?:markdown|md)\n([^]*)\n\1$/.exec(lines)?.[2] ?? lines;
}

/** The body of a new pull request, up to genie's section. `issues` are lines such as `Closes #12`. */
export function descriptionFor(
  work: Work,
  prose: Draft | undefined,
  { template, issues, testing }: { template: string; issues: string; testing: string },
): string {
  function describe(given: string): string {
    if (given.split(/\s+/).length >= MIN_WORDS) return given;
    const made = work.wish ? fromWish(work) : fromCommits(work, given);
    const safe = withoutClosings(withoutMentions(unticked(contained(shortened(made, MAX_MADE_LENGTH)))));
    return work.wish && prose?.by !== 'person' ? paragraphs(safe, given) : paragraphs(given, safe);
  }
  const text = publishable(prose, template);
  if (template !== '') return fillTemplate(template, { prose: text, describe, issues, testing });
  const description = describe(text);
  return paragraphs(/^#+ /.test(description) ? '' : '## Summary', description, issues);
}

function fromWish({ wish, groups }: Work): string {
  const items = groups.map(({ title, summary }) => {
    const told = summary === null || EMPTY_PROSE.test(summary) ? '' : summary;
    return item([title, told].filter(Boolean).join(': '));
  });
  return paragraphs(wish?.summary ?? '', items.join('\n')) || (wish?.title ?? '');
}

/** Leaves out what `given` says already, as does the commit that was worded from it. */
function fromCommits({ commits, files }: Work, given: string): string {
  const flat = (text: string): string => text.replace(/\s+/g, ' ').toLowerCase();
  const isRepeat = (message: string): boolean =>
    given !== '' && [given, subjectIn(given) ?? given].some((text) => flat(message).includes(flat(text)));
  const messages = commits.filter((message) => isTelling(headerIn(message)) && !isRepeat(message));
  const [only = ''] = messages;
  if (messages.length === 1 && given === '') return only.replace(/^[\w]+(-\w+)+: .*$/gm, '').trim();
  if (messages.length > 0) return messages.map((message) => item(headerIn(message))).join('\n');
  return given === ''
    ? `Changes ${oneLine(
        files
          .map((file) => `\`${file}\``)
          .slice(0, 5)
          .join(', '),
        MAX_ITEM_LENGTH,
      )}${files.length > 5 ? ' and more' : ''}.`
    : '';
}

function item(text: string): string {
  return text === '' ? '' : `- ${oneLine(text, MAX_ITEM_LENGTH)}`;
}
