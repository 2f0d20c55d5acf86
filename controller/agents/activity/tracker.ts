import type { ProviderName } from '../../../protocol/agents';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { TurnChange } from '../../../protocol/events';
import type { AgentEvent } from '../../domain/provider-signals';
import type { Agent, Choices } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { feed } from '../../support/machine';
import { Timers } from '../../support/timers';
import type { Driver, Report } from '../driver/driver';
import {
  ACTIVITY_TIMINGS,
  newWatch,
  stepActivity,
  type ActivityEffect,
  type ActivityEvent,
  type ActivityState,
  type TurnEnd,
  type Watch,
} from './activity';
import { subjectOfDialog, type OpenRequests } from './subject';

export interface TrackerDependencies {
  registry: AgentRegistry;
  driver: Pick<Driver, 'subscribe' | 'observe' | 'setUp' | 'unpause'>;
  /** A function, because what holds the requests is made after the tracker. */
  requests: () => OpenRequests;
  /** The provider to which an agent at a usage limit could be forked. */
  forkOfferFor: (agent: Agent) => ProviderName | undefined;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Runs the activity machine of each agent. */
export class Tracker {
  private readonly watches = new WeakMap<Agent, { launch: number; watch: Watch }>();
  private readonly looks: Timers<string>;

  constructor(private readonly deps: TrackerDependencies) {
    this.looks = new Timers(deps.clock);
  }

  async start(): Promise<void> {
    const { driver, registry, bus } = this.deps;
    driver.subscribe((event) => {
      const agent = event.type === 'stirred' ? registry.get(event.agentId) : undefined;
      if (agent) void this.refresh(agent);
    });
    bus.subscribe((event) => {
      const agent = event.type === 'agent' ? registry.get(event.agent.id) : undefined;
      if (agent?.pane === null) this.watches.delete(agent);
      else if (agent && this.watches.get(agent)?.launch !== agent.launch) void this.refresh(agent);
    });
    await Promise.all(registry.running().map((agent) => this.refresh(agent)));
  }

  close(): void {
    this.looks.close();
  }

  /** Observes the agent and acts on what is seen. Never rejects. */
  async refresh(agent: Agent): Promise<void> {
    const { registry, driver, requests, log } = this.deps;
    try {
      await registry.exclusive(agent, async (locked) => {
        if (agent.status !== 'running' || agent.pane === null || this.looks.isClosed) return;
        const seen = await driver.observe(agent);
        const subject = seen.dialog ? await subjectOfDialog(agent, seen.dialog, requests()) : undefined;
        await this.feed(locked, { type: 'observed', seen: { ...seen, subject } });
      });
    } catch (error) {
      // A process that has gone is the supervisor's business.
      if (error instanceof GenieError && error.code === 'not_found') return;
      log.error(`Could not look at ${agent.name}`, messageOf(error));
      this.lookAgain(agent, ACTIVITY_TIMINGS.retryMs);
    }
  }

  async onReport(
    agent: LockedAgent,
    { events, replayed, action }: Pick<Report, 'events' | 'replayed' | 'action'>,
  ): Promise<void> {
    const { ending } = this.stateOf(agent).watch;
    if (ending && action?.type === 'model-asked') await this.feed(agent, { type: 'went-on' });
    // Stored by itself, so that whoever waits for that turn sees it end.
    if (ending && events.some((event) => startsAnotherTurn(event, ending.end)))
      await this.feed(agent, { type: 'reported', events: [ending.end], replayed });

    const end = events.find((event) => event.type === 'turn-ended');
    if (!end) return this.feed(agent, { type: 'reported', events, replayed });
    const seen = await this.deps.driver.observe(agent).catch(() => null);
    const others = events.filter((event) => event !== end);
    const mayBeUndone = providerOf(agent.provider).converses && !end.interrupted && !end.background;
    if (mayBeUndone && seen?.state === 'busy') {
      await this.feed(agent, { type: 'reported', events: others, replayed }, { crashes: 0 });
      return this.feed(agent, { type: 'ending', end });
    }
    // Not every provider reports background work, and `done` must not show even for a moment.
    const told = seen?.background && !replayed ? { ...end, background: true } : end;
    await this.feed(agent, { type: 'reported', events: [...others, told], replayed }, { crashes: 0 });
  }

  note(
    agent: LockedAgent,
    type: 'dialog-expected' | 'dialog-answered' | 'command-started' | 'conversation-dropped' | 'interrupting',
  ): Promise<void> {
    return this.feed(agent, { type });
  }

  /** `changes` are stored in the same write. */
  noteChoice(agent: LockedAgent, choices: Choices, changes: Partial<Agent>): Promise<void> {
    return this.feed(agent, { type: 'chosen', choices }, changes);
  }

  /** The agent's process is over. `changes` are stored in the same write, so that nobody sees half of it. */
  async noteExit(agent: LockedAgent, changes: Partial<Agent>): Promise<void> {
    const seen = await this.deps.driver.observe(agent).catch(() => null);
    await this.feed(agent, { type: 'exited', mode: seen?.mode }, { ...changes, pane: null, pid: null });
  }

  private feed(agent: LockedAgent, event: ActivityEvent, changes: Partial<Agent> = {}): Promise<void> {
    const { registry, clock } = this.deps;
    const store = async ({ progress, conversation, watch }: ActivityState): Promise<void> => {
      this.watches.set(agent, { launch: agent.launch, watch });
      const isNewLimit = progress.failure?.reason === 'limit' && progress.failure !== agent.progress.failure;
      const offer = isNewLimit && { options: { ...agent.options, forkOffer: this.deps.forkOfferFor(agent) } };
      await registry.update(agent, { ...offer, ...changes, ...conversation, progress });
    };
    const perform = (effect: ActivityEffect): Promise<ActivityEvent | undefined> =>
      this.perform(agent, effect);
    return feed({ state: () => this.stateOf(agent), step: stepActivity, store, perform }, event, clock);
  }

  private stateOf(agent: Agent): ActivityState {
    const { progress, session, transcript, model, launch } = agent;
    const known = this.watches.get(agent);
    const watch = known?.launch === launch ? known.watch : newWatch(this.deps.clock.now());
    return { progress, conversation: { session, transcript, model }, watch };
  }

  private async perform(agent: LockedAgent, effect: ActivityEffect): Promise<ActivityEvent | undefined> {
    switch (effect.type) {
      case 'find-failure': {
        const failure = await providerOf(agent.provider).silentFailure?.(agent);
        return { type: 'rested', seen: effect.seen, failure: failure ?? null };
      }
      case 'look-again':
        this.lookAgain(agent, effect.inMs);
        break;
      case 'set-up':
        await this.deps.driver.setUp?.(agent);
        break;
      case 'unpause':
        this.deps.driver.unpause?.(agent);
        break;
      case 'turn-started':
        this.announce(agent, { agentId: agent.id, state: 'started' });
        break;
      case 'turn-ended':
        this.announce(agent, { agentId: agent.id, state: 'ended', outcome: effect.outcome });
    }
    return undefined;
  }

  private announce({ workspace }: Agent, turn: TurnChange): void {
    this.deps.bus.publish({ type: 'turn', workspace, turn });
  }

  private lookAgain(agent: Agent, delayMs: number): void {
    this.looks.set(agent.id, delayMs, () => void this.refresh(agent));
  }
}

/** A prompt that arrives during a turn joins it, and carries its id. */
function startsAnotherTurn(event: AgentEvent, end: TurnEnd): boolean {
  return event.type === 'prompt' && (event.turn === undefined || event.turn !== end.turn);
}
