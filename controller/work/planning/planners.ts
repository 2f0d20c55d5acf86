import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import type { GenieEvent } from '../../../protocol/events';
import { USER } from '../../../protocol/messages';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { Planning } from '../../domain/planning';
import type { Agent } from '../../entities/agent';
import { spellVerbsFor } from '../../providers/providers';
import { watchAgentsAndMail } from '../../state/agents/changes';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { isUnoccupied } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Mailbox } from '../../state/messages/mailbox';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { DAY_MS } from '../../support/times';
import { keepLink, readDraft } from './draft';
import { afterTurn, needsTrial, NEW_ROUND } from './moves';
import { clearTrials, tryChecks, type TrialDependencies } from './trial';

/** A planner that has not run for this long is removed. Its wish and its transcript stay. */
const KEPT_MS = 7 * DAY_MS;

export interface PlannersDependencies extends TrialDependencies {
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
  files: LaunchFiles;
  mailbox: Mailbox;
  bus: EventBus;
  log: Log;
}

export type Planner = Agent & { options: { planning: Planning } };

export function isPlanner(agent: Agent | null | undefined): agent is Planner {
  return agent?.options.planning !== undefined;
}

/** Checks each planner's wish when it comes to rest. It goes by the rows, so a new controller carries on. */
export class Planners {
  private readonly reviews = new KeyedQueue();
  private readonly closing = new AbortController();
  private readonly trials = new Map<string, AbortController>();
  private readonly interrupted = new Set<string>();
  private swept: Promise<void> = Promise.resolve();
  private hasStarted = false;

  constructor(private readonly deps: PlannersDependencies) {
    // Before `start`, because the hooks that were spooled are replayed first.
    deps.bus.subscribe((event) => this.notice(event), this.closing.signal);
  }

  start(): void {
    this.hasStarted = true;
    this.swept = this.sweep().catch((error: unknown) =>
      this.deps.log.error('Could not clear up after planners', error),
    );
    watchAgentsAndMail(this.deps, (agent) => isPlanner(agent) && this.reviewSoon(agent), this.closing.signal);
  }

  async close(): Promise<void> {
    this.closing.abort();
    for (const trial of this.trials.values()) trial.abort();
    await Promise.all([this.swept, this.reviews.drained()]);
  }

  /** A planner may be suspended while its checks are tried. */
  get isBusy(): boolean {
    return this.trials.size > 0;
  }

  /** The planners whose wishes no person has started yet, the latest first. A killed one's wish is still unseen. */
  async unfinished(): Promise<Planner[]> {
    const { registry } = this.deps;
    return [...(await registry.killed()), ...registry.all()]
      .filter(isPlanner)
      .filter(({ options }) => !options.planning.isOver)
      .reverse();
  }

  /** Whether it may still change its wish without anybody's doing. */
  isAtWork({ status, options }: Planner): boolean {
    return (status === 'running' || status === 'suspended') && options.planning.state === 'drafting';
  }

  /** Removes a planner whose wish is no longer its own. */
  async dismiss(agent: Planner): Promise<void> {
    const { registry, lifecycle } = this.deps;
    await registry.exclusive(agent, (locked) => lifecycle.kill(locked));
    await this.change(agent, (planning) => ({ ...planning, isOver: true }));
    await this.withdrawNotice(agent);
  }

  noteQuestion(agent: Planner, question: string): Promise<void> {
    return this.change(agent, (planning) => ({ ...planning, question }));
  }

  reviewSoon(agent: Planner): void {
    if (!this.hasStarted) return;
    this.reviews
      .run(agent.id, () => this.review(agent))
      .catch((error: unknown) => {
        if (!(error instanceof Error && error.name === 'AbortError'))
          this.deps.log.error(`Could not check the wish of ${agent.name}`, error);
      });
  }

