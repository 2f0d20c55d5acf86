import type { KeyAction } from './keystrokes';
import type { Limit } from './limits';

/** Ctrl-C interrupts whatever is bound, so that action needs no key. */
const NEEDED: Partial<Record<KeyAction, string>> = {
  submit: 'typed mail is never sent',
  accept: "it can't answer dialogs",
  cancel: "it can't dismiss dialogs",
  next: "it can't move down in a dialog",
  previous: "it can't move up in a dialog",
};

/** The actions that are left without a key that genie can press. */
export function unboundKeys(
  keysOf: (action: KeyAction) => string[] | null,
  settingOf: (action: KeyAction) => string,
): Limit[] {
  return (Object.entries(NEEDED) as [KeyAction, string][])
    .filter(([action]) => keysOf(action) === null)
    .map(([action, so]) => ({
      effect: 'hinders',
      detail: `${settingOf(action)} has no key that genie can press, so ${so}.`,
      remedy: 'Bind a key to it, such as a letter with Ctrl.',
    }));
}
