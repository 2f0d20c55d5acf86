import type { NeedsYouReason } from '../../protocol/agents';

export interface TurnFailure {
  reason: Extract<NeedsYouReason, 'error' | 'limit'>;
  text: string;
}

/** What a provider's hook tells, in terms that all providers share. */
export type Signal =
  | { type: 'conversation'; session: string; transcript: string | null; model: string | null }
  | { type: 'prompt'; text: string }
  | { type: 'dialog-expected' }
  | { type: 'tool-ended' }
  | { type: 'turn-ended'; background: boolean }
  | { type: 'turn-failed'; failure: TurnFailure };

/** A hook that the provider waits for before it asks the model again. */
export interface Checkpoint {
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

/** What the screen, the title and the status file show. They correct the hooks. */
export interface Observation {
  state: 'booting' | 'resting' | 'busy' | 'waiting' | 'unknown';
  /** Whether work that outlasts the turn is running. */
  background: boolean;
  /** Set while waiting. */
  dialog: Dialog | null;
  inputBox: 'empty' | 'draft' | 'hidden';
  /** The next key that genie presses to finish start-up, such as accepting a folder that the user trusts. */
  setupKey?: string;
  /** The pane has moved on to a conversation that no hook has named yet. */
  conversationReplaced?: boolean;
}
