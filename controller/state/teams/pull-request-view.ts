import { asUnread, type PullRequestView } from '../../../protocol/pull-requests';
import { firstReading, type PullRequestReading } from '../../domain/pull-request';
import type { Team } from '../../entities/team';

export function readingOf({ prReading }: Pick<Team, 'prReading'>, url: string): PullRequestReading {
  return prReading?.url === url ? prReading : firstReading(url);
}

/** Vouches for nothing that was read before genie's last push. */
export function pullRequestOf(team: Team): PullRequestView | null {
  if (!team.pr) return null;
  const { url, state, checks, mergeable, unresolved, failed, draft, readAt, unread, pushed } = readingOf(
    team,
    team.pr,
  );
  const view = {
    url,
    state,
    checks,
    mergeable,
    unresolved,
    failed,
    draft,
    readAt,
    unread: null,
    needsYou: team.prNeed,
  };
  const isOutdated = state === 'open' && pushed !== team.prPushed;
  const current: PullRequestView = isOutdated
    ? { ...view, checks: 'pending', mergeable: null, failed: [] }
    : view;
  return unread ? asUnread(current, unread) : current;
}
