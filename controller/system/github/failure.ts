import { GenieError } from '../../../protocol/errors';
import type { Unread } from '../../../protocol/pull-requests';

/** A request to GitHub failed. `status` is that of HTTP, or null if there was no reply. */
export class GitHubFailure extends GenieError {
  constructor(
    readonly unread: Unread,
    readonly status: number | null = null,
  ) {
    super('gh_failed', unread.message);
  }
}
