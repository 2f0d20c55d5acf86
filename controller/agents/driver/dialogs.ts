import { GenieError } from '../../../protocol/errors';
import type { Dialog, Observation } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { AwakeClock } from '../../support/clock';
import { pollUntil } from '../../support/poll';
import { squash } from '../../support/squash';
import type { Driver } from './driver';
import { isProcessOf } from './processes';

/** How long a dialog gets to open, to close, or to show the effect of a key. */
export const DIALOG_DEADLINE_MS = 5000;
const REDRAW_MS = 1000;

export interface DialogWatch {
  driver: Pick<Driver, 'observe' | 'processes'>;
  clock: AwakeClock;
}

export function isSameDialog(one: Dialog | null, other: Dialog): boolean {
  return one !== null && squash(one.text) === squash(other.text);
}

/** `end` says what became of the prompt, where that is known. */
export function stalePrompt(
  { name }: Pick<Agent, 'name'>,
  end = `That prompt of ${name} is no longer open.`,
): GenieError {
  const message = `${end} Your answer was not used. 'genie ls' shows what it needs now.`;
  return new GenieError('stale_prompt', message, { cause: end });
}

/** Whether an answer is known not to have arrived, because its dialog had gone. */
export function cameTooLate(error: unknown): boolean {
  if (!(error instanceof GenieError) || error instanceof ProcessEnded) return false;
  return error.code === 'stale_prompt' || error.code === 'already_resolved';
}

/** The agent's process ended while a dialog was being answered, so it is unknown whether the answer arrived. */
export class ProcessEnded extends GenieError {
  constructor({ name }: Agent) {
    super(
      'stale_prompt',
      `The process of ${name} has ended, and its prompt with it. 'genie ls' shows what it needs now.`,
    );
  }
}

/** The open dialog, if it is the wanted one. `mayStillOpen` gives it time to appear. */
export async function awaitDialog(
  watch: DialogWatch,
  agent: Agent,
  isWanted: (dialog: Dialog) => boolean,
  mayStillOpen: boolean,
): Promise<Dialog | null> {
  if (agent.pane === null) return null;
  const shows = ({ dialog }: Observation): boolean => dialog !== null && isWanted(dialog);
  return (await observeUntil(watch, agent, shows, mayStillOpen ? DIALOG_DEADLINE_MS : 0))?.dialog ?? null;
}

/** That dialog, if it is open. One that lacks options first gets time to be drawn anew, as after a resize. */
export async function awaitRedraw(watch: DialogWatch, agent: Agent, known: Dialog): Promise<Dialog | null> {
  if (agent.pane === null) return null;
  const isSettled = ({ dialog }: Observation): boolean =>
    dialog === null || !isSameDialog(dialog, known) || dialog.options.length >= known.options.length;
  const seen = await observeUntil(watch, agent, isSettled, REDRAW_MS);
  if (seen) return isSameDialog(seen.dialog, known) ? seen.dialog : null;
  return awaitDialog(watch, agent, (dialog) => isSameDialog(dialog, known), false);
}

export async function awaitClosing(watch: DialogWatch, agent: Agent, dialog: Dialog): Promise<void> {
  await observeUntil(watch, agent, (seen) => !isSameDialog(seen.dialog, dialog), DIALOG_DEADLINE_MS);
}

/** Reports a failure of `work` as `ProcessEnded` if the process has died, since a dead pane still shows its last dialog. */
export async function whileAlive<Result>(
  driver: Pick<Driver, 'processes'>,
  agent: Agent,
  work: Promise<Result>,
): Promise<Result> {
  try {
    return await work;
  } catch (error) {
    const isAlive = (await driver.processes()).some(
      (process) => isProcessOf(agent, process) && !process.exit,
    );
    throw isAlive ? error : new ProcessEnded(agent);
  }
}

function observeUntil(
  { driver, clock }: DialogWatch,
  agent: Agent,
  isReached: (seen: Observation) => boolean,
  deadlineMs: number,
): Promise<Observation | null> {
  return whileAlive(
    driver,
    agent,
    pollUntil(clock, () => driver.observe(agent), isReached, deadlineMs),
  );
}
