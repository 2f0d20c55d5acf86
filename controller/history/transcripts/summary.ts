import { setImmediate } from 'node:timers/promises';
import type { Entry, Summary, TokenCounts } from '../../../protocol/transcripts';
import { highestReports, type CostReport, type UsageRecord } from '../../domain/log-format';
import type { PriceSettings } from './prices';
import { addTokens, NO_TOKENS, Tally } from './tally';
import type { Conversation } from './conversation';
import { Digest } from './digest';
import { LogFile } from '../../support/log-file';
import { contentOfLine } from '../../domain/log-reader';

const RESPONSES_PER_SLICE = 2000;

/** `isLive` says that a torn last line is still being written, and so is no damage. */
export async function summarise(
  conversation: Conversation,
  { prices, isLive, signal }: { prices: PriceSettings; isLive: boolean; signal: AbortSignal },
): Promise<Omit<Summary, 'agent'> & { unreadable: number }> {
  const { logs, format } = conversation;
  const digest = new Digest();
  const responses = new Map<string, UsageRecord>();
  const reports: CostReport[] = [];
  let unreadable = 0;

  const read = (log: string, add: (entry: Entry) => void): Promise<unknown> =>
    LogFile.using(log, async (file) => {
      const end = isLive ? await file.lineStart(file.size) : file.size;
      for await (const lines of file.forward(conversation.startOf(log), end)) {
        signal.throwIfAborted();
        for (const line of lines) {
          const content = contentOfLine(line, format);
          if (!content) unreadable++;
          conversation.marked(content?.entries ?? [], log, line.offset).forEach(add);
          if (content?.usage) responses.set(content.usage.responseId, content.usage);
          reports.push(...(content?.costs ?? []));
        }
      }
    });

  const subagentLogs = logs.flatMap((log) => format.subagentLogs(log));
  for (const log of logs) await read(log, (entry) => digest.add(entry));
  for (const log of subagentLogs) await read(log, (entry) => digest.addFromSubagent(entry));
  const spend = await addUp(responses.values(), reports, new Tally(prices, format.maker));
  return { logs, subagentLogs, ...digest.finish(), ...spend, unreadable };
}

async function addUp(
  responses: Iterable<UsageRecord>,
  reports: CostReport[],
  tally: Tally,
): Promise<TokenCounts & Pick<Summary, 'models' | 'costUsd' | 'costIsEstimate'>> {
  let count = 0;
  for (const response of responses) {
    tally.add(response);
    if (++count % RESPONSES_PER_SLICE === 0) await setImmediate();
  }
  const totals = tally.totals(highestReports(reports));
  const tokens: TokenCounts = { ...NO_TOKENS };
  for (const total of totals) addTokens(tokens, total);
  return {
    ...tokens,
    models: totals.flatMap(({ model }) => (model ? [model] : [])),
    costUsd: totals.reduce((sum, total) => sum + total.costUsd, 0),
    costIsEstimate: totals.some(({ estimatedFrom }) => estimatedFrom !== null),
  };
}
