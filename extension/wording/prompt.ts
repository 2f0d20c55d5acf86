import type { AgentView } from '../../protocol/agents';

const CHECKBOX = /^\[(.)\] /;
/** Claude Code's rows that are text boxes. */
const TEXT_BOX = /^(Type something( else)?\.?|Tell Claude what to change)$/;
/** The line above a question: Claude Code's tabs, or Codex's count. */
const HEADING = /^(←\s+)?[☐☒] |^Question \d+\/\d+/;

export interface Option {
  /** As `agents/answer` counts them. */
  number: number;
  label: string;
  picked: boolean;
}

export interface Choices {
  options: Option[];
  takesSeveral: boolean;
  takesText: boolean;
}

export function questionOf(promptText: string): string {
  const [first = '', ...rest] = promptText.split('\n');
  return HEADING.test(first) && rest.length > 0 ? rest.join('\n') : promptText;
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
