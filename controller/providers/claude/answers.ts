import type { Dialog } from '../../domain/provider-signals';
import type { KeyStep, MenuAnswer } from '../screen-reading';

const CHECKBOX = /^\[(.)\] /;
const FREE_TEXT = /^(\[.\] )?(Type something|Tell Claude what to change)/;

export function answerSteps({ options }: Dialog, answer: MenuAnswer): KeyStep[] | null {
  const freeText = options.findIndex((label) => FREE_TEXT.test(label));
  const isMultiSelect = options.some((label) => CHECKBOX.test(label));
  if (answer.type === 'text') {
    if (freeText < 0) return null;
    // In a multi-select, Enter submits only on the row below the text field, hence the Down.
    return [
      { select: freeText },
      { paste: answer.text },
      ...(isMultiSelect ? [{ key: 'Down' }] : []),
      { key: 'Enter' },
    ];
  }
  const [first = 0, ...more] = answer.indexes;
  if (answer.indexes.includes(freeText)) return null;
  if (!isMultiSelect) return more.length > 0 ? null : [{ select: first }, { action: 'accept' }];
  const toggles = options.flatMap((label, index): KeyStep[] => {
    const isChecked = CHECKBOX.exec(label)?.[1]?.trim() !== '';
    const staysAsItIs =
      index === freeText || !CHECKBOX.test(label) || isChecked === answer.indexes.includes(index);
    return staysAsItIs ? [] : [{ select: index }, { key: 'Space' }];
  });
  return [...toggles, { select: options.length - 1 }, { key: 'Down' }, { key: 'Enter' }];
}

export function isReviewPage({ options }: Dialog): boolean {
  return options[0] === 'Submit answers';
}
