import { once } from 'node:events';
import { chmodSync, existsSync, rmSync } from 'node:fs';
import type { Server } from 'node:net';
import { pause } from '../../../protocol/dial';
import { GenieError, messageOf } from '../../../protocol/errors';
import { endHold } from '../../../protocol/held-place';
import { hookStartFile } from '../../../protocol/hooks';
import type { MethodName } from '../../../protocol/methods';
import type { GeniePaths } from '../../../protocol/paths';
import { launchController, startFailure } from '../../../protocol/start';
import { claimedSuccessor } from '../../../protocol/succession';
import { VERSION } from '../../../protocol/version';
import { homeIdOf, storedHomeId } from '../../config/home-id';
import { settleWhereabouts, type Whereabouts } from '../../fleet/place/whereabouts';
import { HookInbox } from '../hooks/inbox';
import { createHookServer } from '../hooks/server';
import type { Lock } from '../lock';
import { turnedAway } from '../../system/rpc/dispatch';
import { RESTARTING, type Call, type Handlers, type HandlersOf } from '../../system/rpc/handlers';
import { RpcServer } from '../../system/rpc/server';
import type { Runtime } from '../runtime';
import { AwakeClock } from '../../support/clock';
import type { Log } from '../../support/log';
import { MemoryKeeper } from '../../support/memory-keeper';
import { Channels } from './channels';
import { removeControllersDrafts, removeSharedDrafts } from './drafts';
import { IdleWatch } from './idle';
import { markStopped, watchSpool, writeInfo } from './own-files';
import { outageReport } from './outage';
import { writeShims } from './shims';
import { keepSpare } from './spare';

const CHECK_MS = 2000;
/** How long a controller that failed to start stays, to tell its clients why. */
const LINGER_MS = 3000;
const DATA_LINGER_MS = 60_000;
const DRAIN_MS = 5000;
const EXIT_DEADLINE_MS = 15_000;

interface Running {
  runtime: Runtime;
  hooks: HookInbox;
}

/** The life of the process that holds the lock: listen, start the services, serve, exit. */
export class ControllerProcess {
  private readonly clock = new AwakeClock();
  private readonly idle = new IdleWatch(this.clock);
  private readonly rpc: RpcServer;
  private readonly channels: Channels;
  private readonly hookServer = createHookServer(() => this.hookInbox());
  /** Rejects with a `GenieError` when the services fail to start. */
  private readonly ready: Promise<Running>;
  private runtime: Runtime | null = null;
  private dataHandlers: Promise<HandlersOf<'db'>> | undefined;
  private whereabouts: Whereabouts | undefined;
  private homeId: string | undefined;
  private leaving: Promise<never> | undefined;
  private exiting = false;
  private isAskedToStop = false;

  constructor(
    private readonly paths: GeniePaths,
    private readonly log: Log,
    private readonly lock: Lock,
  ) {
    this.rpc = new RpcServer(
      (name) => this.handlerFor(name),
      async () => (await import('../../work/language/server')).serveWishes,
      log,
    );
    this.channels = new Channels(paths, this.rpc, log);
    this.rpc.on('vacant', () => this.idle.touch());
    this.ready = once(this.rpc.listener, 'listening').then(() => this.startRuntime());
  }

  async run(onListening: () => void): Promise<void> {
    const { paths, log } = this;
    process.on('unhandledRejection', (error) => log.error('Unhandled rejection', error));
    process.on('uncaughtException', (error) => {
      log.error('Uncaught exception', error);
      void this.exit('its state is in doubt', 1);
    });
    for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => void this.exit(signal));

