import type { NeedsYouReason, PermissionMode } from '../../protocol/agents';
import type { ToolUse } from './tool-use';

export interface TurnFailure {
  reason: Extract<NeedsYouReason, 'error' | 'limit'>;
  text: string;
  /** An error that may well be gone at the next try, such as an overloaded server. */
  isPassing: boolean;
  /** An ISO time. */
  at: string;
}

/** What a provider's hook tells, in terms that all providers share. */
export type HookEvent =
  | { type: 'conversation'; session: string; transcript: string | null; model: string | null }
  | { type: 'mode'; mode: PermissionMode }
  | { type: 'prompt'; text: string }
  | { type: 'tool-starting'; call: ToolUse }
  | { type: 'permission'; call: ToolUse }
  /** A question or a plan is about to show. */
  | { type: 'dialog-expected' }
  | { type: 'tool-ended'; call: ToolUse }
  | { type: 'turn-ended'; background: boolean; interrupted: boolean; reply: string | null; exitCode?: number }
  | { type: 'turn-failed'; failure: TurnFailure };

/** Against a call that is about to run: a deny rule covers it (`block`), or may (`doubt`). */
export interface RuleObjection {
  type: 'block' | 'doubt';
  rule: string;
  message: string;
}

/** What a hook answers: a verdict on a permission, or an objection. */
export type HookReply = { type: 'allow' } | { type: 'deny'; message: string } | RuleObjection;

/** A hook that the provider waits for before it asks the model again. */
export interface BudgetGate {
  /** A tool call of the last response, where the log may not show that response yet. */
  afterCall: string | null;
  /** The hook's answer that ends the turn; null where no answer does. */
  halt: ((reason: string) => unknown) | null;
}

export interface Dialog {
  reason: Extract<NeedsYouReason, 'approval' | 'question' | 'dialog'>;
  /** What stands above the options. */
  text: string;
  options: string[];
}

/** `indexes` are into the dialog's options. */
export type DialogAnswer = { type: 'options'; indexes: number[] } | { type: 'text'; text: string };

/** `select` moves the cursor to the option with that index. */
export type KeyStep = { select: number } | { key: string } | { paste: string };

/** What the screen, the title and the status file show. They correct the hooks. */
export interface Observation {
  state: 'booting' | 'resting' | 'busy' | 'waiting' | 'unknown';
  /** Whether work that outlasts the turn is running. */
  background: boolean;
  /** Set while waiting. */
  dialog: Dialog | null;
  /** The index of the option under the dialog's cursor. */
  selected?: number | undefined;
  /** The key that opens a dialog which is waiting folded up. */
  unfoldKey?: string | undefined;
  inputBox: 'empty' | 'draft' | 'hidden';
  /** As much of a draft as the box shows. */
  draft?: string | undefined;
  /** The next key that genie presses to finish start-up, such as accepting a folder that the user trusts. */
  setupKey?: string;
  /** The pane has moved on to a conversation that no hook has named yet. */
  conversationReplaced?: boolean;
}
