import type { AgentView } from './agents';
import { GenieError } from './errors';

export const ENTRY_ROLES = ['user', 'assistant', 'tool_call', 'tool_result'] as const;
export type EntryRole = (typeof ENTRY_ROLES)[number];

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
  /** The command line, where the tool runs one. */
  command?: string;
  /** The files that it changes if it succeeds. */
  files?: string[];
}

export interface ToolResult {
  /** The id of the call that this answers. */
  callId: string;
  exitCode?: number;
  /** The command was left running, so this is not its outcome. */
  inBackground?: true;
}

/** One step of a conversation, the same for every provider. Its strings hold no NUL and no lone surrogate. */
export interface Entry {
  role: EntryRole;
  /** An ISO time in UTC; empty where the log gives none. */
  timestamp: string;
  /** For a tool call, its name and main argument. */
  text: string;
  /** On a prompt: the provider's id of its turn, which the turn's checkpoint has too. */
  turn?: string;
  toolCall?: ToolCall;
  toolResult?: ToolResult;
  /** A tool that failed or was refused, or an API error in place of a reply. */
  isError?: true;
  /** Put in by the provider, such as an interruption or a compaction. It starts no exchange. */
  isNotice?: true;
  /** A rewind has undone its turn. Entries that were read earlier gain or lose this when `rewinds` in the agent's view changes. */
  isRewound?: true;
}

export interface TokenCounts {
  /** Without those read from or written to the cache. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

/** A stretch of a conversation, by byte offsets in its logs. Clients only hand it back. */
export interface Stretch {
  /** `skip` leaves out the first entries of the first line. */
  start: { log: string; offset: number; skip?: number | undefined };
  /** `keep` takes only the first entries of the last line. */
  end: { log: string; offset: number; keep?: number | undefined };
}

/** The end of a conversation at some moment. `mark` tells later whether that log was cut or replaced. */
export interface Bookmark {
  log: string;
  offset: number;
  mark: string;
}

export interface Action {
  text: string;
  outcome: 'ok' | 'failed' | 'background' | 'unfinished';
  exitCode: number | null;
  /** How many times in a row. */
  times: number;
}

export interface Summary extends TokenCounts {
  /** Null for a log file. */
  agent: AgentView | null;
  logs: string[];
  subagentLogs: string[];
  startedAt: string | null;
  endedAt: string | null;
  durationMs: number;
  entries: number;
  exchanges: number;
  firstPrompt: string | null;
  /** By edit tools that succeeded, in subagents too. A log does not say what a shell command changed. */
  filesModified: string[];
  /** The latest commands, edits and failed calls, oldest first. */
  actions: Action[];
  earlierActions: number;
  /** The number of calls, by tool. */
  tools: Record<string, number>;
  failedCalls: number;
  finalReply: string | null;
  /** How the log ends. */
  ending: 'empty' | 'replied' | 'error' | 'mid-turn';
  /** The API error that it ends with. */
  error: string | null;
  models: string[];
  costUsd: number;
  /** Some of the cost is at a comparable model's price, for want of the model's own. */
  costIsEstimate: boolean;
  /** A provider may have used more than it has told. */
  usageIsLowerBound?: true;
}

export function unreadableWarning(lines: number): string {
  return lines === 1
    ? '1 line of the log could not be read and was skipped.'
    : `${lines} lines of the log could not be read and were skipped.`;
}

export function shellHasNoTranscript(name: string): GenieError {
  return new GenieError(
    'unsupported',
    `"${name}" is a shell, which keeps no transcript. Use 'genie read ${name}' for its pane.`,
  );
}
