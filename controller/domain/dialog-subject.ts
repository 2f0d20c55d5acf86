// A screen shows only as much of a dialog as fits. What the dialog is about comes from the provider's own data.
import { squash } from '../support/squash';
import type { Dialog } from './provider-signals';

export interface Question {
  type: 'question';
  text: string;
  header: string;
  options: { label: string; description: string }[];
  takesSeveral: boolean;
  /** The label of the option that the provider adds for an answer in words. */
  ownWords: string;
  /** Its place among the questions of one call, from 1, and their count. */
  number: number;
  count: number;
}

export type DialogContent = Question | { type: 'plan'; text: string } | { type: 'request'; text: string };

/** `key` differs for each time that something is asked, even in the same words. A request's is its approval's id. */
export type DialogSubject = DialogContent & { key: string };

/** A subject that a hook has told of. It is over when `tool` ends or, without one, when the turn does. */
export type Announced = DialogSubject & { tool: string | null };

const CHECKBOX = /^\[.\] /;
const COUNTER = /^Question (\d+)\/\d+/;
const CURSOR_ON = /[❯›] \d+\. [^]*/;

/** Which of the announced questions a dialog shows. `shownBefore` decides where too little of it shows. */
export function questionIn(
  dialog: Dialog,
  announced: Announced[],
  shownBefore: DialogSubject | undefined,
): DialogSubject | undefined {
  const screen = squash(textAboveMenu(dialog));
  const number = COUNTER.exec(dialog.text)?.[1];
  const fitting = announced.filter(
    (one) =>
      one.type === 'question' &&
      // In a small pane, Codex's question lacks the option that tells it from an approval.
      (dialog.reason === 'question' || (number !== undefined && one.tool !== null)) &&
      (number === undefined || one.number === Number(number)) &&
      areAlike(
        one.options.map(({ label }) => label),
        dialog.options,
      ),
  );
  const whole = fitting.filter(({ text }) => screen.endsWith(squash(text)));
  if (whole.length > 0) return whole.toSorted((one, other) => one.text.length - other.text.length).at(-1);
  const ending = fitting.filter(({ text }) => squash(text).endsWith(screen));
  const possible = ending.length > 0 ? ending : fitting;
  return possible.length === 1 ? possible[0] : possible.find(({ key }) => key === shownBefore?.key);
}

/** Whether two looks show one dialog, of which nothing is known but the screen. */
export function looksSame(one: Dialog, other: Dialog): boolean {
  if (squash(one.text) === squash(other.text)) return true;
  // Requests end in the same words, so only a provider's own dialog is known by its end.
  if (one.reason !== 'dialog' || other.reason !== 'dialog') return false;
  const [first, second] = [squash(textAboveMenu(one)), squash(textAboveMenu(other))];
  return (first.endsWith(second) || second.endsWith(first)) && areAlike(one.options, other.options);
}

/** A dialog with what its screen leaves out. `earlier` is the last look at the same dialog. */
export function completed(seen: Dialog, subject: DialogSubject | undefined, earlier: Dialog | null): Dialog {
  const { reason, options } = earlier && earlier.options.length > seen.options.length ? earlier : seen;
  if (subject?.type !== 'question') return { ...seen, reason: subject ? 'approval' : reason, options };
  const markOf = (index: number): string =>
    subject.takesSeveral ? (CHECKBOX.exec(options[index] ?? '')?.[0] ?? '[ ] ') : '';
  const labels = subject.options.map(({ label }, index) => markOf(index) + label);
  const added = options.slice(labels.length);
  return {
    ...seen,
    reason: 'question',
    options: [...labels, ...(added.length > 0 ? added : [markOf(labels.length) + subject.ownWords])],
  };
}

export function takesSeveral({ options }: Dialog): boolean {
  return options.some((label) => CHECKBOX.test(label));
}

/** A menu that is cut down to one option is not read as a menu, and is left in the text. */
function textAboveMenu({ text, options }: Dialog): string {
  return options.length > 0 ? text : text.replace(CURSOR_ON, '');
}

/** A screen can cut a label or the list short, or join a label with its description. */
function areAlike(labels: string[], others: string[]): boolean {
  const letters = (label = ''): string => label.replace(CHECKBOX, '').replace(/[^\p{L}\p{N}]/gu, '');
  return labels.every((label, index) => {
    const [one, other] = [letters(label), letters(others[index])];
    return one.startsWith(other) || other.startsWith(one);
  });
}
