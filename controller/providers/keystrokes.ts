/** What genie presses keys for. A user can bind each to other keys. */
export type KeyAction = 'submit' | 'interrupt' | 'accept' | 'cancel' | 'next' | 'previous';

/** In tmux's names. */
export const USUAL_KEYS: Record<KeyAction, string> = {
  submit: 'Enter',
  interrupt: 'Escape',
  accept: 'Enter',
  cancel: 'Escape',
  next: 'Down',
  previous: 'Up',
};

/** Each modifier's bit in a terminal's key report, by the names that the providers accept. */
const MODIFIERS = new Map([
  ['shift', 1],
  ...['alt', 'opt', 'option', 'meta'].map((name) => [name, 2] as const),
  ...['ctrl', 'control'].map((name) => [name, 4] as const),
  ...['cmd', 'command', 'super', 'win'].map((name) => [name, 8] as const),
]);

/** Keys that stand for a character. */
const CHARACTERS = new Map(
  Object.entries({
    enter: '\r',
    return: '\r',
    escape: '\x1b',
    esc: '\x1b',
    tab: '\t',
    space: ' ',
    backspace: '\x7f',
    minus: '-',
  }),
);

const TMUX_NAMES = new Map(
  Object.entries({ '\r': 'Enter', '\x1b': 'Escape', '\t': 'Tab', ' ': 'Space', '\x7f': 'BSpace' }),
);
/** tmux knows these by the same names, in any case. */
const FUNCTION_KEY = /^(up|down|left|right|home|end|pageup|pagedown|delete|insert|f[1-9]|f1[0-2])$/;

/**
 * What tmux must send for a binding such as `ctrl+x enter` or `alt-page-up`. Two spellings of one binding give
 * the same result. Null if tmux can't send it.
 */
export function keystrokesOf(binding: string): string[] | null {
  const keys = binding.trim().toLowerCase().split(/\s+/).map(keystrokeOf);
  return keys.every((key) => key !== null) ? keys : null;
}

function keystrokeOf(stroke: string): string | null {
  const words = stroke.replace(/page-/, 'page').split(/[+-](?=.)/);
  const name = words.pop() ?? '';
  if (!words.every((word) => MODIFIERS.has(word))) return null;
  const bits = words.reduce((sum, word) => sum | (MODIFIERS.get(word) ?? 0), 0);
  if (FUNCTION_KEY.test(name)) {
    const prefixes = ['S-', 'M-', 'C-'].filter((_, bit) => bits & (1 << bit));
    return bits & 8 ? null : `${prefixes.join('')}${name.charAt(0).toUpperCase()}${name.slice(1)}`;
  }
  const character = CHARACTERS.get(name) ?? name;
  if (character.length !== 1) return null;
  // tmux would send Ctrl-Enter as Enter. Both providers read this report, and tmux passes on what is no key's name.
  return bits ? `\x1b[${character.charCodeAt(0)};${bits + 1}u` : (TMUX_NAMES.get(character) ?? character);
}
