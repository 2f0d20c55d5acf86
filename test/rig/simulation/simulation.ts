import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { HookInbox } from '../../../controller/app/hooks/inbox';
import { makePrivateFolders } from '../../../controller/app/process/folders';
import { runtimeOf, type Runtime } from '../../../controller/app/runtime';
import { openServices, type Services } from '../../../controller/app/services';
import { Team } from '../../../controller/entities/team';
import { TeamEnvironments } from '../../../controller/state/teams/environments';
import { AwakeClock } from '../../../controller/support/clock';
import { dispatch } from '../../../controller/system/rpc/dispatch';
import { controllerLost } from '../../../protocol/client';
import { messageOf } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import { HOOK_PATIENCE_MS, spoolCall } from '../../../protocol/hooks';
import { geniePaths } from '../../../protocol/paths';
import type { TestDatabase } from './database';
import { FakeAgent, type FakeAnswer, type FakeEvent, type FakeProvider, type Wiring } from './fake-agent';
import { FakeDriver, type FakeMachine } from './fake-driver';
import { Fuse } from './fuse';
import { VirtualTime } from './virtual-time';

interface Controller {
  fuse: Fuse;
  driver?: FakeDriver;
  running?: { services: Services; runtime: Runtime; hooks: HookInbox };
}

class FusedClock extends AwakeClock {
  constructor(private readonly fuse: Fuse) {
    super();
    void fuse.blown.then(() => this.dispose());
  }

  override after(delayMs: number, action: () => void) {
    return super.after(delayMs, () => this.fuse.isBlown || action());
  }
}

/** The real controller inside the test's process, with fake agents, on virtual time. */
export class Simulation {
  /** All that the controllers have published. */
  readonly events: GenieEvent[] = [];
  /** The errors that they have logged. */
  readonly errors: string[] = [];
  readonly time: VirtualTime;
  private readonly root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-simulation-')));
  readonly paths = geniePaths({ GENIE_HOME: path.join(this.root, 'genie') });
  readonly workspace = path.join(this.root, 'app');
  private controller: Controller = { fuse: new Fuse() };
  private hookCount = 0;

  private readonly wiring: Wiring = {
    report: (agent, events, waits) => this.runHook(agent, events, waits),
    stirred: ({ id }) => this.controller.driver?.emit({ type: 'stirred', agentId: id }),
    cameOrWent: () => this.controller.driver?.emit({ type: 'processes' }),
  };
  private readonly machine: FakeMachine = {
    agents: new Map(),
    create: ({ id, provider }) => {
      const agent = new FakeAgent(
        id,
        provider as FakeProvider,
        path.join(this.root, `${id}.jsonl`),
        this.wiring,
      );
      this.machine.agents.set(id, agent);
      return agent;
    },
  };

  private constructor(readonly database: TestDatabase) {
    this.time = new VirtualTime(() => database.isBusy);
    makePrivateFolders(this.paths);
    mkdirSync(this.workspace);
  }

  static async start(database: TestDatabase): Promise<Simulation> {
    await database.empty();
    const simulation = new Simulation(database);
    await simulation.restart();
    return simulation;
  }

  get isControllerUp(): boolean {
    return !this.controller.fuse.isBlown;
  }

  /** Kills the controller, as SIGKILL would: now, or after that many steps (see `Fuse`). */
  killController(afterSteps = 0): void {
    if (afterSteps === 0) this.controller.fuse.blow();
    else this.controller.fuse.blowAfter(afterSteps);
  }

  /** Kills the controller if it runs, and starts another in the order that its process does. */
  async restart(): Promise<void> {
    this.killController();
    await this.time.settle();
    const { paths } = this;
    const fuse = new Fuse();
    const controller: Controller = (this.controller = { fuse });
    const clock = new FusedClock(fuse);
    const log = {
      info: () => undefined,
      error: (message: string, cause?: unknown) => void this.errors.push(`${message}: ${messageOf(cause)}`),
    };
    const start = async () => {
      const store = await this.database.connect(fuse, log);
      const services = await openServices(
        { paths, log, clock },
        {
          arrival: { store, target: { url: undefined, host: 'here' }, fleetConnection: undefined },
          env: { HOME: this.root },
          makeDriver: ({ registry }) => (controller.driver = new FakeDriver(this.machine, registry, fuse)),
        },
      );
      services.bus.subscribe((event) => void this.events.push(event));
      const runtime = runtimeOf(services, { set: () => undefined });
      const hooks = new HookInbox(paths, runtime.onHook, clock, log);
      await hooks.replay();
      await runtime.start();
      controller.running = { services, runtime, hooks };
      await hooks.replay();
    };
    await this.time.until(start());
  }

  pass(ms: number): Promise<void> {
    return this.time.pass(ms);
  }

