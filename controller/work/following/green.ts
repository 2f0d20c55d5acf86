import { fitsBase, type GreenOutcome } from '../../../protocol/pull-requests';
import type { TeamStatus } from '../../../protocol/runs';

export interface Circumstances {
  /** A wish or a round of repair is under way, so there is more to push. */
  isAtWork: boolean;
  /** Whether genie acts on what it reads. */
  isFollowed: boolean;
  /** The last few looks have all failed, or the sign-in may not read the checks. */
  isStuck: boolean;
}

/** How a wait for a green pull request ends, or null while it goes on. */
export function outcomeOf(
  { team, phase, reason, pullRequest: pull }: Pick<TeamStatus, 'team' | 'phase' | 'reason' | 'pullRequest'>,
  { isAtWork, isFollowed, isStuck }: Circumstances,
): GreenOutcome | null {
  const end = (kind: GreenOutcome['kind'], message: string): GreenOutcome => ({ kind, message });
  if (pull?.state === 'merged') return end('merged', 'The pull request is merged.');
  if (pull?.state === 'closed') return end('closed', 'The pull request was closed without a merge.');
  if (phase === 'blocked' || phase === 'disbanded') return end(phase, reason ?? `The team is ${phase}.`);
  if (isAtWork) return null;
  if (!pull) {
    const remedy = reason ?? `Open it with 'genie team pr ${team}'.`;
    return end('no_pull_request', `The team has no pull request. ${remedy}`);
  }
  const { checks, mergeable, behind, unread, needsYou } = pull;
  // A network and a limit come back by themselves.
  if (unread?.kind === 'signed-out' || (unread?.kind === 'error' && isStuck))
    return end('needs_you', unread.message);
  if (checks === 'passing' && fitsBase(pull)) return end('green', 'The checks have passed.');
  if (checks === 'none' && fitsBase(pull)) return end('no_checks', 'The pull request has no checks.');
  if (needsYou !== null) return end('needs_you', needsYou);
  const trouble = [
    checks === 'failing' && 'A check has failed',
    mergeable === false && 'It conflicts with its base',
    behind && 'It must be brought up to date with its base',
  ].find(Boolean);
  if (isFollowed || unread || !trouble) return null;
  return end('needs_you', `${trouble}, and genie mends nothing while pullRequests.follow is false.`);
}
