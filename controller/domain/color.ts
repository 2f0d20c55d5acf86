import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';

const BASIC = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
const NAMED = new Map<string, string>([
  ...BASIC.map((name): [string, string] => [name, name]),
  ['orange', 'colour208'],
  ['purple', 'colour135'],
  ['pink', 'colour212'],
  ['gray', 'colour245'],
  ['grey', 'colour245'],
]);

/** The colour as every supported tmux spells it. */
export function tmuxColor(color: string): string {
  const lowered = color.toLowerCase();
  const named = NAMED.get(lowered);
  if (named) return named;
  if (/^#[0-9a-f]{6}$/.test(lowered)) return lowered;
  const index = Number(/^colou?r(\d{1,3})$/.exec(lowered)?.[1]);
  if (index <= 255) return `colour${index}`;
  throw new GenieError(
    'usage',
    `"${oneLine(color, 40)}" is not a colour. Use a name (${[...NAMED.keys()].join(', ')}), colour0 to colour255, or #rrggbb.`,
  );
}

export function checkColor(color: string): void {
  tmuxColor(color);
}

export function isColor(color: string): boolean {
  try {
    checkColor(color);
    return true;
  } catch {
    return false;
  }
}
