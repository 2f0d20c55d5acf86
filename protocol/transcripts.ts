export const ENTRY_ROLES = ['user', 'assistant', 'tool_call', 'tool_result'] as const;
export type EntryRole = (typeof ENTRY_ROLES)[number];

export interface ToolCall {
  id: string;
  name: string;
  input: unknown;
  /** The command line, where the tool runs one. */
  command?: string;
}

export interface ToolResult {
  /** The id of the call that this answers. */
  callId: string;
  exitCode?: number;
  /** The files that the call really changed. */
  files?: string[];
}

/** One step of a conversation, the same for every provider. Its strings hold no NUL and no lone surrogate. */
export interface Entry {
  role: EntryRole;
  /** An ISO time in UTC; empty where the log gives none. */
  timestamp: string;
  /** For a tool call, its name and main argument. */
  text: string;
  toolCall?: ToolCall;
  toolResult?: ToolResult;
  /** A tool that failed or was refused, or an API error in place of a reply. */
  isError?: true;
  /** Put in by the provider, such as an interruption or a compaction. It starts no exchange. */
  isNotice?: true;
}

export interface TokenCounts {
  /** Without those read from or written to the cache. */
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}
