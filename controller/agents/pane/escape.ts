import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { AwakeClock } from '../../support/clock';
import type { Tmux } from '../../tmux/tmux';
import type { Keys } from './keys';
import type { Look, Screens } from './screens';
import { tagOf } from './tags';
import { PANE_TIMINGS } from './timings';

/** The cursor's column behind the prompt's mark, its space and one more. */
const BEHIND_FILLER = 3;

function holdsFiller({ seen, screen }: Look): boolean {
  return seen.draft?.trim() === '' && screen.cursorX === BEHIND_FILLER && seen.state !== 'waiting';
}

/**
 * Presses the key that interrupts. Claude Code then takes a prompt that has no reply out of the conversation and puts
 * it back into the input box, but only into an empty one. So a space, the filler, keeps the prompt where it is.
 */
export class Escape {
  private readonly pressedAt = new WeakMap<Agent, number>();
  private readonly filled = new WeakSet<Agent>();

  constructor(private readonly deps: { screens: Screens; tmux: Tmux; keys: Keys; clock: AwakeClock }) {}

  /** Does nothing soon after the last press, unless another turn has begun since. */
  async press(agent: Agent, keepsPrompt: boolean): Promise<void> {
    const { screens, tmux, keys, clock } = this.deps;
    const now = clock.now();
    if (now - (this.pressedAt.get(agent) ?? -Infinity) < PANE_TIMINGS.escapeGapMs) return;
    this.pressedAt.set(agent, now);
    const { inputBox, isInserting } = (await screens.look(agent)).seen;
    if (keepsPrompt && inputBox === 'empty' && providerOf(agent.provider).fateOfPrompt) {
      this.filled.add(agent);
      await tmux.paste(tagOf(agent), ' ', { submit: false });
      const isFilled = ({ seen }: Look): boolean => seen.inputBox !== 'empty';
      await screens.lookUntil(agent, isFilled, PANE_TIMINGS.fillerMs);
    }
    // This only leaves vim's insert mode, so the caller's next try interrupts.
    if (isInserting) await tmux.press(tagOf(agent), 'Escape');
    else await keys.press(agent, 'interrupt');
  }

  noteNewTurn(agent: Agent): void {
    this.pressedAt.delete(agent);
  }

  /** Call it once the turn has ended. The row tells a new controller that there may be a filler. */
  async removeFiller(agent: Agent): Promise<void> {
    const { screens, tmux } = this.deps;
    const mayBeFilled = this.filled.has(agent) || agent.progress.interrupted;
    if (!mayBeFilled || !providerOf(agent.provider).fateOfPrompt) return;
    const isSettled = (look: Look): boolean => look.seen.state !== 'busy' || !holdsFiller(look);
    const look = await screens.lookUntil(agent, isSettled, PANE_TIMINGS.fillerMs);
    this.filled.delete(agent);
    if (!holdsFiller(look ?? (await screens.look(agent)))) return;
    await tmux.press(tagOf(agent), 'BSpace');
    await screens.lookUntil(agent, (next) => !holdsFiller(next), PANE_TIMINGS.keyEffectMs);
  }
}
