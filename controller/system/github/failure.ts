import { GenieError, messageOf } from '../../../protocol/errors';
import type { Unread } from '../../../protocol/pull-requests';
import { oneLine } from '../../../protocol/text';

/** A request to GitHub failed. `status` is that of HTTP, or null if there was no reply. */
export class GitHubFailure extends GenieError {
  constructor(
    readonly unread: Unread,
    readonly status: number | null = null,
  ) {
    super('gh_failed', unread.message);
  }
}

export function failureOf(error: unknown): GitHubFailure {
  if (error instanceof GitHubFailure) return error;
  return new GitHubFailure({ kind: 'error', message: oneLine(messageOf(error), 300) });
}
