import { setTimeout as pause } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { providers } from '../../providers/providers';
import type { Observation, HookEvent } from '../../domain/provider-signals';
import type { SettingsReader } from '../../config/settings/reader';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import type { Tmux } from '../../tmux/tmux';
import type { Screen } from '../../tmux/types';
import type { LaunchFiles } from '../../state/agents/launch-files';
import {
  afterGlance,
  afterLastingLook,
  afterNewConversation,
  afterSignal,
} from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import { agentIdIn, tagOf } from '../../state/agents/view';

/** Between looks while something is about to happen: start-up, or a dialog that a hook announced. */
const EAGER_LOOK_MS = 40;
const DIALOG_EXPECTED_MS = 3000;
/** What the screen shows overrules the hooks once it has lasted this long, and no hook has fired for `HOOK_LEAD_MS`. */
const LASTING_MS = 400;
const HOOK_LEAD_MS = 1200;
/** A dialog drops a key that comes the instant it opens. */
const SETUP_KEY_PAUSE_MS = 300;
const MAX_SETUP_KEYS = 20;
/** After this, a start-up that shows something is taken to be waiting for a person. */
const BOOT_OVERDUE_MS = 30_000;
const RETRY_MS = 2000;

/** What is remembered about one launch between looks. Times are the awake clock's. */
interface Watch {
  tag: string;
  bootingSince: number;
  hookAt: number;
  dialogExpectedUntil: number;
  doubt: { state: Observation['state']; since: number } | null;
  setup: { text: string; since: number; keys: number };
  cancelLook?: Cancel;
}

export interface Look {
  screen: Screen;
  seen: Observation;
}

export interface TrackerDependencies {
  registry: AgentRegistry;
  files: LaunchFiles;
  tmux: Tmux;
  settings: SettingsReader;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Keeps each running agent's progress true: hooks lead, and looks at its pane correct them. */
export class Tracker {
  private readonly watches = new Map<string, Watch>();
  private isClosed = false;

  constructor(private readonly deps: TrackerDependencies) {}

  async start(): Promise<void> {
    const { tmux, registry } = this.deps;
    tmux.subscribe((event) => {
      const agent = event.type === 'output' ? registry.get(agentIdIn(event.tag)) : undefined;
      if (agent) void this.refresh(agent);
    });
    this.deps.bus.subscribe((event) => {
      const agent = event.type === 'agent' ? registry.get(event.agent.id) : undefined;
      if (agent?.pane && this.watches.get(agent.id)?.tag !== tagOf(agent)) void this.refresh(agent);
      if (event.type === 'agent' && event.agent.pane === null) this.forget(event.agent.id);
    });
    await Promise.all(registry.running().map((agent) => this.refresh(agent)));
  }

  close(): void {
    this.isClosed = true;
    for (const watch of this.watches.values()) watch.cancelLook?.();
  }

  /** Looks at the agent's pane and acts on what it shows. Never rejects. */
  async refresh(agent: Agent): Promise<void> {
    const { registry, log } = this.deps;
    try {
      await registry.exclusive(agent, async () => {
        if (agent.status === 'running' && agent.pane && !this.isClosed) await this.applyLook(agent);
      });
    } catch (error) {
      // A pane that has gone is the supervisor's business.
      if (error instanceof GenieError && error.code === 'not_found') return;
      log.error(`Could not look at ${agent.name}`, messageOf(error));
      this.lookAgain(agent, RETRY_MS);
    }
  }

  /** What the pane shows at this moment. Changes nothing. */
  async look(agent: Agent): Promise<Look> {
    const { tmux, files, settings } = this.deps;
    const screen = await tmux.screen(tagOf(agent));
    const trusted = !agent.progress.booted && settings.trust(agent.workspace).state === 'trusted';
    const seen = providers[agent.provider].observe({
      agent,
      env: files.environmentOf(agent),
      screen,
      trusted,
    });
    return { screen, seen };
  }

  /** Looks until the pane shows what is wanted; null once the time is up. */
  async lookUntil(
    agent: Agent,
    isReached: (look: Look) => boolean,
    deadlineMs: number,
  ): Promise<Look | null> {
    const { clock } = this.deps;
    for (const start = clock.now(); ;) {
      const look = await this.look(agent);
      const waitedMs = clock.now() - start;
      if (isReached(look)) return look;
      if (waitedMs >= deadlineMs) return null;
      await pause(Math.min(1 + waitedMs / 10, EAGER_LOOK_MS));
    }
  }

  /** A hook has announced a dialog: it is looked for eagerly, and believed at once. */
  expectDialog(agent: Agent): void {
    this.watchOf(agent).dialogExpectedUntil = this.deps.clock.now() + DIALOG_EXPECTED_MS;
    this.lookAgain(agent, EAGER_LOOK_MS);
  }

