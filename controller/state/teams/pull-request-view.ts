import type { PullRequestView } from '../../../protocol/pull-requests';
import { firstReading, type PullRequestReading } from '../../domain/pull-request';
import type { Team } from '../../entities/team';

export function readingOf({ prReading }: Pick<Team, 'prReading'>, url: string): PullRequestReading {
  return prReading?.url === url ? prReading : firstReading(url);
}

/** Vouches for nothing that was read before genie's last push, or that can't be read again now. */
export function pullRequestOf(team: Team): PullRequestView | null {
  if (!team.pr) return null;
  const { url, state, checks, mergeable, unresolved, failed, draft, readAt, unread, pushed } = readingOf(
    team,
    team.pr,
  );
  const view = { url, state, checks, mergeable, unresolved, failed, draft, readAt, unread };
  if (state !== 'open') return { ...view, unread: null, needsYou: team.prNeed };
  const open = { ...view, needsYou: team.prNeed };
  if (pushed !== team.prPushed) return { ...open, checks: 'pending', mergeable: null, failed: [] };
  if (!unread) return open;
  return {
    ...open,
    checks: checks === 'failing' ? checks : 'pending',
    mergeable: mergeable ? null : mergeable,
  };
}
