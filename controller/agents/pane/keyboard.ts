import { GenieError } from '../../../protocol/errors';
import { visible } from '../../../protocol/text';
import type { Dialog, DialogAnswer } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import { USUAL_KEYS } from '../../providers/keystrokes';
import { providerOf } from '../../providers/providers';
import type { KeyStep } from '../../providers/screen-reading';
import type { LockedAgent } from '../../state/agents/registry';
import type { AwakeClock } from '../../support/clock';
import type { Tmux } from '../../tmux/tmux';
import { DIALOG_DEADLINE_MS, isSameDialog, stalePrompt } from '../driver/dialogs';
import type { Keys } from './keys';
import type { Look, Screens } from './screens';
import { tagOf } from './tags';
import { PANE_TIMINGS } from './timings';

const MAX_CURSOR_MOVES = 15;
const KEY_NAME =
  /^((C|M|S)-\S+|Enter|Escape|Tab|BTab|Space|BSpace|Up|Down|Left|Right|Home|End|PageUp|PageDown|F\d+)$/;

/** Works a dialog with keys, looking before each one that it is still open. */
export class Keyboard {
  constructor(
    private readonly screens: Screens,
    private readonly tmux: Tmux,
    private readonly keys: Keys,
    private readonly clock: AwakeClock,
  ) {}

  /** Returns false, with no key pressed, if the dialog takes no such answer. */
  async answer(agent: LockedAgent, dialog: Dialog, answer: DialogAnswer): Promise<boolean> {
    const provider = providerOf(agent.provider);
    const steps: KeyStep[] | null | undefined =
      answer.type === 'dismiss' ? [{ action: 'cancel' }] : provider.answerSteps?.(dialog, answer);
    if (!steps) return false;
    const next = (await this.takeSteps(agent, dialog, steps)).seen.dialog;
    if (next && provider.isReviewPage?.(next))
      await this.takeSteps(agent, next, [{ select: 0 }, { action: 'accept' }]);
    return true;
  }

  async sendKeys(agent: LockedAgent, dialog: Dialog, keys: string): Promise<void> {
    await this.awaitListening(agent, dialog);
    const names = keys.trim().split(/\s+/);
    if (names.every((name) => KEY_NAME.test(name))) await this.tmux.press(tagOf(agent), ...names);
    else await this.tmux.type(tagOf(agent), keys);
  }

  /** Waits until the dialog takes keys. Throws if it has closed by then. */
  private async awaitListening(agent: Agent, dialog: Dialog): Promise<Look> {
    await this.clock.sleep(PANE_TIMINGS.dialogOpeningMs);
    const look = await this.screens.look(agent);
    if (!isSameDialog(look.seen.dialog, dialog)) throw stalePrompt(agent);
    return look;
  }

  /** Returns what the pane shows once the steps have closed the dialog. */
  private async takeSteps(agent: Agent, dialog: Dialog, steps: KeyStep[]): Promise<Look> {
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
        (await this.screens.lookUntil(agent, isOpen, DIALOG_DEADLINE_MS)) ?? (await this.screens.look(agent));
      if (!isSameDialog(look.seen.dialog, dialog)) throw stalePrompt(agent);
    }
    for (const step of steps) {
      if (!look.seen.dialog) throw stalePrompt(agent);
      look = 'select' in step ? await this.select(agent, look, step) : await this.send(agent, look, step);
    }
    const isGone = ({ seen }: Look): boolean => !isSameDialog(seen.dialog, dialog);
    if (!(await this.screens.lookUntil(agent, isGone, DIALOG_DEADLINE_MS))) throw unanswered(agent);
    return this.screens.look(agent);
  }

  /** Arrows rather than digits: every menu takes them, and the screen shows where they led. */
  private async select(
    agent: Agent,
    start: Look,
    { select: index, byArrows }: Extract<KeyStep, { select: number }>,
  ): Promise<Look> {
    let look = start;
    for (let moves = 0; look.seen.selected !== index; moves++) {
      const { dialog, selected } = look.seen;
      if (!dialog || !isSameDialog(start.seen.dialog, dialog)) throw stalePrompt(agent);
      if (selected === undefined || moves === MAX_CURSOR_MOVES) throw unanswered(agent);
      const move = index > selected ? 'next' : 'previous';
      await (byArrows ? this.tmux.press(tagOf(agent), USUAL_KEYS[move]) : this.keys.press(agent, move));
      const moved = await this.screens.lookUntil(
        agent,
        ({ seen }) => seen.dialog !== null && seen.selected !== selected,
        DIALOG_DEADLINE_MS,
      );
      if (!moved) throw (await this.screens.look(agent)).seen.dialog ? unanswered(agent) : stalePrompt(agent);
      look = moved;
    }
    if (!look.seen.dialog || !isSameDialog(start.seen.dialog, look.seen.dialog)) throw stalePrompt(agent);
    return look;
  }

  private async send(agent: Agent, before: Look, step: Exclude<KeyStep, { select: number }>): Promise<Look> {
    if ('action' in step) await this.keys.press(agent, step.action);
    else if ('key' in step) await this.tmux.press(tagOf(agent), step.key);
    else await this.tmux.paste(tagOf(agent), visible(step.paste), { submit: false });
    const contentOf = ({ seen, screen }: Look): string =>
      JSON.stringify([seen, screen.cursorX, screen.cursorY]);
    const after = await this.screens.lookUntil(
      agent,
      (look) => contentOf(look) !== contentOf(before),
      PANE_TIMINGS.keyEffectMs,
    );
    return after ?? this.screens.look(agent);
  }
}

function unanswered(agent: Agent): GenieError {
  return new GenieError(
    'invalid_state',
    `The dialog of ${agent.name} did not take the answer. See it with 'genie attach ${agent.name}'.`,
  );
}
