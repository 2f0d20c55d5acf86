import { messageOf } from '../../../protocol/errors';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import { actionOf, afterAction, DOING_NOTHING, type ActionChange, type Doing } from '../../domain/action';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import type { Indexer } from '../transcripts/indexer';
import type { Budgets } from './budgets';
import type { Enforcer } from './enforcer';
import type { Ledger } from '../transcripts/ledger';
import { spendOf } from './limits';
import { mayHaveNews } from '../transcripts/usage-selection';

/** Signs of life within this time share one reading, and a row changes no more often. */
const GATHER_MS = 250;
/** A provider writes its log a moment after its hooks and its screen, so one more reading follows the last sign. */
const AFTERWARDS_MS = 1000;

export interface MeterDependencies {
  registry: AgentRegistry;
  indexer: Indexer;
  ledger: Ledger;
  budgets: Budgets;
  enforcer: Enforcer;
  clock: AwakeClock;
  log: Log;
}

/** Keeps each agent's tokens, cost and action up to date. It reads when an agent stirs, and never while all rest. */
export class Meter {
  private readonly due = new Map<string, { cancel: Cancel; isAfterwards: boolean }>();
  private readonly doings = new WeakMap<Agent, Doing>();
  private isClosed = false;

  constructor(private readonly deps: MeterDependencies) {}

  /** Reads what was logged while no controller ran. */
  async catchUp(): Promise<void> {
    const { registry } = this.deps;
    await Promise.all(registry.running().map((agent) => this.read(agent)));
    for (const agent of registry.all()) await this.read(agent);
    if (this.isClosed) return;
    for (const agent of await registry.killedUnread()) {
      const isFinal = !mayHaveNews(agent);
      // The agent is marked so that no later start reads its logs again; else starts would slow
      // down as killed agents pile up.
      if ((await this.read(agent)) && isFinal) {
        await registry.exclusive(agent, (locked) => registry.update(locked, { isFullyRead: true }));
      }
    }
  }

  /** Shows new prices on every row and in every budget. No log is read for it. */
  async reprice(): Promise<void> {
    const { registry } = this.deps;
    const hasSpent = (agent: Agent): boolean => agent.readout.tokens > 0;
    await Promise.all(
      registry
        .all()
        .filter(hasSpent)
        .map((agent) => this.tryToPublish(agent)),
    );
    if (this.isClosed) return;
    for (const agent of (await registry.killed()).filter(hasSpent)) await this.tryToPublish(agent);
    // A team's budget also counts its killed members, so it can change for agents that have spent nothing.
    await Promise.all(registry.all().map((agent) => this.deps.enforcer.review(agent)));
  }

  close(): void {
    this.isClosed = true;
    for (const { cancel } of this.due.values()) cancel();
  }

  onReport(agent: Agent, action: ActionChange | undefined): void {
    const doing = this.doings.get(agent) ?? DOING_NOTHING;
    this.doings.set(agent, action ? afterAction(doing, action) : doing);
    this.notice(agent);
  }

  /** The agent did something, so its logs may have grown. */
  notice(agent: Agent): void {
    if (this.due.get(agent.id)?.isAfterwards !== false) this.readLater(agent, false);
  }

  /** Reads the agent's logs now, and shows the result. Never rejects; false if it did not get to their end. */
  async read(agent: Agent): Promise<boolean> {
    if (this.isClosed) return false;
    const isRead = await this.deps.indexer.catchUp(agent);
    await this.tryToPublish(agent);
    return isRead;
  }

  /** Stores the agent's totals on its row, and has the budgets that it counts toward checked. */
  async publish(agent: Agent): Promise<void> {
    const { registry, ledger, budgets, enforcer } = this.deps;
    if (this.isClosed) return;
    const totals = await ledger.totalsOf([agent.id], budgets.settingsOf(agent.workspace));
    const { spent, costIsEstimate } = spendOf(totals);
    const costUsd = totals.length > 0 ? spent.usd : null;
    const hasSpent = spent.tokens !== agent.readout.tokens || costUsd !== agent.readout.costUsd;
    await registry.exclusive(agent, (locked) => {
      const doing = this.doings.get(agent);
      const action = doing ? actionOf(doing) : agent.readout.action;
      return registry.update(locked, {
        readout: { ...agent.readout, tokens: spent.tokens, costUsd, costIsEstimate, action },
      });
    });
    await enforcer.review(agent);
    if (!hasSpent) return;
    for (const mate of budgets.sharersWith(agent, registry.all())) {
      // Not awaited: a teammate that is being stopped holds its lock for seconds.
      enforcer.review(mate).catch(() => this.notice(mate));
    }
  }

  private tryToPublish(agent: Agent): Promise<void> {
    return this.publish(agent).catch((error: unknown) => {
      if (!this.isClosed) this.deps.log.error(`Could not meter ${agent.name}`, messageOf(error));
    });
  }

  private readLater(agent: Agent, isAfterwards: boolean): void {
    this.due.get(agent.id)?.cancel();
    if (this.isClosed) return;
    const cancel = this.deps.clock.after(isAfterwards ? AFTERWARDS_MS : GATHER_MS, () => {
      this.due.delete(agent.id);
      if (!isAfterwards) this.readLater(agent, true);
      void this.read(agent);
    });
    this.due.set(agent.id, { cancel, isAfterwards });
  }
}
