import { open } from 'node:fs/promises';
import { z } from 'zod';
import type { TurnFailure } from '../signals';

const TAIL_BYTES = 64 * 1024;

const turnEventSchema = z.object({
  type: z.literal('event_msg'),
  payload: z.object({
    type: z.enum(['task_started', 'task_complete', 'turn_aborted']),
    error: z.object({ message: z.string(), codex_error_info: z.unknown() }).nullish(),
  }),
});

/** An API error fires no hook; the rollout's last turn event is the only record of it. */
export async function lastTurnFailure(rollout: string): Promise<TurnFailure | null> {
  const events = (await readTail(rollout)).split('\n').map(parseTurnEvent);
  const error = events.findLast((event) => event !== undefined)?.payload.error;
  if (!error) return null;
  const isLimit = /usage.limit|quota|429/i.test(`${JSON.stringify(error.codex_error_info)} ${error.message}`);
  return { reason: isLimit ? 'limit' : 'error', text: error.message };
}

function parseTurnEvent(line: string): z.output<typeof turnEventSchema> | undefined {
  try {
    return turnEventSchema.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

async function readTail(file: string): Promise<string> {
  const handle = await open(file).catch(() => null);
  if (!handle) return '';
  try {
    const position = Math.max(0, (await handle.stat()).size - TAIL_BYTES);
    const { buffer, bytesRead } = await handle.read({ buffer: Buffer.alloc(TAIL_BYTES), position });
    return buffer.toString('utf8', 0, bytesRead);
  } finally {
    await handle.close();
  }
}
