import type { Dialog } from '../../domain/provider-signals';
import type { KeyStep, MenuAnswer } from '../screen-reading';

export function answerSteps({ options, reason }: Dialog, answer: MenuAnswer): KeyStep[] | null {
  const byArrows = reason === 'question';
  if (answer.type === 'options') {
    const [only = 0, ...more] = answer.indexes;
    return more.length > 0 ? null : [{ select: only, byArrows }, { action: 'accept' }];
  }
  if (reason !== 'question' || options.length === 0) return null;
  // "None of the above" takes notes after a Tab; "Other" takes text as it is.
  const opensNotes = options.at(-1) === 'Other' ? [] : [{ key: 'Tab' }];
  return [
    { select: options.length - 1, byArrows },
    ...opensNotes,
    { paste: answer.text },
    { action: 'submit' },
  ];
}
