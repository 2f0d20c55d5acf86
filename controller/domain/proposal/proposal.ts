// What genie sends to GitHub for a new pull request, and for one that is open.
import { closedBy, shortName } from './closings';
import { paragraphs, shortened } from './markdown';
import { digestOf, readBody, writeBody } from './section';
import { descriptionFor, publishable, type Wording, type Work } from './wording';

const MAX_DESCRIPTION_LENGTH = 45_000;
const NOTES_HEADING = '## Notes on the latest update';
const DRAFT_PREFIX = 'Draft: ';

/** All of it is free of secrets. */
export interface Proposal {
  work: Work;
  wording: Wording;
  title: string;
  closes: string[];
  refers: string[];
  /** The parts of genie's section. */
  report: string[];
  hasEvidence: boolean;
  /** Whether its concerns call for a draft. */
  needsDraft: boolean;
}

export interface Text {
  title: string;
  body: string;
}

/** `repository` is `owner/name`. */
export function newText(proposal: Proposal, repository: string, template: string): Text {
  const { work, wording, title, report } = proposal;
  const names = (issues: string[]): string[] => [
    ...new Set(issues.map((issue) => shortName(issue, repository))),
  ];
  const testing = proposal.hasEvidence
    ? 'See the Evidence below for the checks that genie ran, and what they prove.'
    : '';
  const describe = (issues: string): string =>
    shortened(descriptionFor(work, wording.prose, { template, issues, testing }), MAX_DESCRIPTION_LENGTH);
  const [closes, written] = [names(proposal.closes), names(closedBy(describe('')))];
  const lines = [
    ...closes.filter((issue) => !written.includes(issue)).map((issue) => `Closes ${issue}`),
    ...names(proposal.refers)
      .filter((issue) => !closes.includes(issue))
      .map((issue) => `Refs ${issue}`),
  ];
  const memory = {
    title: wording.title?.by === 'person' ? [] : [digestOf(title)],
    said: [...closes, ...written, ...(wording.prose ? [wording.prose.text] : [])].map(digestOf),
    wasDraft: proposal.needsDraft,
  };
  const before = describe(lines.join('\n'));
  return { title, body: writeBody({ before, after: '', memory }, report) ?? before };
}

/**
 * Changes genie's section alone, so a text or an issue that comes later goes there. `body` is null if the
 * section no longer fits.
 */
export function updatedText(
  proposal: Proposal,
  repository: string,
  current: Text,
): { title: string; body: string | null; becomesDraft: boolean; mayRetitle: boolean } {
  const { wording, needsDraft } = proposal;
  const { memory, section, ...rest } = readBody(current.body);
  const outside = paragraphs(rest.before, rest.after).replaceAll('\r', '');
  const isNew = (text: string): boolean => !memory.said.includes(digestOf(text));

  const prose = publishable(wording.prose);
  const hasNews = prose !== '' && isNew(wording.prose?.text ?? '') && !outside.includes(prose);
  const former = new RegExp(`^${NOTES_HEADING}\n\n(>.*\n)+`, 'm').exec(section)?.[0] ?? '';
  const notes = hasNews ? paragraphs(NOTES_HEADING, prose.replace(/^/gm, '> ').replace(/ +$/gm, '')) : former;
  const written = closedBy(outside).map((issue) => shortName(issue, repository));
  const closes = [
    ...new Set(
      [...proposal.closes, ...closedBy(section + notes)].map((issue) => shortName(issue, repository)),
    ),
  ]
    .filter((issue) => isNew(issue) && !written.includes(issue))
    .map((issue) => `Closes ${issue}`);

  const isOurs = [current.title, current.title.replace(DRAFT_PREFIX, '')].some((title) =>
    memory.title.includes(digestOf(title)),
  );
  const by = wording.title?.by;
  const takesTitle = by === 'person' || (by !== undefined && isOurs);
  const next = {
    title: !takesTitle ? memory.title : by === 'person' ? [] : [digestOf(proposal.title)],
    said: [...memory.said, ...(hasNews ? [digestOf(wording.prose?.text ?? '')] : [])],
    wasDraft: needsDraft,
  };
  const prefix = by !== 'person' && current.title.startsWith(DRAFT_PREFIX) ? DRAFT_PREFIX : '';
  const wasMarkedReady = memory.wasDraft && !current.title.startsWith(DRAFT_PREFIX);
  return {
    title: takesTitle ? prefix + proposal.title : current.title,
    body: writeBody({ ...rest, memory: next }, [closes.join('\n'), ...proposal.report, notes]),
    // A person who has marked it as ready knew of the concerns.
    becomesDraft: wording.isDraft === true || (needsDraft && !wasMarkedReady),
    mayRetitle: isOurs || wording.isDraft === true,
  };
}

/** For a repository that has no drafts. */
export function draftTitle(title: string): string {
  return title.startsWith(DRAFT_PREFIX) ? title : DRAFT_PREFIX + title;
}
