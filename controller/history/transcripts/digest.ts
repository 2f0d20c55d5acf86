import { openEnvelope } from '../../../protocol/messages';
import { oneLine } from '../../../protocol/text';
import type { Action, Entry, Summary, TokenCounts } from '../../../protocol/transcripts';
import { startsExchange } from './selection';

const MAX_ACTIONS = 12;
const ACTION_WIDTH = 300;
const MAX_QUOTE_LENGTH = 20_000;

export type Deeds = Omit<
  Summary,
  keyof TokenCounts | 'agent' | 'logs' | 'subagentLogs' | 'models' | 'costUsd' | 'costIsEstimate'
>;

/** Sums up entries as they stream by, keeping next to nothing of them. */
export class Digest {
  private readonly openCalls = new Map<string, { call: Entry; isOwn: boolean }>();
  private readonly files = new Set<string>();
  private readonly tools = new Map<string, number>();
  private readonly actions: Action[] = [];
  private readonly counts = { entries: 0, exchanges: 0, earlierActions: 0, failedCalls: 0 };
  private startedAt: string | null = null;
  private endedAt: string | null = null;
  private firstPrompt: Entry | undefined;
  private finalReply: Entry | undefined;
  private last: Entry | undefined;

  add(entry: Entry): void {
    this.counts.entries++;
    if (entry.isRewound) return;
    this.addWork(entry, true);
    // A slash command, such as /clear, is no task and expects no reply.
    const isCommand = entry.role === 'user' && /^\/[\w:-]+(\s|$)/.test(entry.text);
    if (startsExchange(entry)) this.counts.exchanges++;
    if (entry.isNotice || isCommand) return;
    if (entry.role === 'user') this.firstPrompt ??= { ...entry, text: openEnvelope(entry.text).body };
    if (entry.role === 'assistant' && !entry.isError) this.finalReply = entry;
    this.last = entry;
  }

  /** A subagent's tools, files and time count; its words and single actions do not. */
  addFromSubagent(entry: Entry): void {
    this.addWork(entry, false);
  }

  /** Call it once, after the last entry. */
  finish(): Deeds {
    for (const { call, isOwn } of this.openCalls.values()) {
      if (isOwn) this.addAction(call, 'unfinished', null);
    }
    const { startedAt, endedAt, last } = this;
    const ending = !last
      ? 'empty'
      : last.role !== 'assistant'
        ? 'mid-turn'
        : last.isError
          ? 'error'
          : 'replied';
    return {
      ...this.counts,
      startedAt,
      endedAt,
      durationMs: startedAt && endedAt ? Date.parse(endedAt) - Date.parse(startedAt) : 0,
      firstPrompt: quote(this.firstPrompt),
      filesModified: [...this.files],
      actions: this.actions.map((action) => ({ ...action, text: oneLine(action.text, ACTION_WIDTH) })),
      tools: Object.fromEntries([...this.tools].sort(([, one], [, other]) => other - one)),
      finalReply: quote(this.finalReply),
      ending,
      error: ending === 'error' ? quote(last) : null,
    };
  }

  private addWork(entry: Entry, isOwn: boolean): void {
    const { timestamp, toolCall, toolResult, isError } = entry;
    if (timestamp !== '') {
      if (this.startedAt === null || timestamp < this.startedAt) this.startedAt = timestamp;
      if (this.endedAt === null || timestamp > this.endedAt) this.endedAt = timestamp;
    }
    if (toolCall) {
      this.tools.set(toolCall.name, (this.tools.get(toolCall.name) ?? 0) + 1);
      this.openCalls.set(toolCall.id, { call: entry, isOwn });
    }
    const call = toolResult && this.openCalls.get(toolResult.callId)?.call;
    if (!call) return;
    this.openCalls.delete(toolResult.callId);
    const { command, files } = call.toolCall ?? {};
    if (isError) this.counts.failedCalls++;
    else for (const file of files ?? []) this.files.add(file);
    if (isOwn && (isError ?? command ?? files) !== undefined) {
      const outcome = isError ? 'failed' : toolResult.inBackground ? 'background' : 'ok';
      this.addAction(call, outcome, toolResult.exitCode ?? null);
    }
  }

  private addAction({ text }: Entry, outcome: Action['outcome'], exitCode: number | null): void {
    const previous = this.actions.at(-1);
    if (previous?.text === text && previous.outcome === outcome && previous.exitCode === exitCode)
      previous.times++;
    else this.actions.push({ text, outcome, exitCode, times: 1 });
    if (this.actions.length > MAX_ACTIONS) this.counts.earlierActions += this.actions.shift()?.times ?? 0;
  }
}

function quote(entry: Entry | undefined): string | null {
  if (!entry) return null;
  return entry.text.length > MAX_QUOTE_LENGTH ? `${entry.text.slice(0, MAX_QUOTE_LENGTH)}…` : entry.text;
}
