// The next move for a pull request that is open, while its team does nothing else.
import { oneLine, plural } from '../../../../protocol/text';
import type { Check, PullRequestSnapshot } from '../../../domain/pull-request';
import type { Halt, Obstacle, Rounds } from '../../../domain/rounds';
import { blameFor, keyOf, type BaseChecks, type Blame, type Triage } from './red-checks';
import type { Voices } from './voices';

const NAMED_CHECKS = 3;

export interface Situation {
  team: string;
  pull: Pick<PullRequestSnapshot, 'head' | 'base' | 'mergeable' | 'isBehind' | 'readAt'>;
  rounds: Pick<Rounds, 'count' | 'tried'>;
  maxRounds: number;
  red: Triage;
  base: BaseChecks;
  /** What was known at the look before. */
  obstacle: Obstacle | null;
  /** Whether the head commit has the base's tip, whatever GitHub still says. */
  hasBase: boolean;
  voices: Pick<Voices, 'threads' | 'reviews'>;
  /** Why genie leaves the branch to a person, and what they can do. */
  handsOff: string | null;
  /** Set if the team's budget is used up. */
  overBudget: string | null;
  /** What keeps the team's agents from working for now. */
  pause: string | null;
}

export interface Work extends Pick<Voices, 'threads' | 'reviews'> {
  checks: Check[];
  purpose: string;
}

export interface Standing extends Pick<Rounds, 'halt' | 'waitsFor'> {
  /** What a person has to see to. */
  need: string | null;
}

export type Move = { type: 'round'; work: Work } | ({ type: 'stand' } & Standing);

export function decide(situation: Situation): Move {
  const { team, pull, rounds, red, voices, handsOff, pause } = situation;
  const blamed = (blame: Blame): Check[] =>
    red.failed.filter((check) => blameFor(check, situation.base, pull.readAt) === blame);
  const isTried = (check: Check): boolean => rounds.tried.includes(keyOf(pull.head.commit, check));
  const [checks, unmended] = [
    blamed('own').filter((check) => !isTried(check)),
    blamed('own').filter(isTried),
  ];
  const undecided = [...red.toRerun, ...red.undecided, ...blamed('unknown')];
  const { reviews } = voices;
  // Where a person does the work, a thread in which they had the last word is not waiting for them.
  const threads = voices.threads.filter(({ comments }) => handsOff === null || !comments.at(-1)?.isOwn);

  const merge = whyMerge(situation, blamed('mended'));
  const problems = [
    checks.length > 0 && `${namesOf(checks)} failed`,
    threads.length > 0 && `${plural(threads.length, 'review thread')} to answer`,
    reviews.length > 0 && 'changes are requested',
    merge,
  ].filter(Boolean);
  const purpose = problems.join('; ');
  const reports = [
    red.unapproved.length > 0 &&
      `Someone has to approve or act on ${namesOf(red.unapproved)}, on the pull request's page.`,
    blamed('base').length > 0 &&
      `${pull.base.branch} fails ${namesOf(blamed('base'))} too, so genie does not fix that here. Mend ${pull.base.branch}.`,
  ];
  const stand = ({ halt = null, waitsFor = null, need = null }: Partial<Standing>): Move => {
    const needs = [halt && `${halt.cause} ${halt.remedy}`, need, ...reports].filter(Boolean);
    return { type: 'stand', halt, waitsFor, need: needs.join(' ') || null };
  };
  const tell = `say what to change with 'genie team revise ${team} "<text>"'`;

  if (problems.length > 0) {
    const open = `The pull request needs work: ${purpose}.`;
    if (handsOff !== null) return stand({ need: `${open} ${handsOff}` });
    const halt = haltFor(situation, open, tell);
    if (halt) return stand({ halt });
    if (pause !== null) return stand({ waitsFor: pause });
    const isInDoubt =
      purpose === merge && pull.mergeable === null && !pull.isBehind && blamed('mended').length === 0;
    if (isInDoubt) return stand({ waitsFor: 'GitHub to work out whether it can be merged' });
    return { type: 'round', work: { checks, threads, reviews, purpose } };
  }
  if (unmended.length > 0) {
    const cause = `An agent changed nothing for ${namesOf(unmended)}, and the pull request is still red.`;
    if (handsOff !== null) return stand({ need: `${cause} ${handsOff}` });
    const remedy = `Push a fix, have it tried again with 'genie team continue ${team}', or ${tell}.`;
    return stand({ halt: { cause, remedy } });
  }
  return stand({
    waitsFor: undecided.length > 0 ? `further results, since ${namesOf(undecided)} failed` : null,
  });
}

/** Whenever the base moves, GitHub says nothing for a while. What it said of the same commit holds meanwhile. */
export function obstacleOf(
  { head, mergeable, isBehind }: Situation['pull'],
  before: Obstacle | null,
): Obstacle | null {
  if (mergeable === false) return { head: head.commit, kind: 'conflict' };
  if (isBehind) return { head: head.commit, kind: 'behind' };
  return mergeable === null && before?.head === head.commit ? before : null;
}

/** A base that has merely moved is no reason. */
function whyMerge({ pull, hasBase, obstacle }: Situation, mended: Check[]): string | false {
  const { branch } = pull.base;
  if (hasBase) return false;
  const kind = obstacleOf(pull, obstacle)?.kind;
  if (kind === 'conflict') return `it conflicts with ${branch}`;
  if (kind === 'behind') return `it must be up to date with ${branch}`;
  return mended.length > 0 && `${branch} has mended ${namesOf(mended)}`;
}

function haltFor(
  { team, rounds, maxRounds, overBudget }: Situation,
  open: string,
  tell: string,
): Halt | null {
  if (rounds.count >= maxRounds) {
    const more =
      maxRounds === 0 ? 'Raise that setting' : `Allow ${maxRounds} more with 'genie team continue ${team}'`;
    return {
      cause: `${open} Genie stops after ${plural(rounds.count, 'round')} (pullRequests.maxRounds).`,
      remedy: `${more}, push a fix, or ${tell}.`,
    };
  }
  return overBudget === null ? null : { cause: `${open} No round starts at the budget.`, remedy: overBudget };
}

function namesOf(checks: Check[]): string {
  const names = checks.slice(0, NAMED_CHECKS).map(({ name }) => `"${oneLine(name, 60)}"`);
  const more = checks.length > names.length ? ` and ${checks.length - names.length} more` : '';
  return `the check${checks.length > 1 ? 's' : ''} ${names.join(', ')}${more}`;
}
