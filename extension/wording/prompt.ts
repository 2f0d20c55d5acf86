import type { AgentView } from '../../protocol/agents';

const CHECKBOX = /^\[(.)\] /;
/** Claude Code's rows that are text boxes. */
const TEXT_BOX = /^(Type something( else)?\.?|Tell Claude what to change)$/;
/** The line above a question: Claude Code's title or tabs, or Codex's count. */
const HEADING = /^Ask · |^(←\s+)?[☐☒] |^Question \d+\/\d+/;
const HEADING_LINES = 3;
const GUTTER = /^│ ?/gm;

interface Option {
  /** As `agents/answer` counts them. */
  number: number;
  label: string;
  picked: boolean;
}

interface Choices {
  options: Option[];
  takesSeveral: boolean;
  takesText: boolean;
}

export function questionOf(promptText: string): string {
  const lines = promptText.split('\n');
  const heading = lines
    .slice(0, Math.min(HEADING_LINES, lines.length - 1))
    .findIndex((line) => HEADING.test(line));
  return lines
    .slice(heading + 1)
    .join('\n')
    .replace(GUTTER, '');
}

export function choicesOf({ prompt, reason }: Pick<AgentView, 'prompt' | 'reason'>): Choices {
  const labels = prompt?.options ?? [];
  const takesSeveral = labels.some((label) => CHECKBOX.test(label));
  const options = labels.flatMap((shown, index) => {
    const mark = CHECKBOX.exec(shown)?.[1];
    const label = shown.replace(CHECKBOX, '');
    if (TEXT_BOX.test(label) || (takesSeveral && mark === undefined)) return [];
    return { number: index + 1, label, picked: Boolean(mark?.trim()) };
  });
  return { options, takesSeveral, takesText: reason !== 'dialog' };
}
