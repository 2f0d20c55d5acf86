import type { Look, Tracker } from './tracker';
import { tagOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import { providers } from '../../providers/providers';
import type { AwakeClock } from '../../support/clock';
import { squash } from '../../support/squash';
import type { Tmux } from '../../tmux/tmux';

const PASTE_DEADLINE_MS = 4000;
/** Both agents fold a long paste into a label such as `[Pasted text #1 +40 lines]`. */
const FOLDED_PASTE = /^\[Pasted[^\]]*\]$/;
/** A box that has scrolled shows only the end of its text; less than this proves nothing. */
const MIN_VISIBLE_END = 40;
/** Codex ends the first row of such a box with an arrow. The text may have one there too. */
const SCROLL_MARK = /(?<=^.*)↑ *\n/;

/**
 * Whether the input box holds `text` and nothing that a person has added. A folded paste could be anyone's,
 * so it counts only if nobody has typed in the `ageMs` since genie pasted.
 */
function boxHolds({ seen, screen }: Look, text: string, ageMs: number): boolean {
  const [draft, whole] = [seen.draft ?? '', squash(text)];
  if (FOLDED_PASTE.test(squash(draft))) return screen.viewerIdleMs === null || screen.viewerIdleMs >= ageMs;
  return [draft, draft.replace(SCROLL_MARK, '')]
    .map(squash)
    .some((shown) => shown === whole || (shown.length >= MIN_VISIBLE_END && whole.endsWith(shown)));
}

/**
 * Types in two steps. A dialog can open between a look and a paste, where an Enter would answer it;
 * so Enter is pressed only once the text shows in the input box. Callers hold the agent's lock.
 */
export class Typist {
  private readonly pastedAt = new WeakMap<Agent, number>();
  /** What was pasted and has not had its Enter. */
  private readonly unsubmitted = new WeakMap<Agent, string>();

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
    this.unsubmitted.set(agent, text);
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
    const ageMs = this.clock.now() - (this.pastedAt.get(agent) ?? -Infinity);
    if (providers[agent.provider].converses) return boxHolds(look, text, ageMs);
    // A shell's input can't be told from its prompt on the screen, so go by what was pasted and
    // by whether anyone has typed since.
    return this.unsubmitted.get(agent) === text && (look.screen.viewerIdleMs ?? Infinity) >= ageMs;
  }

  submit(agent: Agent): Promise<void> {
    this.unsubmitted.delete(agent);
    return this.tmux.press(tagOf(agent), 'Enter');
  }
}
