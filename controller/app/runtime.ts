import { Recovery } from '../agents/supervision/recovery';
import { IdleSuspender } from '../agents/supervision/idle-suspender';
import { StallDetector } from '../agents/supervision/stalls';
import { StopSignalWatch } from '../agents/supervision/stop-signals';
import { Supervisor } from '../agents/supervision/supervisor';
import { TranscriptKeeper } from '../agents/supervision/transcript-keeper';
import { Wakefulness } from '../agents/supervision/wakefulness';
import { objectionFromRecord } from '../agents/approvals/lone-guard';
import { BridgeDriver } from '../agents/pane/bridge-driver';
import { arrive } from '../fleet/place/arrival';
import { relocate } from '../fleet/place/relocation';
import type { Whereabouts } from '../fleet/place/whereabouts';
import { endProcessTree } from '../system/processes/tree';
import { Tmux } from '../tmux/tmux';
import { keepAgentRecords } from '../fleet/data/agent-records';
import { DailyBackups } from '../system/store/backups';
import { Pruner } from '../fleet/data/pruner';
import { notingPeople, watchForPeople } from './attendance';
import { announcePullRequests } from '../work/wishes/pull-request-news';
import { confiningPlanners } from '../work/planning/confinement';
import { CheckpointRetention } from '../work/checkpoints/retention';
import { Refusals } from '../work/wishes/refusals';
import { handlersOf } from './handlers';
import { renewingLogins } from './logins';
import type { HookHandler } from '../domain/hook-call';
import type { SandboxedAgents } from './process/channels';
import { reportRouter } from './report-router';
import { Fleet } from '../fleet/hosts/fleet';
import { mirrorMail } from '../agents/messages/mirror';
import { tellToGoOn } from '../state/messages/notices';
import { NativeSendRedirect } from '../agents/messages/native-send-redirect';
import { Notifier } from '../agents/supervision/notifier';
import type { PlaceWatch } from '../fleet/place/place-watch';
import { KeepAwake } from '../system/processes/keep-awake';
import { Heartbeats } from '../agents/supervision/heartbeats';
import { explainDamage } from '../system/store/embedded';
import type { ServiceHandlers } from '../system/rpc/handlers';
import { recordEvents } from '../system/store/event-log';
import { databaseTargetOf, type DatabaseTarget } from '../config/database-target';
import type { Store } from '../system/store/store';
import { openServices, type Context, type Services } from './services';

// Exported from here so that the `db` methods load with the services, although they also work when those did not open.
export { dataHandlers } from '../fleet/data/handlers';

export interface Runtime {
  handlers: ServiceHandlers;
  database: string;
  store: Store;
  target: DatabaseTarget;
  placeWatch: Pick<PlaceWatch, 'hold' | 'start' | 'catchUp' | 'close' | 'beforeSuccessor'>;
  onHook: HookHandler;
  sandboxedAgents: SandboxedAgents;
  /** Reconciles rows with processes and arms the timers. Spooled hooks are replayed before it. */
  start(): Promise<void>;
  isBusy(): boolean;
  /** The names of the running agents that are under a budget. */
  budgeted(): string[];
  /** Stops every agent, and closes their terminals. */
  stopAgents(): Promise<string[]>;
  /** Ends the agents' processes without a word to the home, which is gone. Never rejects. */
  abandon(): Promise<unknown>;
  close(): Promise<void>;
}

/** Something that acts by itself between `start` and `close`. */
interface Worker {
  start(): void | Promise<void>;
  close(): void | Promise<void>;
}

/** Opens the database that the settings name, and runs agents in tmux. */
export async function openRuntime(context: Context, whereabouts?: Whereabouts): Promise<Runtime> {
  const { paths, log } = context;
  // Its agents' hooks and folders are at the old path. Without their panes, they are resumed at the new one.
  if (whereabouts?.hasMoved) {
    const tmux = new Tmux(paths, log);
    await tmux.stopServer().finally(() => tmux.disconnect());
  }
  const services = await arrive(paths, log)
    .then(async (arrival) => {
      if (whereabouts)
        await relocate({ db: arrival.store.db, host: arrival.target.host, paths, log }, whereabouts);
      return openServices(context, {
        arrival,
        env: process.env,
        makeDriver: (deps) => new BridgeDriver(deps),
      });
    })
    .catch((error: unknown) => {
      throw databaseTargetOf(paths).url ? error : explainDamage(error, paths);
    });
  return runtimeOf(services, new KeepAwake(log));
}

