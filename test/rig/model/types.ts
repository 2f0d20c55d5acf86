import type { IncomingMessage } from 'node:http';

export type Provider = 'claude' | 'codex' | 'gemini' | 'opencode' | 'copilot';

/** `inputTokens` leaves out cached tokens on every provider. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
}

export interface ToolResult {
  id: string;
  text: string;
}

/** What one API's request body says, in neutral terms. */
export interface Conversation {
  model: string;
  /** The provider's id for the conversation. */
  session: string;
  /** The system prompt and developer instructions. */
  system: string;
  /** Everything submitted as a prompt so far, oldest first, without `reminders`. */
  userTexts: string[];
  /** What the provider itself put among the user's messages. */
  reminders: string[];
  assistantTexts: string[];
  /** Of the whole conversation, oldest first. */
  toolResults: ToolResult[];
  toolNames: string[];
  /** A request of the provider's own, such as for a title. */
  side: boolean;
}

export interface ModelRequest extends Conversation {
  provider: Provider;
  /** The last of `userTexts`. */
  latest: string;
  /** Milliseconds since the epoch, with fractions. */
  arrivedAt: number;
  body: any;
  /** What the response reported; missing until it is complete, and for errors. */
  usage?: Usage;
  /** The client went away before the response was complete. */
  aborted: boolean;
}

export interface ToolCall {
  name: string;
  input: unknown;
}

export interface Answer {
  text?: string;
  calls?: ToolCall[];
  usage?: Partial<Usage>;
}

export interface Failure {
  status: number;
  message: string;
  /** Makes it a usage limit. */
  resetsAt?: Date;
  /** How many of the turn's requests get it. */
  times: number;
}

export interface Held {
  /** Streamed before the response stalls. */
  preface?: string;
  hold(request: ModelRequest): Promise<Step>;
}

export type Step = Answer | Failure | Held | ((request: ModelRequest) => Step | Promise<Step>);

/** A string matches when the latest user text includes it. */
export type Match = string | RegExp | ((request: ModelRequest) => unknown);

export interface ResponseStream {
  text(text: string): void;
  call(call: ToolCall): void;
  end(usage: Usage): void;
}

/** One provider's wire format. */
export interface Api {
  provider: Provider;
  read(body: any, incoming: IncomingMessage): Conversation;
  /** The text that satisfies a side request. */
  sideText(body: any): string;
  /** An event without a `type` is bare data, and a string goes as it is. */
  stream(request: ModelRequest, send: (type: string | null, data: object | string) => void): ResponseStream;
  error(failure: Failure): { headers: Record<string, string>; body: object };
}
