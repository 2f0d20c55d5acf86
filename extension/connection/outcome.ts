import { GenieError, type ErrorCode } from '../../protocol/errors';

const UNKNOWN_OUTCOMES: ErrorCode[] = ['controller_lost', 'timeout', 'database_unavailable', 'host_offline'];

/** Whether a request that failed so may have been carried out all the same. */
export function mayHaveCounted(error: unknown): boolean {
  return error instanceof GenieError && UNKNOWN_OUTCOMES.includes(error.code);
}
