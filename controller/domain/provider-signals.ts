import type { NeedsYouReason, PermissionMode } from '../../protocol/agents';
import type { DialogContent, DialogSubject } from './dialog-subject';
import type { ToolUse } from './tool-use';

export interface TurnFailure {
  reason: Extract<NeedsYouReason, 'error' | 'limit'>;
  text: string;
  /** An error that may well be gone at the next try, such as an overloaded server. */
  isPassing: boolean;
  /** An ISO time. */
  at: string;
}

/** What an agent tells of itself, in terms that all providers share. */
export type AgentEvent =
  | { type: 'conversation'; session: string; transcript: string | null; model: string | null }
  | { type: 'mode'; mode: PermissionMode }
  /** `turn` is the provider's id of the turn that the prompt starts or joins. */
  | { type: 'prompt'; text: string; turn?: string | undefined }
  | { type: 'tool-starting'; call: ToolUse }
  | { type: 'permission'; call: ToolUse }
  /** Questions or a plan are about to show. `tool` waits for the answers; null if none does. */
  | { type: 'dialog-expected'; contents: DialogContent[]; tool: string | null }
  | { type: 'tool-ended'; call: ToolUse }
  | {
      type: 'turn-ended';
      background: boolean;
      interrupted: boolean;
      reply: string | null;
      exitCode?: number;
      hasScheduledJobs?: boolean;
      turn?: string | undefined;
    }
  | { type: 'turn-failed'; failure: TurnFailure };

/** Against a call that is about to run: a deny rule covers it (`block`), or may (`doubt`). */
export interface RuleObjection {
  type: 'block' | 'doubt';
  rule: string;
  message: string;
}

/** What an agent is told about a tool call: a verdict on a permission, or an objection. */
export type CallReply = { type: 'allow' } | { type: 'deny'; message: string } | RuleObjection;

/** What a provider's own reviewer has made of a call. A review that has `failed` gave no verdict. */
export type Review = { outcome: 'allow' | 'failed' } | { outcome: 'deny'; reason: string | undefined };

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

export type DialogAnswer =
  /** Indexes into the dialog's options. */
  | { type: 'options'; indexes: number[] }
  | { type: 'text'; text: string }
  /** A "no" for a dialog that has no such option. */
  | { type: 'dismiss' };

/** What an agent is seen to do at one moment. It corrects the agent's events, which can be lost or never sent. */
export interface Observation {
  state: 'booting' | 'resting' | 'busy' | 'waiting' | 'unknown';
  /** Whether work that outlasts the turn is running. */
  background: boolean;
  /** Its subagents are at work, and nothing will tell when they end. */
  hasSilentSubagents?: boolean;
  /** It shows subagents, whose work alone can make it look busy. */
  listsSubagents?: boolean | undefined;
  /** Ctrl-Z has left it waiting for a shell's `fg`, which no pane has. */
  isPaused?: boolean | undefined;
  /** Set while waiting. */
  dialog: Dialog | null;
  /** What the dialog is about. No driver knows that: the tracker adds it. */
  subject?: DialogSubject | undefined;
  /** The agent has moved on to a conversation that no event has named yet. */
  conversationReplaced?: boolean | undefined;
  /** Its permission mode, which a person can change without any event. */
  mode?: PermissionMode | undefined;
  /** Whether it is in plan mode, where the screen tells no more of its mode than that. */
  isPlanning?: boolean | undefined;
  /** A person may have half-typed text there, which would be lost with the process. */
  mayHaveDraft?: boolean;
  /** Its start-up waits for something that the driver's `setUp` can do. */
  needsSetUp?: boolean;
  /** The end of what it shows, for a person to read if its start-up gets stuck. */
  display?: string;
}
