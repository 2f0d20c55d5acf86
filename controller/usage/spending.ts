import type { Directory } from '../agents/directory';
import { agentIdIn } from '../agents/view';
import type { Agent } from '../entities/agent';
import type { HookCall } from '../hooks/hook-call';
import { providers } from '../providers/providers';
import type { HandlersOf } from '../rpc/handlers';
import { searchHandlers } from '../search/handlers';
import type { EventBus } from '../support/event-bus';
import { Indexer, type IndexerDependencies } from '../transcripts/indexer';
import { Budgets, type BudgetsDependencies } from './budgets';
import { Enforcer, type EnforcerDependencies } from './enforcer';
import { keepGateShut, passGate } from './gate';
import { usageHandlers } from './handlers';
import { Ledger } from './ledger';
import { Meter } from './meter';

export type SpendingDependencies = Omit<
  IndexerDependencies & BudgetsDependencies & EnforcerDependencies,
  'ledger' | 'budgets'
> & { directory: Directory; bus: EventBus };

/** Search, usage and budgets, as the rest of the controller sees them. */
export interface Spending {
  handlers: HandlersOf<'search' | 'usage' | 'budgets'>;
  budgets: Budgets;
  /** The running agents that spend against a budget. */
  budgeted(): Agent[];
  /** The result is JSON for the provider, or undefined for none. */
  onHook(call: HookCall): Promise<unknown>;
  /** Returns at once, and catches up on the logs in the background. */
  start(): void;
  close(): Promise<void>;
}

export async function openSpending(deps: SpendingDependencies): Promise<Spending> {
  const { store, registry, tmux, bus, log } = deps;
  const ledger = new Ledger(store);
  const indexer = new Indexer({ ...deps, ledger });
  const budgets = new Budgets({ ...deps, ledger });
  const enforcer = new Enforcer({ ...deps, budgets });
  const meter = new Meter({ ...deps, ledger, indexer, budgets, enforcer });
  let backlog = Promise.resolve();
  const parts = { ...deps, ledger, indexer, budgets, enforcer, meter, backlog: () => backlog };
  await budgets.load();

  function notice(agent: Agent | null | undefined): void {
    if (agent && providers[agent.provider].converses) meter.notice(agent);
  }

  return {
    handlers: { ...searchHandlers(parts), ...usageHandlers(parts) },
    budgets,
    budgeted() {
      try {
        return registry
          .running()
          .filter((agent) => providers[agent.provider].converses && budgets.ownersOver(agent).length > 0);
      } catch {
        // The settings are broken, which must not keep anyone from stopping the controller.
        return [];
      }
    },
    async onHook({ agentId, launch, payload, replayed, signal }) {
      const agent = registry.get(agentId);
      if (agent?.launch !== launch) return undefined;
      const checkpoint = replayed ? null : providers[agent.provider].checkpointOf(payload);
      if (agent.status !== 'running')
        return checkpoint ? keepGateShut({ agent, checkpoint, signal }) : undefined;
      meter.onHook(agent, payload);
      return checkpoint ? passGate(parts, { agent, checkpoint, signal }) : undefined;
    },
    start() {
      const report = (error: unknown): void => log.error('Could not catch up on the logs', error);
      tmux.subscribe((event) => {
        if (event.type === 'output') notice(registry.get(agentIdIn(event.tag)));
      });
      bus.subscribe((event) => {
        if (event.type === 'agent') registry.lookUp(event.agent.id).then(notice, report);
      });
      backlog = meter.catchUp().catch(report);
    },
    async close() {
      meter.close();
      enforcer.close();
      await indexer.close();
    },
  };
}
