import type { Screen } from '../tmux/types';

export interface InputBox {
  /** The row of its upper border. */
  top: number;
  /** The row of its lower border. */
  bottom: number;
  state: 'empty' | 'draft';
  draft: string | undefined;
}

/** A border spans the pane from its first column, which text in the conversation never does. */
const BORDER = /^─{4,}.*─$/;
/** The status lines under the box; a dialog that replaced it is taller. */
const MAX_FOOTER_LINES = 12;
// eslint-disable-next-line no-control-regex
const STYLE_OR_CHARACTER = /\x1b\[([\d;:]*)m|\x1b\].*?\x1b\\|[^]/gu;
const PROMPT_WIDTH = 2;

/**
 * Finds the input box, which both agents draw between two borders. `prompt` is the mark of its normal mode;
 * `!`, for a shell command, counts as a draft.
 */
export function findInputBox(screen: Screen, prompt: string): InputBox | null {
  const lines = screen.text.split('\n');
  const bottom = lines.findLastIndex((line) => BORDER.test(line));
  const top = lines.slice(0, Math.max(bottom, 0)).findLastIndex((line) => BORDER.test(line));
  const first = lines[top + 1] ?? '';
  const footer = lines.slice(bottom + 1).filter((line) => line.trim() !== '');
  if (top < 0 || footer.length > MAX_FOOTER_LINES) return null;
  if (!first.startsWith(prompt) && !first.startsWith('!')) return null;
  const isEmpty =
    first.startsWith(prompt) &&
    bottom === top + 2 &&
    screen.cursorX === PROMPT_WIDTH &&
    isPlaceholder(cellsOfRow(screen.styled, top + 1).slice(PROMPT_WIDTH));
  const draft = lines
    .slice(top + 1, bottom)
    .join('\n')
    .replace(prompt, '');
  return { top, bottom, state: isEmpty ? 'empty' : 'draft', draft: isEmpty ? undefined : draft };
}

interface Cell {
  character: string;
  dim: boolean;
  inverse: boolean;
}

/** Placeholders and suggestions are dim but for the cursor's cell. A lone character under the cursor is a draft. */
function isPlaceholder(cells: Cell[]): boolean {
  const inked = cells.filter((cell) => cell.character.trim() !== '');
  return inked.every((cell) => cell.dim || (cell === cells[0] && cell.inverse && inked.length > 1));
}

/** tmux emits only changes of style, also across rows, so the rows above are read too. */
function cellsOfRow(styled: string, wanted: number): Cell[] {
  const cells: Cell[] = [];
  const style = { dim: false, inverse: false };
  let row = 0;
  for (const [token, codes] of styled.matchAll(STYLE_OR_CHARACTER)) {
    if (codes !== undefined) applyCodes(style, codes);
    else if (token === '\n' && ++row > wanted) break;
    else if (row === wanted && token !== '\n' && !token.startsWith('\x1b'))
      cells.push({ character: token, ...style });
  }
  return cells;
}

function applyCodes(style: Omit<Cell, 'character'>, codes: string): void {
  // A colour's own numbers, such as the 2 of `38;2;r;g;b`, are no attributes.
  for (const code of codes.replace(/\b[345]8;(5;\d+|2;\d+;\d+;\d+)/g, 'colour').split(';')) {
    if (code === '' || code === '0') style.dim = style.inverse = false;
    else if (code === '2' || code === '22') style.dim = code === '2';
    else if (code === '7' || code === '27') style.inverse = code === '7';
  }
}