  private notice(event: GenieEvent): void {
    const { registry, log } = this.deps;
    const failed = (error: unknown): void => log.error('Could not follow a planner', error);
    if (
      event.type === 'agent' &&
      event.agent.plan &&
      !['running', 'suspended'].includes(event.agent.status)
    ) {
      this.trials.get(event.agent.id)?.abort();
      if (event.agent.plan.state === 'drafting') keepLink(event.agent.plan);
    } else if (event.type === 'turn') {
      const { turn } = event;
      const agent = registry.get(turn.agentId);
      if (!isPlanner(agent)) return;
      if (turn.state === 'ended' && turn.outcome === 'interrupted') this.interrupted.add(agent.id);
      if (turn.state !== 'started') return;
      this.interrupted.delete(agent.id);
      if (agent.options.planning.state !== 'drafting') this.beginRound(agent).catch(failed);
    } else if (event.type === 'message' && event.message.from === USER && event.message.state === 'queued') {
      const agent = registry.named(event.workspace, event.message.to);
      if (isPlanner(agent)) this.beginRound(agent).catch(failed);
    }
  }

  private async beginRound(agent: Planner): Promise<void> {
    await this.change(agent, (planning) => ({ ...planning, ...NEW_ROUND }));
    await this.withdrawNotice(agent);
    this.reviewSoon(agent);
  }

  /** What the person was told about the plan no longer holds. */
  private async withdrawNotice({ options }: Planner): Promise<void> {
    const { mailbox } = this.deps;
    const unread = mailbox.findOpen(options.planning.notice?.id ?? '');
    if (unread) await mailbox.markRead(unread);
  }

  private async review(agent: Planner): Promise<void> {
    await this.swept;
    if (this.closing.signal.aborted || agent.status === 'killed') return;
    await this.post(agent);
    if (!this.isDue(agent)) return;
    const { since } = agent;
    const draft = await readDraft(agent.options.planning);
    if (!this.interrupted.has(agent.id) && needsTrial(agent.options.planning, draft)) {
      await this.tryChecks(agent, draft.checks);
      // The wish may have changed meanwhile.
      return this.review(agent);
    }
    await this.change(agent, (planning) => {
      if (agent.since !== since || !this.isDue(agent)) return planning;
      const wasInterrupted = this.interrupted.delete(agent.id);
      const next = afterTurn(planning, { draft, planner: agent.name, wasInterrupted, mailId: randomUUID() });
      if (next.state !== 'drafting') keepLink(next);
      if (next.outbox?.to !== 'planner') return next;
      return { ...next, outbox: { ...next.outbox, body: spellVerbsFor(agent.provider, next.outbox.body) } };
    });
    await this.post(agent);
  }

  private isDue(agent: Planner): boolean {
    const isResting = agent.status === 'suspended' || isUnoccupied(agent);
    return this.isAtWork(agent) && isResting && this.deps.mailbox.openFor(agent).length === 0;
  }

  private async tryChecks(agent: Planner, commands: string[]): Promise<void> {
    const { id, workspace, options } = agent;
    const stop = new AbortController();
    this.trials.set(id, stop);
    const env = this.deps.files.environmentOf(agent);
    const request = {
      id,
      workspace,
      checkout: options.planning.checkout,
      env,
      commands,
      signal: stop.signal,
    };
    const trial = await tryChecks(this.deps, request).finally(() => this.trials.delete(id));
    await this.change(agent, (planning) => ({ ...planning, trial: { ...trial, commands } }));
  }

  private async post(agent: Planner): Promise<void> {
    const { outbox, file } = agent.options.planning;
    if (!outbox) return;
    const { id, to, body } = outbox;
    // Codex's sandbox opens a patch's own file, and not the folders above it.
    if (to === 'planner') mkdirSync(path.dirname(file), { recursive: true });
    const address =
      to === 'planner' ? ({ to: agent, mode: 'typed' } as const) : { to: { workspace: agent.workspace } };
    await this.deps.mailbox.post({ id, from: 'genie', body, ...address });
    await this.change(agent, (planning) => ({ ...planning, outbox: null }));
  }

  private change(agent: Planner, next: (planning: Planning) => Planning): Promise<void> {
    const { registry } = this.deps;
    return registry.exclusive(agent, (locked) =>
      registry.update(locked, { options: { ...agent.options, planning: next(agent.options.planning) } }),
    );
  }

  private async sweep(): Promise<void> {
    const { registry, lifecycle } = this.deps;
    await clearTrials(this.deps);
    for (const agent of registry.all().filter(isPlanner)) {
      if (agent.status !== 'running' && Date.now() - agent.since.getTime() > KEPT_MS)
        await registry.exclusive(agent, (locked) => lifecycle.kill(locked));
    }
  }
}
