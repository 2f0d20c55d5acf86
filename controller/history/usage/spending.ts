import { coalesce } from '../../../protocol/coalesce';
import type { Directory } from '../../state/agents/directory';
import type { Agent } from '../../entities/agent';
import type { Answer, Driver, Report } from '../../agents/driver/driver';
import { providerOf } from '../../providers/providers';
import type { HandlersOf } from '../../system/rpc/handlers';
import { searchHandlers } from '../transcripts/search/handlers';
import type { EventBus } from '../../support/event-bus';
import { Indexer, type IndexerDependencies } from '../transcripts/indexer';
import { Budgets, type BudgetsDependencies } from './budgets';
import { Enforcer, type EnforcerDependencies } from './enforcer';
import { keepGateShut, passGate } from './gate';
import { usageHandlers } from './handlers';
import { Ledger } from '../transcripts/ledger';
import { readLogsOf } from '../transcripts/usage-selection';
import { Meter } from './meter';
import { MeteredHooks } from './metered-hooks';
import { watchPrices } from './price-watch';

export type SpendingDependencies = Omit<
  IndexerDependencies & BudgetsDependencies & EnforcerDependencies,
  'ledger' | 'budgets' | 'meteredHooks'
> & { directory: Directory; bus: EventBus; driver: Pick<Driver, 'subscribe'> };

/** Search, usage and budgets, as the rest of the controller sees them. */
export interface Spending {
  handlers: HandlersOf<'search' | 'usage' | 'budgets'>;
  budgets: Budgets;
  ledger: Ledger;
  /** Brings the ledger up to now, and gives a warning for whatever is missing. */
  catchUp(): Promise<string[]>;
  /** The running agents that spend against a budget. */
  budgeted(): Agent[];
  onReport(report: Report): Promise<Answer>;
  /** Returns at once, and catches up on the logs in the background. */
  start(): void;
  close(): Promise<void>;
}

export async function openSpending(deps: SpendingDependencies): Promise<Spending> {
  const { paths, store, settings, registry, directory, teams, logs, mailbox, driver, bus, clock, log } = deps;
  const ledger = new Ledger(store);
  const indexer = new Indexer({ store, log, logs, ledger });
  const budgets = new Budgets({ paths, store, settings, teams, ledger });
  const meteredHooks = new MeteredHooks({ paths, budgets, log });
  const enforcer = new Enforcer({ registry, mailbox, driver, clock, log, budgets, meteredHooks });
  const meter = new Meter({ registry, clock, log, ledger, indexer, budgets, enforcer });
  const closing = new AbortController();
  let catchingUp = Promise.resolve();
  const backlog = (): Promise<void> => catchingUp;
  await budgets.load();

  function notice(agent: Agent | null | undefined): void {
    if (agent && providerOf(agent.provider).converses) meter.notice(agent);
  }

  return {
    handlers: {
      ...searchHandlers({ registry, directory, indexer, backlog, store }),
      ...usageHandlers({ teams, settings, ledger, budgets, meter, registry, directory, indexer, backlog }),
    },
    budgets,
    ledger,
    catchUp: () => readLogsOf({ indexer, backlog }, registry.all()),
    budgeted() {
      try {
        return registry
          .running()
          .filter((agent) => providerOf(agent.provider).converses && budgets.ownersOver(agent).length > 0);
      } catch {
        // The settings are broken, which must not keep anyone from stopping the controller.
        return [];
      }
    },
    async onReport(report) {
      const { agent, launch, replayed, signal } = report;
      if (agent.launch !== launch) return undefined;
      const gate = replayed ? undefined : report.gate;
      if (agent.status !== 'running') return gate ? keepGateShut({ agent, gate, signal }) : undefined;
      meter.onReport(agent, report.action);
      return gate
        ? passGate({ indexer, meter, budgets, enforcer, clock }, { agent, gate, signal })
        : undefined;
    },
    start() {
      const report = (error: unknown): void => log.error('Could not catch up on the logs', error);
      driver.subscribe((event) => {
        if (event.type === 'stirred') notice(registry.get(event.agentId));
      });
      bus.subscribe((event) => {
        if (event.type === 'agent') registry.lookUp(event.agent.id).then(notice, report);
      });
      const reprice = coalesce(() =>
        meter.reprice().catch((error: unknown) => log.error('Could not apply the new prices', error)),
      );
      watchPrices({ paths, clock }, () => void reprice(), closing.signal);
      catchingUp = meter.catchUp().catch(report);
    },
    async close() {
      // A budget in the settings may be newer than an agent's last sign of life.
      for (const agent of registry.running()) meteredHooks.update(agent);
      closing.abort();
      meter.close();
      enforcer.close();
      await indexer.close();
    },
  };
}
