import type { Agent } from '../../entities/agent';
import { findLogs } from '../../history/transcripts/sources';
import { providerOf } from '../../providers/providers';

/** In epoch milliseconds. */
export interface Period {
  from: number;
  to: number;
}

/** When the agent had a tool running, by its logs. Null if they can't tell. */
export async function toolTimesOf({ provider }: Agent, logs: string[]): Promise<Period[] | null> {
  const format = providerOf(provider).logFormat;
  const conversation = format && findLogs(logs, format).conversation;
  const end = await conversation?.end();
  if (!conversation || !end) return null;
  const calls = new Map<string, Period>();
  let [before, latest] = [0, 0];
  for await (const visits of conversation.walk(
    conversation.upTo(end),
    'forward',
    new AbortController().signal,
  )) {
    for (const { entry } of visits.flatMap(({ entries }) => entries)) {
      const time = Date.parse(entry.timestamp);
      if (time > latest) [before, latest] = [latest, time];
      // Codex logs a call only when it has ended, so it may have begun with the entry before.
      if (entry.toolCall && !calls.has(entry.toolCall.id))
        calls.set(entry.toolCall.id, { from: before, to: Infinity });
      const call = entry.toolResult && calls.get(entry.toolResult.callId);
      if (call && !entry.toolResult?.inBackground) call.to = time;
    }
  }
  return [...calls.values()];
}