/** All that the controller's process runs: its services, their background work, and the ways in. */
export function runtimeOf(services: Services, keepAwake: Pick<KeepAwake, 'set'>): Runtime {
  const { paths, log, clock, host, store, bus, settings, roles, driver } = services;
  const { registry, files, mailbox, teams, queue, launcher, lifecycle, tracker, nativeTeams } = services;
  const { ruleChecker, permissionDialogs, courier, postOffice, chat, turns, spending } = services;
  const { directory, rules, rights, decisions, stopAfterTurn, wishSignals } = services;
  const own = notingPeople(services, handlersOf(services));
  const fleet =
    services.fleetConnection &&
    new Fleet(
      {
        host,
        paths,
        log,
        clock,
        bus,
        store,
        registry,
        directory,
        teams,
        mailbox,
        queue,
        rules,
        rights,
        decisions,
        postOffice,
        chat,
        stopAfterTurn,
        wishSignals,
      },
      services.fleetConnection,
      own,
    );
  const heartbeats = new Heartbeats({ registry, roles, mailbox, bus, clock, log });
  const workers: Worker[] = [
    nativeTeams,
    services.rewinder,
    new Supervisor({
      registry,
      lifecycle,
      launcher,
      files,
      tracker,
      driver,
      clock,
      log,
      onTurnCut: (agent) => tellToGoOn(mailbox, agent),
    }),
    tracker,
    services.council,
    services.checkpoints.recorder,
    services.planners,
    permissionDialogs,
    decisions,
    courier,
    stopAfterTurn,
    heartbeats,
    new IdleSuspender({
      registry,
      lifecycle,
      driver,
      settings,
      clock,
      log,
      hasOpenMail: (agent) => mailbox.openFor(agent).length > 0,
    }),
    new Recovery({ registry, mailbox, bus, clock, log }),
    new StallDetector({ registry, driver, settings, clock, log }),
    new StopSignalWatch({ registry, driver, clock, log }),
    new TranscriptKeeper({ registry, lifecycle, bus }),
    new Wakefulness({ registry, bus }, keepAwake),
    services.worktrees,
    services.engine,
    new Refusals(services),
    services.creator,
    services.forker,
    services.disbander,
    services.merger,
    services.loneTeams,
    services.trash,
    services.keeper,
    services.follower,
    new Notifier(services),
    new DailyBackups({ paths, store, clock, log }),
    new CheckpointRetention({ store, host, registry, clock, log }, services.checkpoints.stores),
    new Pruner({ paths, store, mailbox: services.mailbox, host, clock, log }),
    // This starts last, because the other workers' queries would wait behind its reading of the logs.
    spending,
  ];
  for (const team of teams.all()) rules.noteTeam(team);
  bus.subscribe((event) => {
    if (event.type === 'team') rules.noteTeam(event.team);
  });
  watchForPeople(services);
  announcePullRequests(services);
  recordEvents(bus, store, host, log);
  keepAgentRecords({ paths, registry, bus, log });
  mirrorMail({ store, registry, mailbox, bus, log });
  const nativeSendRedirect = new NativeSendRedirect({ teams, nativeTeams, mailbox, postOffice, chat, log });
  driver.serve(
    reportRouter({
      registry,
      tracker,
      queue: services.queue,
      decisions: services.decisions,
      ruleChecker,
      permissionDialogs,
      courier,
      turns,
      nativeSendRedirect,
      spending,
      attendance: services.attendance,
      recorder: services.checkpoints.recorder,
    }),
  );

  return {
    database: store.description,
    store,
    target: services.target,
    placeWatch: services.placeWatch,
    handlers: confiningPlanners(services, renewingLogins(services, fleet?.handlers ?? own)),
    onHook: async (call) =>
      registry.get(call.agentId)
        ? await driver.receive?.(call)
        : objectionFromRecord(rules, call.agentId, call.payload),
    sandboxedAgents: {
      list: () => registry.running().filter(({ options }) => options.sandbox),
      onChange: (listener) =>
        bus.subscribe((event) => {
          if (event.type === 'agent') listener();
        }),
    },
    async start() {
      for (const worker of workers) await worker.start();
      await fleet?.start();
    },
    isBusy: () =>
      services.engine.unfinished().some(({ team }) => team.phase !== 'blocked') ||
      registry.running().length > 0 ||
      services.follower.isFollowing ||
      services.planners.isBusy ||
      fleet?.isNeeded === true ||
      heartbeats.isPending() ||
      queue.pending().some(({ timeoutAt }) => timeoutAt !== null),
    budgeted: () => spending.budgeted().map(({ name }) => name),
    async stopAgents() {
      const agents = registry.running();
      await Promise.all(agents.map((agent) => registry.exclusive(agent, (locked) => lifecycle.stop(locked))));
      await driver.terminal?.closeAll();
      return agents.map((agent) => agent.name);
    },
    abandon() {
      // The workers stop first, or they would resume the agents. A moved home may have resumed them already.
      const closed = workers.map(async (worker) => worker.close());
      const scope = `GENIE_HOME=${paths.home}`;
      const ended = registry
        .running()
        .map(({ id }) => endProcessTree({ pid: null, marker: `GENIE_SESSION=${id}`, scope }, { graceMs: 0 }));
      void Promise.allSettled(closed);
      return Promise.allSettled(ended);
    },
    async close() {
      await fleet?.stopServing();
      await Promise.all(workers.map(async (worker) => worker.close()));
      await services.logs.settled();
      await registry.settled();
      driver.close();
      await services.fleetConnection?.link.close();
      await store.close();
    },
  };
}
