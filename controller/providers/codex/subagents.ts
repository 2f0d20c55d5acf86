import { statSync } from 'node:fs';
import type { z } from 'zod';
import { asFields, asText } from '../../domain/log-format';
import { lastLineOf, linesSince } from '../../support/log-file';
import { turnEventSchema } from './rollout';
import { subagentLogs } from './transcript-files';

/** A subagent that has logged no turn this long after it was started never will. */
const START_MS = 5000;

type TurnEvent = z.output<typeof turnEventSchema>;

/** By rollout. A long conversation has many finished subagents, which need not be read at every look. */
const lastEvents = new Map<string, { size: number | undefined; event: TurnEvent | undefined }>();

/**
 * Codex's title and hooks say that it rests while its subagents work, so their rollouts must tell.
 * A turn that began before `since` died with an earlier process, and stays open for ever.
 */
export async function hasSubagentsAtWork(rollout: string, since: number): Promise<boolean> {
  const begun: string[] = [];
  for (const log of subagentLogs(rollout)) {
    const event = await lastTurnEventIn(log);
    if (event?.payload.type === 'task_started' && Date.parse(event.timestamp) >= since) return true;
    if (event) begun.push(log);
  }
  return (await linesSince(rollout, Math.max(since, Date.now() - START_MS)))
    .map((line) => asFields(asFields(line.payload).item))
    .filter(({ type, kind }) => type === 'SubAgentActivity' && kind === 'started')
    .some(({ agent_thread_id: thread }) => !begun.some((log) => log.includes(asText(thread))));
}

async function lastTurnEventIn(log: string): Promise<TurnEvent | undefined> {
  const size = statSync(log, { throwIfNoEntry: false })?.size;
  const known = lastEvents.get(log);
  if (known && known.size === size) return known.event;
  const event = await lastLineOf(log, turnEventSchema);
  lastEvents.set(log, { size, event });
  return event;
}
