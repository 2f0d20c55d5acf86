// What Copilot CLI tells beside the protocol, to a client that asks for it.
import { randomUUID } from 'node:crypto';
import { asCount, asFields, asText, type UsageRecord } from '../../../domain/log-format';

export const EVENT_METHOD = 'github.com/copilot/sessionEvent';
export const SUBSCRIPTION = {
  'github.com/copilot': { events: ['assistant.usage', 'assistant.turn_start', 'assistant.idle'] },
};

export type ModelEvent =
  | { type: 'usage'; usage: Omit<UsageRecord, 'timestamp'> }
  /** Its model is asked, also when no prompt is open. */
  | { type: 'asked' }
  /** Its model has finished, though background work may keep the prompt open. */
  | { type: 'finished' };

export function readEvent(params: unknown): ModelEvent | null {
  const { type, agentId, data: given } = asFields(params);
  const data = asFields(given);
  if (type === 'assistant.usage') {
    const [cacheReadTokens, cacheWriteTokens] = [
      asCount(data.cacheReadTokens),
      asCount(data.cacheWriteTokens),
    ];
    const usage = {
      responseId: randomUUID(),
      model: asText(data.model),
      inputTokens: Math.max(0, asCount(data.inputTokens) - cacheReadTokens - cacheWriteTokens),
      outputTokens: asCount(data.outputTokens),
      cacheReadTokens,
      cacheWriteTokens,
    };
    return { type: 'usage', usage };
  }
  const isSubagents = Boolean(agentId ?? data.parentToolCallId);
  if (isSubagents || data.aborted) return null;
  return type === 'assistant.turn_start'
    ? { type: 'asked' }
    : type === 'assistant.idle'
      ? { type: 'finished' }
      : null;
}
