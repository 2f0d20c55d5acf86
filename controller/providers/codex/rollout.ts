import { z } from 'zod';
import { decodeLine, LogFile } from '../../transcripts/log-file';
import type { TurnFailure } from '../signals';

const turnEventSchema = z.object({
  type: z.literal('event_msg'),
  payload: z.object({
    type: z.enum(['task_started', 'task_complete', 'turn_aborted']),
    error: z.object({ message: z.string(), codex_error_info: z.unknown() }).nullish(),
  }),
});

/** An API error fires no hook; the rollout's last turn event is the only record of it. */
export async function lastTurnFailure(rollout: string): Promise<TurnFailure | null> {
  const error = (await LogFile.using(rollout, lastTurnEvent).catch(() => undefined))?.payload.error;
  if (!error) return null;
  const isLimit = /usage.limit|quota|429/i.test(`${JSON.stringify(error.codex_error_info)} ${error.message}`);
  return { reason: isLimit ? 'limit' : 'error', text: error.message };
}

async function lastTurnEvent(log: LogFile): Promise<z.output<typeof turnEventSchema> | undefined> {
  for await (const lines of log.backward(0, log.size)) {
    for (const line of lines) {
      const event = turnEventSchema.safeParse(decodeLine(line)).data;
      if (event) return event;
    }
  }
  return undefined;
}
