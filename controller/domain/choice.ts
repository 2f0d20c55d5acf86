import { GenieError } from '../../protocol/errors';
import type { Dialog, DialogAnswer } from './provider-signals';

export type Choice = DialogAnswer | { type: 'keys'; keys: string };

const AGREES = /^(yes|allow|trust and continue|submit answers|use this mcp server|continue$)\b/i;
const REFUSES = /^(no|deny|cancel|skip$|continue without)\b/i;
/** An option that also changes a setting or a mode, or answers later dialogs. */
const LASTS =
  /ask again|always|switch to|auto mode|auto-accept|accept edits|session|default|future|clear context|bypass|allow (all|access|reading)/i;

/** The one-time option with that meaning. Its number differs from dialog to dialog. */
export function optionFor(word: 'yes' | 'no', { options }: Pick<Dialog, 'options'>): number | undefined {
  const index = options.findIndex((label) =>
    word === 'yes' ? AGREES.test(label) && !LASTS.test(label) : REFUSES.test(label),
  );
  return index < 0 ? undefined : index;
}

export function isRefusal(label: string): boolean {
  return REFUSES.test(label);
}

/** Whether `text` is `yes`, `no` or the number of one of the dialog's options. */
export function namesOption(text: string, { options }: Pick<Dialog, 'options'>): boolean {
  const numbers = numbersIn(text);
  return numbers ? numbers.every((number) => number <= options.length) : /^(yes|no)$/i.test(text.trim());
}

function numbersIn(text: string): number[] | undefined {
  return /^[1-9](\s*,\s*[1-9])*$/.test(text.trim()) ? text.split(',').map(Number) : undefined;
}

export function parseChoice(given: string, dialog: Dialog): Choice {
  if (/^text:/i.test(given)) return { type: 'text', text: given.slice('text:'.length).trim() };
  const word = given.trim().toLowerCase();
  const numbers = numbersIn(word);
  if (numbers) {
    if (namesOption(word, dialog))
      return { type: 'options', indexes: [...new Set(numbers)].map((number) => number - 1) };
    throw noSuchOption(`There is no option ${word}`, dialog);
  }
  if (word !== 'yes' && word !== 'no') return { type: 'keys', keys: given };
  const index = optionFor(word, dialog);
  if (index !== undefined) return { type: 'options', indexes: [index] };
  if (word === 'no' && dialog.reason === 'approval') return { type: 'dismiss' };
  throw noSuchOption(`No option is a one-time "${word}"`, dialog);
}

export function noSuchOption(problem: string, { options }: Dialog): GenieError {
  const listed = options.map((label, index) => `\n  ${index + 1}. ${label}`).join('');
  const remedy = listed
    ? `Pick one by its number:${listed}`
    : 'This dialog has no menu: attach to the pane, or send keys.';
  return new GenieError('no_such_option', `${problem}, so nothing was sent. ${remedy}`, { options });
}