    rmSync(paths.stopMarker, { force: true });
    this.whereabouts = await settleWhereabouts(paths);
    this.homeId = homeIdOf(paths);
    writeShims(paths, __dirname);
    writeInfo(paths, process.env.GENIE_DATABASE_URL);
    await listen(this.hookServer, paths.hookSocket);
    await listen(this.rpc.listener, paths.rpcSocket);
    onListening();
    const memory = new MemoryKeeper(log);
    setInterval(() => {
      this.check();
      this.channels.check();
      memory.check();
      void removeSharedDrafts(paths);
    }, CHECK_MS);
    try {
      await this.ready;
    } catch {
      const vacant = once(this.rpc, 'vacant');
      await Promise.race([vacant, pause(LINGER_MS)]);
      // Stay longer once a `db` command has come, because whoever restores the database may need the time.
      if (this.dataHandlers) await Promise.race([vacant, pause(DATA_LINGER_MS)]);
      await this.exit('it could not start', 1);
    }
  }

  private async startRuntime(): Promise<Running> {
    const { paths, log, clock } = this;
    try {
      // Loading the database code blocks for a while: first let the starter know that we listen.
      await pause(0);
      removeControllersDrafts(paths);
      const { openRuntime } = await import('../runtime');
      const runtime = await openRuntime({ paths, log, clock }, this.whereabouts);
      this.runtime = runtime;
      writeInfo(paths, runtime.database);
      if (!this.exiting) this.channels.start(runtime.sandboxedAgents);
      const hooks = new HookInbox(paths, (call) => runtime.onHook(call), clock, log);
      await hooks.replay();
      await runtime.start();
      watchSpool(paths, () => void (this.lock.isIntact() && hooks.replay()));
      await hooks.replay();
      runtime.placeWatch.start({
        onHold: () => writeInfo(paths, runtime.database, runtime.placeWatch.hold),
        onDue: () => void this.exit('database.url or host.name has changed', 0, () => this.handOver(runtime)),
      });
      rmSync(hookStartFile(paths), { force: true });
      log.info(
        `Controller ${VERSION} is ready (pid ${process.pid}, ${Math.round(process.uptime() * 1000)} ms)`,
      );
      keepSpare(paths, __dirname).catch((error: unknown) =>
        log.error('Could not keep a spare of the programs', error),
      );
      return { runtime, hooks };
    } catch (error) {
      log.error('The services could not start', error);
      throw error instanceof GenieError ? error : startFailure(`${messageOf(error)}. See ${paths.log}.`);
    }
  }

  private handOver({ placeWatch }: Runtime): void {
    // After a request to stop, the client that asked starts the next controller, with its own version and environment.
    if (this.isAskedToStop) return;
    placeWatch.beforeSuccessor();
    this.lock.release();
    launchController({ paths: this.paths, distDir: __dirname, env: process.env }, 'hook');
  }

  /** Waits for the services; after that, refuses if they are closing. */
  private async running(): Promise<Running> {
    const running = await this.ready;
    if (this.exiting) throw turnedAway();
    return running;
  }

  private async hookInbox(): Promise<HookInbox> {
    return (await this.running()).hooks;
  }

  private async handlerFor(name: MethodName): Promise<Handlers[MethodName]> {
    if (name !== 'controller/stop')
      await this.ready.then(
        ({ runtime }) => runtime.placeWatch.catchUp(),
        () => undefined,
      );
    if (isOwnMethod(name)) return this.handlers[name];
    if (isDataMethod(name)) return (await (this.dataHandlers ??= this.loadDataHandlers()))[name];
    try {
      return (await this.running()).runtime.handlers[name];
    } catch (error) {
      if (name !== 'doctor/check' || this.exiting || !(error instanceof GenieError)) throw error;
      const report: Handlers['doctor/check'] = ({ env }) => outageReport(error, this.paths, env);
      return report;
    }
  }

  private async loadDataHandlers(): Promise<HandlersOf<'db'>> {
    const { dataHandlers } = await import('../runtime');
    return dataHandlers({
      paths: this.paths,
      log: this.log,
      opened: async () => (await this.running()).runtime,
      exitAfter: (call, work) => this.exitAfter(call, work),
    });
  }

  private readonly handlers: HandlersOf<'controller'> = {
    'controller/status': async () => {
      const { database, placeWatch } = (await this.running()).runtime;
      const { tmuxSocket } = this.paths;
      const held = placeWatch.hold ?? undefined;
      return { running: true, pid: process.pid, version: VERSION, database, tmuxSocket, held };
    },
    'controller/stop': async ({ agents, restarting }, { caller }) => {
      // Budgets are enforced only while a controller runs, so an agent may restart it but not stop it.
      if (caller.session && (agents || !restarting)) {
        throw new GenieError(
          'forbidden',
          'An agent may not stop the controller. Ask the person you work for to do it.',
        );
      }
      const stoppedAgents = agents ? await (await this.running()).runtime.stopAgents() : [];
      this.isAskedToStop = true;
      if (!agents) await this.runtime?.placeWatch.catchUp();
      if (!restarting) markStopped(this.paths, this.log);
      this.runtime?.placeWatch.close();
      setImmediate(() => void this.exit(restarting ? 'another takes over' : 'asked to stop'));
      const isUpdate = restarting && claimedSuccessor(this.paths) !== undefined;
      if (!caller.session && !isUpdate) endHold(this.paths, restarting);
      return {
        stoppedAgents,
        budgeted: this.runtime?.budgeted(),
        held: this.runtime?.placeWatch.hold ?? undefined,
      };
    },
  };

  private check(): void {
    if (!this.lock.isIntact()) {
      void this.leave(0);
    } else if (!existsSync(this.paths.rpcSocket) || !existsSync(this.paths.hookSocket)) {
      void this.exit('its socket was deleted');
    } else if (this.idle.isOver(this.rpc.hasClients || (this.runtime?.isBusy() ?? false))) {
      void this.exit('nobody needs it');
    }
  }

  /**
   * No clean-up of files: the same paths may belong to a new home, with its own controller and database.
   * If the whole home is gone, its agents are ended, because nothing would list or guard them.
   */
  private leave(code: number): Promise<never> {
    const abandon = async (): Promise<never> => {
      this.exiting = true;
      if (storedHomeId(this.paths) !== this.homeId && this.runtime)
        await Promise.race([this.runtime.abandon(), pause(DRAIN_MS)]);
      process.exit(code);
    };
    return (this.leaving ??= abandon());
  }

  /** Client connections stay open to the end, so that their closing tells clients that the lock is free. */
  private async exit(why: string, code = 0, lastly?: () => void): Promise<void> {
    if (!this.lock.isIntact()) await this.leave(code);
    if (this.exiting) return;
    await this.windDown(why).catch((error: unknown) =>
      this.log.error('The services did not close cleanly', error),
    );
    await this.end(code, lastly);
  }

  /**
   * Closes the services, does the work, and exits. Meanwhile, as in a restart, hooks go to the
   * spool and new clients wait for the lock.
   */
  private async exitAfter<Result>({ signal }: Call, work: () => Promise<Result>): Promise<Result> {
    await this.ready.catch(() => undefined);
    if (this.exiting) throw turnedAway();
    try {
      await this.windDown('the database is being filled or moved', signal);
      return await work();
    } finally {
      setImmediate(() => void this.end(0));
    }
  }

  private async windDown(why: string, except?: AbortSignal): Promise<void> {
    this.exiting = true;
    this.log.info(`Exiting: ${why}`);
    const cancelDeadline = this.clock.after(EXIT_DEADLINE_MS, () => process.exit(1));
    this.rpc.listener.close();
    this.channels.close({ isForGood: existsSync(this.paths.stopMarker) });
    this.hookServer.close();
    (await this.ready.catch(() => undefined))?.hooks.close();
    this.runtime?.placeWatch.close();
    const reason = existsSync(this.paths.stopMarker) ? undefined : RESTARTING;
    await Promise.race([this.rpc.drain(reason, except), pause(DRAIN_MS)]);
    await this.runtime?.close();
    rmSync(this.paths.info, { force: true });
    cancelDeadline();
  }

  private async end(code: number, lastly?: () => void): Promise<void> {
    // The last replies are still on their way to the sockets.
    await pause(10);
    try {
      lastly?.();
    } catch (error) {
      this.log.error('Could not start a successor', error);
    }
    process.exit(code);
  }
}

function isDataMethod(name: MethodName): name is keyof HandlersOf<'db'> {
  return name.startsWith('db/');
}

function isOwnMethod(name: MethodName): name is keyof HandlersOf<'controller'> {
  return name.startsWith('controller/');
}

/** The lock is ours, so a socket file that is there already is a dead controller's. */
async function listen(server: Server, socket: string): Promise<void> {
  rmSync(socket, { force: true });
  await once(server.listen(socket), 'listening');
  chmodSync(socket, 0o600);
}
