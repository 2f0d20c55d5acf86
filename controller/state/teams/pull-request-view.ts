import { asUnread, type PullRequestView } from '../../../protocol/pull-requests';
import { firstReading, type PullRequestReading } from '../../domain/pull-request';
import type { Team } from '../../entities/team';

export function readingOf({ prReading }: Pick<Team, 'prReading'>, url: string): PullRequestReading {
  return { ...firstReading(url), ...(prReading?.url === url && prReading) };
}

/** Vouches for nothing that was read before genie's last push. */
export function pullRequestOf(team: Team): PullRequestView | null {
  if (!team.pr) return null;
  const reading = readingOf(team, team.pr);
  const { url, state, checks, mergeable, behind, unresolved, failed, draft, readAt, unread, pushed } =
    reading;
  const isOutdated = state === 'open' && pushed !== team.prPushed;
  // With following off, nothing would ever take it back.
  const overdue = isOutdated || unread?.kind === 'off' ? null : reading.overdue;
  const view = {
    url,
    state,
    checks,
    mergeable,
    behind,
    unresolved,
    failed,
    draft,
    readAt,
    unread: null,
    needsYou: [team.prNeed, overdue].filter(Boolean).join('\n') || null,
  };
  const current: PullRequestView = isOutdated
    ? { ...view, checks: 'pending', mergeable: null, behind: false, failed: [] }
    : view;
  return unread ? asUnread(current, unread) : current;
}
