import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Agent } from '../../entities/agent';
import type { SideChannel } from '../../providers/provider';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { isAtRest } from '../../state/agents/progress';
import type { LockedAgent } from '../../state/agents/registry';
import type { AwakeClock } from '../../support/clock';
import { squash } from '../../support/squash';
import type { Tmux } from '../../tmux/tmux';
import type { BoxContent, PasteOutcome, Prompt, Route } from '../driver/driver';
import type { Keys } from './keys';
import { chooseRoute } from './route';
import type { Look, Screens } from './screens';
import { tagOf } from './tags';
import { PANE_TIMINGS } from './timings';

/** Both agents fold a long paste into a label such as `[Pasted text #1 +40 lines]`. */
const FOLDED_PASTE = /^\[Pasted[^\]]*\]$/;
/** A box that has scrolled shows only the end of its text; less than this proves nothing. */
const MIN_VISIBLE_END = 40;
/** Codex ends the first row of such a box with an arrow. The text may have one there too. */
const SCROLL_MARK = /(?<=^.*)↑ *\n/;
/** Both agents turn a pasted image's path into such a label. */
const IMAGE_LABELS = /(?:\[Image#\d+\])+$/;

/** How many images stand at the end of the input box. */
function imagesIn({ seen }: Look): number {
  return (IMAGE_LABELS.exec(squash(seen.draft ?? ''))?.[0] ?? '').split('[').length - 1;
}

/**
 * Whether the input box holds `text` and nothing that a person has added. A folded paste could be anyone's,
 * so it counts only if nobody has typed in the `ageMs` since genie pasted.
 */
function boxHolds({ seen, screen }: Look, text: string, ageMs: number): boolean {
  const bare = (some: string): string => squash(some).replace(IMAGE_LABELS, '');
  const [draft, whole] = [seen.draft ?? '', bare(text)];
  if (FOLDED_PASTE.test(bare(draft))) return screen.viewerIdleMs === null || screen.viewerIdleMs >= ageMs;
  return [draft, draft.replace(SCROLL_MARK, '')]
    .map(bare)
    .some((shown) => shown === whole || (shown.length >= MIN_VISIBLE_END && whole.endsWith(shown)));
}

/**
 * Gets a prompt into a pane. It types in two steps, because a dialog can open between a look and a paste, where an
 * Enter would answer it. So Enter is pressed only once the text shows in the input box.
 */
export class Typist {
  private readonly pastedAt = new WeakMap<Agent, number>();
  /** What was pasted and has not had its Enter. */
  private readonly unsubmitted = new WeakMap<Agent, string>();
  private readonly toolWaits = new WeakMap<Agent, { launch: number; since: number }>();

  constructor(
    private readonly deps: {
      screens: Screens;
      tmux: Tmux;
      keys: Keys;
      files: LaunchFiles;
      clock: AwakeClock;
    },
  ) {}

  async route(agent: LockedAgent, { text, images, kind, wasPasted }: Prompt): Promise<Route> {
    const provider = providerOf(agent.provider);
    const look = await this.deps.screens.look(agent);
    const { screen, seen } = look;
    // Text that may stand in the box must not also go in another way.
    const mayBeInBox = wasPasted && seen.inputBox !== 'empty';
    const isInBox = mayBeInBox && this.finds(agent, look, text);
    // A side channel takes no images.
    const sideChannel =
      kind === 'command' || mayBeInBox || images.length > 0 ? null : this.sideChannelOf(agent);
    const isRefused = sideChannel?.hasRefused(text) ?? false;
    const atRest = isAtRest(agent.progress);
    const way = chooseRoute({
      booted: agent.progress.booted,
      atRest,
      seen: isInBox ? { ...seen, inputBox: 'empty' } : seen,
      viewerIdleMs: screen.viewerIdleMs,
      hasSideChannel: Boolean(sideChannel),
      prefersKeys: kind !== 'peer' && (isRefused || !provider.isChangedByPaste?.(text)),
    });
    if (way.by === 'waiting')
      return { isOpen: false, waitsFor: way.for, isBrief: atRest && seen.state === 'busy' };
    if (this.awaitsTools(agent)) return { isOpen: false, waitsFor: 'its tools to load', isBrief: true };
    if (way.by === 'side-channel' && sideChannel) {
      const send = (): Promise<void> => {
        sideChannel.forgetRefusal(text);
        return kind === 'user' && !isRefused ? sideChannel.sendAsUsers(text) : sideChannel.send(text);
      };
      return { isOpen: true, send };
    }
    const missing = images.slice(isInBox ? imagesIn(look) : 0);
    const paste = async (): Promise<PasteOutcome> => {
      if (images.length > 0 && provider.isChangedByPaste?.(text)) this.sideChannelOf(agent)?.keepTabs(text);
      const outcome = isInBox ? 'in-box' : await this.paste(agent, text);
      if (missing.length === 0) return outcome;
      // An unseen text must not get a later Enter without its images.
      return outcome === 'in-box' ? this.pasteImages(agent, text, missing) : 'disturbed';
    };
    return {
      isOpen: true,
      ...((!isInBox || missing.length > 0) && { paste }),
      send: () => this.submit(agent),
    };
  }

  async resubmit(agent: LockedAgent, text: string): Promise<boolean> {
    if (!(await this.standsUntouched(agent, text))) return false;
    await this.submit(agent);
    return true;
  }

  hasRefused(agent: Agent, text: string): boolean {
    return this.sideChannelOf(agent)?.hasRefused(text) ?? false;
  }

  async findInBox(agent: LockedAgent, text: string): Promise<BoxContent> {
    const look = await this.deps.screens.look(agent);
    if (look.seen.inputBox === 'empty') return 'nothing';
    return this.finds(agent, look, text) ? 'prompt' : 'other';
  }

  async clearBox(agent: LockedAgent, text: string): Promise<boolean> {
    const { screens, tmux } = this.deps;
    if (!(await this.standsUntouched(agent, text))) return false;
    // No configuration can rebind this key.
    await tmux.press(tagOf(agent), 'C-c');
    const isEmpty = ({ seen }: Look): boolean => seen.inputBox === 'empty';
    return (await screens.lookUntil(agent, isEmpty, PANE_TIMINGS.keyEffectMs)) !== null;
  }

  private sideChannelOf(agent: Agent): SideChannel | null {
    const { files } = this.deps;
    return (
      providerOf(agent.provider).sideChannel?.(agent, files.environmentOf(agent), files.folderOf(agent)) ??
      null
    );
  }

  private async standsUntouched(agent: Agent, text: string): Promise<boolean> {
    const look = await this.deps.screens.look(agent);
    const isUntouched =
      look.seen.state === 'resting' && (look.screen.viewerIdleMs ?? Infinity) >= PANE_TIMINGS.untouchedMs;
    return isUntouched && this.finds(agent, look, text);
  }

  /** Not for ever, since an organization's policy can keep the tools out. */
  private awaitsTools(agent: Agent): boolean {
    const { files, clock } = this.deps;
    const { toolsPendingFile } = providerOf(agent.provider);
    if (!toolsPendingFile || !existsSync(path.join(files.folderOf(agent), toolsPendingFile))) return false;
    const known = this.toolWaits.get(agent);
    const wait = known?.launch === agent.launch ? known : { launch: agent.launch, since: clock.now() };
    this.toolWaits.set(agent, wait);
    return clock.now() - wait.since < PANE_TIMINGS.toolsLoadMs;
  }

  private async paste(agent: Agent, text: string): Promise<PasteOutcome> {
    const { screens, tmux, clock } = this.deps;
    const provider = providerOf(agent.provider);
    this.pastedAt.set(agent, clock.now());
    this.sideChannelOf(agent)?.forgetRefusal(text);
    await tmux.paste(tagOf(agent), provider.forPaste?.(text) ?? text, { submit: false });
    this.unsubmitted.set(agent, text);
    if (!provider.converses) return 'in-box';
    const hasLanded = ({ seen }: Look): boolean => seen.inputBox === 'draft' || seen.state === 'waiting';
    const look = await screens.lookUntil(agent, hasLanded, PANE_TIMINGS.pasteShowsMs);
    if (!look) return 'unseen';
    return look.seen.state !== 'waiting' &&
      (this.hasNobodyTyped(agent, look) || this.finds(agent, look, text))
      ? 'in-box'
      : 'disturbed';
  }

  /** One paste each, since a path within other text stays text. So does one that the agent can't read as an image. */
  private async pasteImages(agent: Agent, text: string, images: string[]): Promise<PasteOutcome> {
    const { screens, tmux } = this.deps;
    let look = await screens.look(agent);
    for (const image of images) {
      const before = look.seen.draft;
      await tmux.paste(tagOf(agent), `"${image}"`, { submit: false });
      const hasLanded = ({ seen }: Look): boolean => seen.draft !== before;
      const next = await screens.lookUntil(agent, hasLanded, PANE_TIMINGS.imageShowsMs);
      if (!next || next.seen.state === 'waiting') return 'disturbed';
      look = next;
    }
    return this.hasNobodyTyped(agent, look) || this.finds(agent, look, text) ? 'in-box' : 'disturbed';
  }

  private hasNobodyTyped(agent: Agent, { screen }: Look): boolean {
    return (
      (screen.viewerIdleMs ?? Infinity) > this.deps.clock.now() - (this.pastedAt.get(agent) ?? -Infinity)
    );
  }

  /** Whether an earlier paste of `text` stands in the box, as it was. */
  private finds(agent: Agent, look: Look, text: string): boolean {
    const ageMs = this.deps.clock.now() - (this.pastedAt.get(agent) ?? -Infinity);
    if (providerOf(agent.provider).converses) return boxHolds(look, text, ageMs);
    // A shell's input can't be told from its prompt on the screen, so go by what was pasted and
    // by whether anyone has typed since.
    return this.unsubmitted.get(agent) === text && (look.screen.viewerIdleMs ?? Infinity) >= ageMs;
  }

  private submit(agent: Agent): Promise<void> {
    this.unsubmitted.delete(agent);
    return this.deps.keys.press(agent, 'submit');
  }
}