  /** Sends a request as the CLI would, without letting time pass. Rejects if the controller dies first. */
  request(method: string, params: object = {}, as?: FakeAgent): Promise<any> {
    const { fuse, running } = this.controller;
    const lost = fuse.blown.then(() => Promise.reject(controllerLost()));
    if (fuse.isBlown || !running) return lost;
    const connection = { signal: new AbortController().signal, notify: () => undefined };
    const caller = { cwd: this.workspace, session: as?.id };
    const handlerFor = async (name: string) => running.runtime.handlers[name as never];
    return Promise.race([dispatch(method, { ...params, caller }, connection, handlerFor), lost]);
  }

  /** Like `request`, and lets time pass until the answer has come. */
  call(method: string, params: object = {}, as?: FakeAgent): Promise<any> {
    return this.time.until(this.request(method, params, as));
  }

  /** Resolves once the agent has started up, or after `waitMs`. */
  async spawn(name: string, provider: FakeProvider, params: object = {}, waitMs = 1000): Promise<FakeAgent> {
    const { agent } = await this.call('agents/spawn', {
      name,
      provider,
      env: { HOME: this.root },
      ...params,
    });
    await this.pass(waitMs);
    return this.machine.agents.get(agent.id) as FakeAgent;
  }

  /** For an agent that another has spawned. */
  agent(id: string): FakeAgent {
    return this.machine.agents.get(id) as FakeAgent;
  }

  /** The agent's row from `ls --all`. */
  async view({ id }: FakeAgent): Promise<any> {
    return (await this.call('agents/list', { all: true })).find((agent: { id: string }) => agent.id === id);
  }

  /** Posts a member's copy of chat that wakes nobody. A real team would need git and a worktree. */
  async postChat({ id }: FakeAgent, body: string): Promise<void> {
    const { registry, mailbox } = this.controller.running?.services as Services;
    const to = registry.get(id) ?? { workspace: this.workspace };
    await this.time.until(mailbox.post({ from: 'user', to, body, mode: 'aside' }));
  }

  /** Stores a team that works in the workspace itself, since there is no git. Restarts the controller to load it. */
  async addTeam(name: string, more: Partial<Team> = {}): Promise<void> {
    const { store, host, worktreeRows } = this.controller.running?.services as Services;
    const { workspace } = this;
    const place = { host, workspace, worktree: workspace, branch: name, base: 'main', baseCommit: '' };
    const team = {
      ...place,
      id: randomUUID(),
      name,
      phase: 'active',
      ready: true,
      createdAt: new Date(),
      ...more,
    } as Team;
    new TeamEnvironments(this.paths).save(team, { HOME: this.root });
    await this.time.until(store.db.manager.insert(Team, team));
    const own = { label: '', path: workspace, branch: name, baseCommit: '', state: 'ready' } as const;
    const row = await this.time.until(worktreeRows.add(team, own));
    await this.time.until(worktreeRows.update(row, { lockfiles: '' }));
    await this.restart();
  }

  updateTeam(name: string, changes: Partial<Team>): Promise<void> {
    const { teams } = this.controller.running?.services as Services;
    return this.time.until(teams.update(teams.get(name), changes));
  }

  /** Whether the controller has a reason of its own to stay up. */
  get isBusy(): boolean {
    return (this.controller.running?.runtime as Runtime).isBusy();
  }

  writeSettings(settings: object): void {
    writeFileSync(this.paths.settings, JSON.stringify(settings));
  }

  async dispose(): Promise<void> {
    this.killController();
    await this.time.settle();
    this.time.dispose();
    rmSync(this.root, { recursive: true, force: true });
  }

  /** Does what the hook's script does: it asks the controller, and leaves the call in the spool if none answers. */
  private async runHook(
    { id, launch }: FakeAgent,
    events: FakeEvent[],
    waits?: AbortSignal,
  ): Promise<FakeAnswer> {
    const call = { agentId: id, launch, pid: ++this.hookCount, at: Date.now(), body: JSON.stringify(events) };
    const { fuse, running } = this.controller;
    const gone = new AbortController();
    const answered = await new Promise<{ answer?: unknown } | null>((resolve) => {
      if (fuse.isBlown || !running) return resolve(null);
      void fuse.blown.then(() => resolve(null));
      if (waits) waits.addEventListener('abort', () => resolve({}));
      else setTimeout(resolve, HOOK_PATIENCE_MS, null);
      const release = async () => resolve({});
      void running.hooks
        .receive(call, { signal: gone.signal, release })
        .then((answer) => resolve({ answer }));
    });
    if (!fuse.isBlown) gone.abort();
    if (answered) return answered.answer as FakeAnswer;
    spoolCall(this.paths, call);
    if (this.isControllerUp) void this.controller.running?.hooks.replay();
    return undefined;
  }
}
