import type { Look, Tracker } from '../agents/tracker';
import { tagOf } from '../agents/view';
import type { Agent } from '../entities/agent';
import { providers } from '../providers/providers';
import type { AwakeClock } from '../support/clock';
import { squash } from '../support/squash';
import type { Tmux } from '../tmux/tmux';

const PASTE_DEADLINE_MS = 4000;
/** Both agents fold a long paste into a label such as `[Pasted text #1 +40 lines]`. */
const FOLDED_PASTE = /^\[Pasted[^\]]*\]$/;
/** A box that has scrolled shows only the end of its text; less than this proves nothing. */
const MIN_VISIBLE_END = 40;

/**
 * Whether the input box holds `text` and nothing that a person has added. A folded paste could be anyone's,
 * so it counts only if nobody has typed in the `ageMs` since genie pasted.
 */
function boxHolds({ seen, screen }: Look, text: string, ageMs: number): boolean {
  const [shown, whole] = [squash(seen.draft ?? ''), squash(text)];
  if (FOLDED_PASTE.test(shown)) return screen.viewerIdleMs === null || screen.viewerIdleMs >= ageMs;
  return shown === whole || (shown.length >= MIN_VISIBLE_END && whole.endsWith(shown));
}

/**
 * Types in two steps. A dialog can open between a look and a paste, where an Enter would answer it;
 * so Enter is pressed only once the text shows in the input box. Callers hold the agent's lock.
 */
export class Typist {
  private readonly pastedAt = new WeakMap<Agent, number>();

  constructor(
    private readonly tracker: Tracker,
    private readonly tmux: Tmux,
    private readonly clock: AwakeClock,
  ) {}

  /** `unseen`: there is no sign of it yet, so it may still be on its way in. */
  async paste(agent: Agent, text: string): Promise<'in-box' | 'disturbed' | 'unseen'> {
    const provider = providers[agent.provider];
    const start = this.clock.now();
    this.pastedAt.set(agent, start);
    await this.tmux.paste(tagOf(agent), provider.forPaste(text), { submit: false });
    if (!provider.converses) return 'in-box';
    const hasLanded = ({ seen }: Look): boolean => seen.inputBox === 'draft' || seen.state === 'waiting';
    const look = await this.tracker.lookUntil(agent, hasLanded, PASTE_DEADLINE_MS);
    if (!look) return 'unseen';
    const hasNobodyTyped = (look.screen.viewerIdleMs ?? Infinity) > this.clock.now() - start;
    return look.seen.state !== 'waiting' && (hasNobodyTyped || this.finds(agent, look, text))
      ? 'in-box'
      : 'disturbed';
  }

  /** Whether an earlier paste of `text` stands in the box, as it was. */
  finds(agent: Agent, look: Look, text: string): boolean {
    return boxHolds(look, text, this.clock.now() - (this.pastedAt.get(agent) ?? -Infinity));
  }

  submit(agent: Agent): Promise<void> {
    return this.tmux.press(tagOf(agent), 'Enter');
  }
}
