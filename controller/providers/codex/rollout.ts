import { z } from 'zod';
import { lastLineOf } from '../../support/log-file';
import type { TurnFailure } from '../../domain/provider-signals';
import { readableError } from './api-error';

export const turnEventSchema = z.object({
  timestamp: z.string().default(''),
  type: z.literal('event_msg'),
  payload: z.object({
    type: z.enum(['task_started', 'task_complete', 'turn_aborted']),
    error: z.object({ message: z.string(), codex_error_info: z.unknown() }).nullish(),
  }),
});

const LIMIT = /usage.limit|quota/i;
const PASSING =
  /internal_server_error|overloaded|connection_failed|stream_disconnected|too_many_failed|rate.limit|(status|code)\W+(429|5\d\d)|error sending request|stream disconnected/i;
const LASTING = /(status|code)\W+40\d/i;

/** An API error fires no hook; the rollout's last turn event is the only record of it. */
export async function lastTurnFailure(rollout: string): Promise<TurnFailure | null> {
  const error = (await lastLineOf(rollout, turnEventSchema))?.payload.error;
  if (!error) return null;
  const clues = `${JSON.stringify(error.codex_error_info)} ${error.message}`;
  return {
    reason: LIMIT.test(clues) ? 'limit' : 'error',
    text: readableError(error.message),
    isPassing: PASSING.test(clues) && !LASTING.test(clues),
    at: new Date().toISOString(),
  };
}
