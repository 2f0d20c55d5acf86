import type { Look, Tracker } from '../agents/tracker';
import { tagOf } from '../agents/view';
import type { Agent } from '../entities/agent';
import { providers } from '../providers/providers';
import type { Observation } from '../providers/signals';
import { squash } from '../support/squash';
import type { Tmux } from '../tmux/tmux';

const PASTE_DEADLINE_MS = 5000;
/** Both agents fold a long paste into a label such as `[Pasted text #1 +40 lines]`. */
const FOLDED_PASTE = /^\[Pasted[^\]]*\]$/;
/** A box that has scrolled shows only the end of its text; less than this proves nothing. */
const MIN_VISIBLE_END = 40;

/** Whether the input box holds `text` and nothing that a person has added. */
export function boxHolds({ draft }: Pick<Observation, 'draft'>, text: string): boolean {
  const [shown, whole] = [squash(draft ?? ''), squash(text)];
  return (
    shown === whole || FOLDED_PASTE.test(shown) || (shown.length >= MIN_VISIBLE_END && whole.endsWith(shown))
  );
}

/**
 * Types in two steps. A dialog can open between a look and a paste, where an Enter would answer it;
 * so Enter is pressed only once the text shows in the input box. Callers hold the agent's lock.
 */
export class Typist {
  constructor(
    private readonly tracker: Tracker,
    private readonly tmux: Tmux,
  ) {}

  /** Returns whether the text is in the box, ready to be submitted. */
  async paste(agent: Agent, text: string): Promise<boolean> {
    const provider = providers[agent.provider];
    await this.tmux.paste(tagOf(agent), provider.forPaste(text), { submit: false });
    if (!provider.converses) return true;
    const hasLanded = ({ seen }: Look): boolean => seen.inputBox === 'draft' || seen.state === 'waiting';
    const look = await this.tracker.lookUntil(agent, hasLanded, PASTE_DEADLINE_MS);
    // With no sign of it, the paste is still on its way in, and pasting again would double it.
    if (!look) return true;
    const isUndisturbed =
      look.screen.viewerIdleMs === null || boxHolds(look.seen, text) || look.screen.viewerIdleMs > 0;
    return look.seen.state !== 'waiting' && isUndisturbed;
  }

  submit(agent: Agent): Promise<void> {
    return this.tmux.press(tagOf(agent), 'Enter');
  }
}
