import { fitsBase, standingOf, type ChecksState, type PullRequestView } from '../../protocol/pull-requests';
import { pullRequestLine } from '../../protocol/report';
import { oneLine, plural } from '../../protocol/text';
import { ATTENTION, type Look } from './agent';

const GREEN = 'testing.iconPassed';
const RED = 'testing.iconFailed';
const NAMES_WIDTH = 120;

const CHECKS: Record<ChecksState, Look> = {
  pending: { words: 'checks pending', icon: 'clock', color: 'charts.blue' },
  passing: { words: 'checks passing', icon: 'pass-filled', color: GREEN },
  failing: { words: 'checks failing', icon: 'error', color: RED },
  none: { words: 'no checks', icon: 'circle-large-outline' },
};

/** A row has little room, and Needs You already says whether it needs the user. */
export function rowOfPullRequest(pull: PullRequestView): string {
  return pullRequestLine({ ...pull, needsYou: null });
}

/** In one icon and a few words. It is green only while genie knows that nothing is wrong. */
export function lookOfPullRequest(pull: PullRequestView): Look {
  const { state, checks, mergeable, unresolved, draft, unread, needsYou } = pull;
  const words = standingOf(pull);
  if (state === 'merged') return { words, icon: 'git-merge', color: 'charts.purple' };
  if (state === 'closed') return { words, icon: 'git-pull-request-closed', color: 'descriptionForeground' };
  if (checks === 'failing' || mergeable === false) return { words, icon: 'error', color: RED };
  if (unread && unread.kind !== 'off') return { words, icon: 'debug-disconnect', color: ATTENTION };
  const icon = draft ? 'git-pull-request-draft' : 'git-pull-request';
  if (needsYou !== null || unresolved > 0) return { words, icon, color: ATTENTION };
  return checks === 'passing' && fitsBase(pull) ? { words, icon, color: GREEN } : { words, icon };
}

/** Each thing that there is to say about it, with an icon of its own. */
export function factsOfPullRequest(pull: PullRequestView): Look[] {
  const { state, checks, failed, mergeable, unresolved, draft, unread } = pull;
  if (state !== 'open') return [lookOfPullRequest(pull)];
  const names = failed.length > 0 ? `: ${oneLine(failed.join(', '), NAMES_WIDTH)}` : '';
  const lost = standingOf({
    ...pull,
    checks: 'pending',
    mergeable: null,
    behind: false,
    unresolved: 0,
    draft: false,
    needsYou: null,
  });
  const facts: (Look | false | null)[] = [
    { words: draft ? 'draft' : 'open', icon: draft ? 'git-pull-request-draft' : 'git-pull-request' },
    unread && { words: lost, icon: 'debug-disconnect', color: ATTENTION },
    (!unread || checks === 'failing') && { ...CHECKS[checks], words: CHECKS[checks].words + names },
    mergeable === false && { words: 'conflicts with its base', icon: 'git-compare', color: RED },
    pull.behind && { words: 'behind its base', icon: 'git-compare', color: ATTENTION },
    unresolved > 0 && {
      words: plural(unresolved, 'unresolved thread'),
      icon: 'comment-discussion',
      color: ATTENTION,
    },
  ];
  return facts.flatMap((fact) => (fact ? [fact] : []));
}
