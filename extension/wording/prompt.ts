import type { AgentView } from '../../protocol/agents';

const CHECKBOX = /^\[(.)\] /;
/** Claude Code's rows that are text boxes. */
const TEXT_BOX = /^(Type something( else)?\.?|Tell Claude what to change)$/;

interface Option {
  /** As `agents/answer` counts them. */
  number: number;
  label: string;
  description: string;
  picked: boolean;
}

interface Choices {
  options: Option[];
  takesSeveral: boolean;
  takesText: boolean;
}

export function choicesOf({ prompt, reason }: Pick<AgentView, 'prompt' | 'reason'>): Choices {
  const labels = prompt?.options ?? [];
  const takesSeveral = labels.some((label) => CHECKBOX.test(label));
  const options = labels.flatMap((shown, index) => {
    const mark = CHECKBOX.exec(shown)?.[1];
    const label = shown.replace(CHECKBOX, '');
    if (TEXT_BOX.test(label) || (takesSeveral && mark === undefined)) return [];
    return {
      number: index + 1,
      label,
      description: prompt?.descriptions?.[index] ?? '',
      picked: Boolean(mark?.trim()),
    };
  });
  return { options, takesSeveral, takesText: reason !== 'dialog' };
}