  /** Callers hold the agent's lock. */
  async applySignals(agent: Agent, signals: HookEvent[], replayed: boolean): Promise<void> {
    const { registry, clock } = this.deps;
    const watch = this.watchOf(agent);
    const changes: Partial<Agent> = {};
    let progress = agent.progress;
    for (const signal of signals) {
      if (signal.type === 'conversation') {
        if (agent.session !== null && agent.session !== signal.session)
          progress = afterNewConversation(progress);
        changes.session = signal.session;
        changes.transcript = signal.transcript ?? agent.transcript;
        changes.model = signal.model ?? agent.model;
      }
      if (signal.type === 'dialog-expected') this.expectDialog(agent);
      if (signal.type === 'turn-ended') changes.crashes = 0;
      progress = afterSignal(progress, signal);
    }
    if (!replayed && signals.some((signal) => signal.type === 'turn-ended')) {
      // Not every provider's hook tells of background work, and `done` must not show even for a moment.
      const look = await this.look(agent).catch(() => null);
      if (look?.seen.background) progress = { ...progress, background: true };
    }
    await registry.update(agent, { ...changes, progress });
    if (replayed) return;
    watch.hookAt = clock.now();
    watch.doubt = null;
    this.lookAgain(agent, EAGER_LOOK_MS);
  }

  private async applyLook(agent: Agent): Promise<void> {
    const { registry, clock } = this.deps;
    const watch = this.watchOf(agent);
    const look = await this.look(agent);
    if (await this.finishSetup(agent, watch, look)) {
      this.lookAgain(agent, EAGER_LOOK_MS);
      return;
    }

    const now = clock.now();
    if (look.seen.state === 'waiting') watch.bootingSince = now;
    const seen =
      !agent.progress.booted && now - watch.bootingSince > BOOT_OVERDUE_MS ? asStuck(look) : look.seen;
    // A permission dialog also flashes up while a rule is allowing its call.
    const isUnannounced =
      seen.dialog?.reason === 'approval' && !agent.progress.dialog && now >= watch.dialogExpectedUntil;
    const glanced = isUnannounced ? agent.progress : afterGlance(agent.progress, seen);
    const corrected = afterLastingLook(agent.progress, seen);
    if (isDeepStrictEqual(glanced, corrected)) watch.doubt = null;
    else if (watch.doubt?.state !== seen.state) watch.doubt = { state: seen.state, since: now };

    const doubtLeftMs =
      watch.doubt && Math.max(watch.doubt.since + LASTING_MS, watch.hookAt + HOOK_LEAD_MS) - now;
    if (doubtLeftMs !== null && doubtLeftMs <= 0) {
      watch.doubt = null;
      await this.correct(agent, corrected, seen);
    } else {
      await registry.update(agent, { progress: glanced });
    }

    const { booted, dialog } = agent.progress;
    if (dialog) watch.dialogExpectedUntil = 0;
    if (!dialog && (!booted || now < watch.dialogExpectedUntil)) {
      // The longer a start-up takes, the busier the machine: look less often.
      this.lookAgain(
        agent,
        booted ? EAGER_LOOK_MS : Math.max(EAGER_LOOK_MS, (now - watch.bootingSince) / 20),
      );
    } else if (watch.doubt && doubtLeftMs !== null) {
      this.lookAgain(agent, doubtLeftMs);
    }
  }

  private async correct(agent: Agent, corrected: Agent['progress'], seen: Observation): Promise<void> {
    const endedSilently = agent.progress.turn === 'running' && corrected.turn === 'ended';
    const failure = endedSilently ? await providers[agent.provider].silentFailure(agent) : null;
    await this.deps.registry.update(agent, {
      progress: failure ? afterSignal(corrected, { type: 'turn-failed', failure }) : corrected,
      ...(seen.conversationReplaced ? { session: null, transcript: null } : {}),
    });
  }

  /**
   * Presses the provider's next start-up key once the screen has held still. Returns whether
   * such a key is still being dealt with.
   */
  private async finishSetup(agent: Agent, { setup }: Watch, { screen, seen }: Look): Promise<boolean> {
    if (seen.setupKey === undefined || setup.keys >= MAX_SETUP_KEYS) return false;
    const { clock, tmux } = this.deps;
    const text = `${seen.setupKey} ${seen.dialog ? screen.text : ''}`;
    if (setup.text !== text) {
      Object.assign(setup, { text, since: clock.now() });
    } else if (clock.now() - setup.since >= SETUP_KEY_PAUSE_MS) {
      await tmux.press(tagOf(agent), seen.setupKey);
      // Should the screen not change, the key is pressed again only after a much longer pause.
      Object.assign(setup, { since: clock.now() + RETRY_MS, keys: setup.keys + 1 });
    }
    return true;
  }

  private lookAgain(agent: Agent, delayMs: number): void {
    const watch = this.watchOf(agent);
    watch.cancelLook?.();
    if (!this.isClosed) watch.cancelLook = this.deps.clock.after(delayMs, () => void this.refresh(agent));
  }

  private forget(agentId: string): void {
    this.watches.get(agentId)?.cancelLook?.();
    this.watches.delete(agentId);
  }

  private watchOf(agent: Agent): Watch {
    const known = this.watches.get(agent.id);
    if (known?.tag === tagOf(agent)) return known;
    known?.cancelLook?.();
    const watch: Watch = {
      tag: tagOf(agent),
      bootingSince: this.deps.clock.now(),
      hookAt: -Infinity,
      dialogExpectedUntil: 0,
      doubt: null,
      setup: { text: '', since: 0, keys: 0 },
    };
    this.watches.set(agent.id, watch);
    return watch;
  }
}

/** A start-up screen that no provider code knows, such as a login page, still reaches the user. */
function asStuck({ screen, seen }: Look): Observation {
  const text = screen.text.trim().split('\n').slice(-12).join('\n').trim();
  if (text === '' || (seen.state !== 'booting' && seen.state !== 'unknown')) return seen;
  return { ...seen, state: 'waiting', dialog: { reason: 'dialog', text, options: [] } };
}
