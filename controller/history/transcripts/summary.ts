import { setImmediate } from 'node:timers/promises';
import type { Entry, Summary, TokenCounts } from '../../../protocol/transcripts';
import type { UsageRecord } from '../../domain/log-format';
import { costOf, type PriceSettings } from './prices';
import type { Conversation } from './conversation';
import { Digest } from './digest';
import { LogFile } from '../../support/log-file';
import { contentOfLines } from '../../domain/log-reader';

const RESPONSES_PER_SLICE = 2000;

/** `isLive` says that a torn last line is still being written, and so is no damage. */
export async function summarise(
  { logs, format }: Conversation,
  { prices, isLive, signal }: { prices: PriceSettings; isLive: boolean; signal: AbortSignal },
): Promise<Omit<Summary, 'agent'> & { unreadable: number }> {
  const digest = new Digest();
  const responses = new Map<string, UsageRecord>();
  let unreadable = 0;

  const read = (log: string, add: (entry: Entry) => void): Promise<unknown> =>
    LogFile.using(log, async (file) => {
      for await (const lines of file.forward(0, isLive ? await file.lineStart(file.size) : file.size)) {
        signal.throwIfAborted();
        const content = contentOfLines(lines, format);
        content.entries.forEach(add);
        for (const record of content.usage) responses.set(record.responseId, record);
        unreadable += content.unreadable;
      }
    });

  const subagentLogs = logs.flatMap((log) => format.subagentLogs(log));
  for (const log of logs) await read(log, (entry) => digest.add(entry));
  for (const log of subagentLogs) await read(log, (entry) => digest.addFromSubagent(entry));
  return { logs, subagentLogs, ...digest.finish(), ...(await addUp(responses.values(), prices)), unreadable };
}

async function addUp(
  responses: Iterable<UsageRecord>,
  prices: PriceSettings,
): Promise<TokenCounts & Pick<Summary, 'models' | 'costUsd'>> {
  const tokens: TokenCounts = { inputTokens: 0, outputTokens: 0, cacheReadTokens: 0, cacheWriteTokens: 0 };
  const models = new Set<string>();
  let costUsd: number | null = 0;
  let count = 0;
  for (const response of responses) {
    tokens.inputTokens += response.inputTokens;
    tokens.outputTokens += response.outputTokens;
    tokens.cacheReadTokens += response.cacheReadTokens;
    tokens.cacheWriteTokens += response.cacheWriteTokens;
    if (response.model !== '') models.add(response.model);
    const cost = costOf(response, prices);
    costUsd = costUsd === null || cost === null ? null : costUsd + cost;
    if (++count % RESPONSES_PER_SLICE === 0) await setImmediate();
  }
  return { ...tokens, models: [...models], costUsd };
}
