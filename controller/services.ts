import { Recovery } from './agents/recovery';
import { RestKeeper } from './agents/rest-keeper';
import { StallDetector } from './agents/stalls';
import { Supervisor } from './agents/supervisor';
import { Wakefulness } from './agents/wakefulness';
import { Asides } from './chat/asides';
import { keepAgentRecords } from './data/agent-records';
import { DailyBackups } from './data/backups';
import { Pruner } from './data/pruner';
import { handlersOf } from './handlers';
import type { HookHandler } from './hooks/hook-call';
import { hookRouter } from './hooks/router';
import { Fleet } from './hosts/fleet';
import { mirrorMail } from './messages/mirror';
import { tellToGoOn } from './messages/notices';
import { Diversion } from './native-teams/diversion';
import { startNotifier } from './notifier';
import type { PlaceWatch } from './place/place-watch';
import { KeepAwake } from './processes/keep-awake';
import { Heartbeats } from './roles/heartbeats';
import { explainDamage } from './store/embedded';
import type { SubjectHandlers } from './rpc/handlers';
import { recordEvents } from './store/event-log';
import type { Place } from './store/place';
import type { Store } from './store/store';
import { openSubjects, type Context } from './subjects';

// They also serve when the services did not open, and are loaded with them.
export { dataHandlers } from './data/handlers';

export interface Services {
  handlers: SubjectHandlers;
  database: string;
  store: Store;
  place: Place;
  placeWatch: Pick<PlaceWatch, 'hold' | 'start' | 'catchUp' | 'close' | 'beforeSuccessor'>;
  onHook: HookHandler;
  /** Reconciles rows with panes and arms the timers. Spooled hooks are replayed before it. */
  start(): Promise<void>;
  isBusy(): boolean;
  /** The names of the running agents that are under a budget. */
  budgeted(): string[];
  /** Stops every agent, and tmux. */
  stopAgents(): Promise<string[]>;
  close(): Promise<void>;
}

/** Something that acts by itself between `start` and `close`. */
interface Worker {
  start(): void | Promise<void>;
  close(): void | Promise<void>;
}

/** All that the controller's process runs: its subjects, their background work, and the ways in. */
export async function openServices(context: Context): Promise<Services> {
  const subjects = await openSubjects(context).catch((error: unknown) => {
    throw explainDamage(error, context.paths);
  });
  const { log, host, store, bus, tmux, registry, mailbox, lifecycle, queue, spending } = subjects;
  const own = handlersOf(subjects);
  const fleet = subjects.seat && new Fleet(subjects, subjects.seat, own);
  const heartbeats = new Heartbeats(subjects);
  const workers: Worker[] = [
    subjects.nativeTeams,
    new Supervisor({ ...subjects, onTurnCut: (agent) => tellToGoOn(mailbox, agent) }),
    subjects.tracker,
    subjects.receipts,
    subjects.council,
    subjects.broker,
    subjects.desk,
    subjects.courier,
    subjects.departures,
    heartbeats,
    new RestKeeper({ ...subjects, hasOpenMail: (agent) => mailbox.openFor(agent).length > 0 }),
    new Recovery(subjects),
    new StallDetector(subjects),
    new Wakefulness(subjects, new KeepAwake(log)),
    subjects.worktrees,
    subjects.engine,
    subjects.creator,
    subjects.disbander,
    new DailyBackups(subjects),
    new Pruner(subjects),
    // Last, since the queries of any other would wait behind its reading of the logs.
    spending,
  ];
  recordEvents(bus, store, host, log);
  keepAgentRecords(subjects);
  mirrorMail(subjects);
  startNotifier(subjects);

  return {
    database: store.description,
    store,
    place: subjects.place,
    placeWatch: subjects.placeWatch,
    handlers: fleet?.handlers ?? own,
    onHook: hookRouter({
      ...subjects,
      diversion: new Diversion(subjects),
      asides: new Asides(subjects),
      onSpending: (call) => spending.onHook(call),
    }),
    async start() {
      for (const worker of workers) await worker.start();
      await fleet?.start();
    },
    isBusy: () =>
      subjects.engine.unfinished().some(({ team }) => team.phase !== 'blocked') ||
      registry.running().length > 0 ||
      fleet?.isNeeded === true ||
      heartbeats.isPending() ||
      queue.pending().some(({ timeoutAt }) => timeoutAt !== null),
    budgeted: () => spending.budgeted().map(({ name }) => name),
    async stopAgents() {
      const agents = registry.running();
      await Promise.all(agents.map((agent) => registry.exclusive(agent, () => lifecycle.stop(agent))));
      await tmux.stopServer();
      return agents.map((agent) => agent.name);
    },
    async close() {
      await fleet?.stopServing();
      await Promise.all(workers.map(async (worker) => worker.close()));
      await subjects.logs.settled();
      await registry.settled();
      tmux.disconnect();
      await subjects.seat?.link.close();
      await store.close();
    },
  };
}
