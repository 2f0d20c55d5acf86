import type { DialogAnswer, Observation } from '../domain/provider-signals';
import type { KeyAction } from './keystrokes';

/** What a pane's screen, its title and the provider's status file show. */
export interface ScreenReading extends Pick<
  Observation,
  | 'state'
  | 'background'
  | 'dialog'
  | 'conversationReplaced'
  | 'mode'
  | 'isPlanning'
  | 'isPaused'
  | 'listsSubagents'
> {
  /** The index of the option under the dialog's cursor. */
  selected?: number | undefined;
  /** The key that opens a dialog which is waiting folded up. */
  unfoldKey?: string | undefined;
  inputBox: 'empty' | 'draft' | 'hidden';
  asksToEndSubagents?: boolean;
  /** Vim's insert mode, in which no key interrupts. */
  isInserting?: boolean;
  /** As much of a draft as the box shows. */
  draft?: string | undefined;
  /** The next key that genie presses to finish start-up, such as accepting a folder that the user trusts. */
  setupKey?: string;
}

/** An answer that is given in a dialog's menu. */
export type MenuAnswer = Exclude<DialogAnswer, { type: 'dismiss' }>;

/** `select` moves the cursor to the option with that index, `byArrows` where the menu ignores the user's keys. A `key` is one that no user can rebind. */
export type KeyStep =
  { select: number; byArrows?: boolean } | { action: KeyAction } | { key: string } | { paste: string };
