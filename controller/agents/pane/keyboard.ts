import { setTimeout as pause } from 'node:timers/promises';
import { GenieError } from '../../../protocol/errors';
import { visible } from '../../../protocol/text';
import type { Look, Tracker } from './tracker';
import { tagOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import type { Dialog, KeyStep } from '../../domain/provider-signals';
import { squash } from '../../support/squash';
import type { Tmux } from '../../tmux/tmux';

/** A dialog drops keys in its first moments, so that a person who is typing does not answer it. */
const OPENING_MS = 300;
const OPENING_DEADLINE_MS = 5000;
const EFFECT_DEADLINE_MS = 1500;
const CLOSING_DEADLINE_MS = 5000;
const MAX_CURSOR_MOVES = 15;

export function isSameDialog(one: Dialog | null, other: Dialog): boolean {
  return one !== null && squash(one.text) === squash(other.text);
}

export function stalePrompt(agent: Agent): GenieError {
  return new GenieError(
    'stale_prompt',
    `That prompt of ${agent.name} is no longer open, so nothing was answered. 'genie ls' shows what it needs now.`,
  );
}

/** The agent's process ended while a dialog was being answered, so it is unknown whether the last key arrived. */
export class ProcessEnded extends GenieError {
  constructor({ name }: Agent) {
    super(
      'stale_prompt',
      `The process of ${name} has ended, and its prompt with it. 'genie ls' shows what it needs now.`,
    );
  }
}

/** Works a dialog with keys, looking before each one that it is still open. Callers hold the agent's lock. */
export class Keyboard {
  constructor(
    private readonly tracker: Tracker,
    private readonly tmux: Tmux,
  ) {}

  /** The dialog on the screen, if it is the wanted one; `mayStillOpen` gives it time to appear. */
  async awaitDialog(
    agent: Agent,
    isWanted: (dialog: Dialog) => boolean,
    mayStillOpen: boolean,
  ): Promise<Dialog | null> {
    if (agent.pane === null) return null;
    const shows = ({ seen }: Look): boolean => seen.dialog !== null && isWanted(seen.dialog);
    const look = await this.whileAlive(
      agent,
      this.tracker.lookUntil(agent, shows, mayStillOpen ? OPENING_DEADLINE_MS : 0),
    );
    return look?.seen.dialog ?? null;
  }

  async awaitClosing(agent: Agent, dialog: Dialog): Promise<boolean> {
    const isGone = ({ seen }: Look): boolean => !isSameDialog(seen.dialog, dialog);
    return (
      (await this.whileAlive(agent, this.tracker.lookUntil(agent, isGone, CLOSING_DEADLINE_MS))) !== null
    );
  }

  /** Waits until the dialog takes keys. Throws if it has closed by then. */
  async awaitListening(agent: Agent, dialog: Dialog): Promise<Look> {
    await pause(OPENING_MS);
    const look = await this.tracker.look(agent);
    if (!isSameDialog(look.seen.dialog, dialog)) throw stalePrompt(agent);
    return look;
  }

  /** Takes the steps, and returns once they have closed the dialog. */
  perform(agent: Agent, dialog: Dialog, steps: KeyStep[]): Promise<void> {
    return this.whileAlive(agent, this.takeSteps(agent, dialog, steps));
  }

  /**
   * Reports a failure of `work` as `ProcessEnded` if the process has died, since a dead pane
   * still shows its last dialog.
   */
  private async whileAlive<Result>(agent: Agent, work: Promise<Result>): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      const isAlive = (await this.tmux.panes()).some(({ tag, dead }) => tag === tagOf(agent) && !dead);
      throw isAlive ? error : new ProcessEnded(agent);
    }
  }

  private async takeSteps(agent: Agent, dialog: Dialog, steps: KeyStep[]): Promise<void> {
    let look = await this.awaitListening(agent, dialog);
    if (look.seen.inputBox === 'draft') {
      const remedy = `Send or clear it first: 'genie attach ${agent.name}'.`;
      throw new GenieError(
        'invalid_state',
        `Keys would go into a draft in ${agent.name}'s input box. ${remedy}`,
      );
    }
    if (look.seen.unfoldKey) {
      await this.tmux.press(tagOf(agent), look.seen.unfoldKey);
      // A half-drawn screen shows neither the folded dialog nor the open one.
      const isOpen = ({ seen }: Look): boolean => !seen.unfoldKey && isSameDialog(seen.dialog, dialog);
      look =
        (await this.tracker.lookUntil(agent, isOpen, CLOSING_DEADLINE_MS)) ??
        (await this.tracker.look(agent));
      if (!isSameDialog(look.seen.dialog, dialog)) throw stalePrompt(agent);
    }
    for (const step of steps) {
      if (!look.seen.dialog) throw stalePrompt(agent);
      look =
        'select' in step ? await this.select(agent, look, step.select) : await this.send(agent, look, step);
    }
    if (!(await this.awaitClosing(agent, dialog))) throw unanswered(agent);
  }

  /** Arrows rather than digits: every menu takes them, and the screen shows where they led. */
  private async select(agent: Agent, start: Look, index: number): Promise<Look> {
    let look = start;
    for (let moves = 0; look.seen.selected !== index; moves++) {
      const { dialog, selected } = look.seen;
      if (!dialog || !isSameDialog(start.seen.dialog, dialog)) throw stalePrompt(agent);
      if (selected === undefined || moves === MAX_CURSOR_MOVES) throw unanswered(agent);
      await this.tmux.press(tagOf(agent), index > selected ? 'Down' : 'Up');
      const moved = await this.tracker.lookUntil(
        agent,
        ({ seen }) => seen.dialog !== null && seen.selected !== selected,
        CLOSING_DEADLINE_MS,
      );
      if (!moved) throw (await this.tracker.look(agent)).seen.dialog ? unanswered(agent) : stalePrompt(agent);
      look = moved;
    }
    if (!look.seen.dialog || !isSameDialog(start.seen.dialog, look.seen.dialog)) throw stalePrompt(agent);
    return look;
  }

  private async send(agent: Agent, before: Look, step: Exclude<KeyStep, { select: number }>): Promise<Look> {
    if ('key' in step) await this.tmux.press(tagOf(agent), step.key);
    else await this.tmux.paste(tagOf(agent), visible(step.paste), { submit: false });
    const contentOf = ({ seen, screen }: Look): string =>
      JSON.stringify([seen, screen.cursorX, screen.cursorY]);
    const after = await this.tracker.lookUntil(
      agent,
      (look) => contentOf(look) !== contentOf(before),
      EFFECT_DEADLINE_MS,
    );
    return after ?? this.tracker.look(agent);
  }
}

function unanswered(agent: Agent): GenieError {
  return new GenieError(
    'invalid_state',
    `The dialog of ${agent.name} did not take the answer. See it with 'genie attach ${agent.name}'.`,
  );
}
