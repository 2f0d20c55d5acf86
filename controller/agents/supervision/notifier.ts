import { spawn } from 'node:child_process';
import path from 'node:path';
import { SETUP_SOURCE, type Activity, type AgentView } from '../../../protocol/agents';
import { messageOf } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import type { GeniePaths } from '../../../protocol/paths';
import { worksAlone } from '../../../protocol/waiting';
import { readUserSettings } from '../../config/settings/reader';
import type { Run } from '../../domain/run';
import type { Team } from '../../entities/team';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { viewOf } from '../../state/agents/view';
import { ownState, type HostStateSources } from '../../state/host-state';
import type { AwakeClock } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { Timers } from '../../support/timers';
import {
  dialogKeyOf,
  finishedTurn,
  mergedNotice,
  noticesIn,
  type Notice,
  type Notification,
} from './notices';
import { retryDelayMs } from './recovery';
import { Told } from './told';

const COMMAND_DEADLINE_MS = 30_000;
/** A request and its dialog come a moment apart, and what is dealt with at once needs nobody. */
const SETTLE_MS = 700;
/** The pauses before a failed command is run again. A machine that has just woken has no network yet. */
const RETRY_MS = [5000, 30_000, 120_000, 300_000];

export interface NotifierDependencies extends HostStateSources {
  engine: HostStateSources['engine'] & { runOf(team: Team): { run: Run } | undefined };
  paths: GeniePaths;
  files: LaunchFiles;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Runs `notify.command` once for each thing that a person wants to hear, with that as JSON on its stdin. */
export class Notifier {
  private readonly told: Told;
  /** The keys that hold, each with the time when it was first seen. */
  private present = new Map<string, number>();
  /** The newest wording of what waits for the command, by key. A key is on record only after its last try. */
  private readonly queued = new Map<string, Notification>();
  private readonly activities: Map<string, Activity | null>;
  private readonly commands = new KeyedQueue();
  private readonly timers: Timers<'settle' | 'patience' | symbol>;
  private command: string | undefined;
  private hasStarted = false;

  /** It listens from here on, since spooled hooks can end a turn before `start`. */
  constructor(private readonly deps: NotifierDependencies) {
    this.told = new Told(path.join(deps.paths.controller, 'notified.json'));
    this.timers = new Timers(deps.clock);
    this.activities = new Map(deps.registry.all().map((agent) => [agent.id, viewOf(agent).activity]));
    deps.bus.subscribe((event) => this.hear(event));
  }

  start(): void {
    this.hasStarted = true;
    this.readCommand();
    // Without a record, all that holds is from before, and would come as a flood.
    if (this.told.isNew) for (const { key, recurs } of this.notices()) this.told.add(key, recurs);
    this.review();
  }

  close(): void {
    this.timers.close();
  }

  private hear(event: GenieEvent): void {
    if (event.type === 'agent') this.hearOf(event.agent);
    const merged = event.type === 'team' && mergedNotice(event.team);
    if (merged) this.tell(merged, () => true);
    const mayMatter = ['agent', 'team', 'run', 'approval', 'message'].includes(event.type);
    if (mayMatter && this.hasStarted && !this.timers.has('settle'))
      this.timers.set('settle', SETTLE_MS, () => this.review());
  }

  private hearOf(agent: AgentView): void {
    const { teams, queue } = this.deps;
    const before = this.activities.get(agent.id);
    if (agent.status === 'killed') this.activities.delete(agent.id);
    else this.activities.set(agent.id, agent.activity);
    if (
      agent.reason === 'approval' &&
      queue.pending().some((row) => row.kind === 'permission' && row.agentId === agent.id)
    )
      this.told.add(dialogKeyOf(agent));
    if (agent.activity !== 'done' || before !== 'working' || agent.interrupted) return;
    const row = agent.team === null ? undefined : teams.find(agent.team);
    const team = row && teams.viewOf(row);
    if (!worksAlone(agent, team)) return;
    const isStillDone = (): boolean => {
      const now = this.deps.registry.get(agent.id);
      return now !== undefined && viewOf(now).activity === 'done' && viewOf(now).since === agent.since;
    };
    this.deliver((failures) => (failures === 0 || isStillDone() ? finishedTurn(agent, team) : undefined));
  }

  private review(): void {
    const now = Date.now();
    const notices = this.notices();
    this.present = new Map(notices.map(({ key }) => [key, this.present.get(key) ?? now]));
    this.told.keepTo(new Set(this.present.keys()));
    let nextMs = Infinity;
    for (const notice of notices) {
      const leftMs = (this.present.get(notice.key) ?? now) + (notice.afterMs ?? 0) - now;
      if (leftMs > 0) nextMs = Math.min(nextMs, leftMs);
      else this.tell(notice, () => this.present.has(notice.key));
    }
    if (nextMs < Infinity) this.timers.set('patience', nextMs, () => this.review());
    this.enqueue(() => this.told.save());
  }

  private notices(): Notice[] {
    const { teams, engine } = this.deps;
    return noticesIn(ownState(this.deps), {
      isLeftAlone: (agent) => this.isLeftAlone(agent),
      revisionsOf: ({ name }) =>
        engine.runOf(teams.get(name))?.run.tasks.filter(({ isRequested }) => isRequested).length ?? 0,
      pushOf: ({ name }) => teams.get(name).prPushed ?? '',
    });
  }

  private isLeftAlone({ id, source, reason }: AgentView): boolean {
    // A set-up that fails blocks its team, or fails the command that started it.
    if (source === SETUP_SOURCE) return true;
    const { failure, failures = 1 } = this.deps.registry.get(id)?.progress ?? {};
    if (!failure || reason !== failure.reason) return false;
    // Each try at a usage limit fails anew, and only the first is news.
    return reason === 'limit' ? failures > 1 : retryDelayMs(failure, failures, null) !== null;
  }

  /** `holds` is asked before each try, since a slow or failing command can keep it waiting. */
  private tell({ key, notification, recurs }: Notice, holds: () => boolean): void {
    if (this.told.has(key)) return;
    const isQueued = this.queued.has(key);
    this.queued.set(key, notification);
    if (isQueued) return;
    this.deliver(
      () => (holds() ? this.queued.get(key) : undefined),
      (wasDue) => {
        this.queued.delete(key);
        if (wasDue && (!recurs || holds())) this.told.add(key, recurs);
        if (!this.timers.isClosed) this.told.save();
      },
    );
  }

  /** Sends what `due` gives, until that succeeds, it gives nothing, or no try is left. Others go on meanwhile. */
  private deliver(
    due: (failures: number) => Notification | undefined,
    onEnd?: (wasDue: boolean) => void,
    failures = 0,
  ): void {
    this.enqueue(async () => {
      const notification = due(failures);
      try {
        if (notification) await this.send(notification);
      } catch (error) {
        const pauseMs = RETRY_MS[failures];
        if (pauseMs === undefined) onEnd?.(true);
        else this.timers.set(Symbol(), pauseMs, () => this.deliver(due, onEnd, failures + 1));
        throw error;
      }
      onEnd?.(notification !== undefined);
    });
  }

  private enqueue(task: () => void | Promise<void>): void {
    this.commands
      .run('in order', async () => {
        if (!this.timers.isClosed) await task();
      })
      .catch((error: unknown) => this.deps.log.error('notify.command failed', messageOf(error)));
  }

  private async send(notification: Notification): Promise<void> {
    const command = this.readCommand();
    if (command)
      await run(
        command,
        this.environmentFor(notification),
        `${JSON.stringify(notification)}
`,
      );
  }

  /** A typing error in the settings must not cost a night's notifications, so the last good command stays. */
  private readCommand(): string | undefined {
    try {
      this.command = readUserSettings(this.deps.paths).settings.notify.command;
    } catch {
      // Commands report the fault.
    }
    return this.command;
  }

  /**
   * A stored environment is the user's own, and has the display and bus that a desktop notification needs.
   * In it, `genie` reaches this controller, as a person.
   */
  private environmentFor({ agent, team }: Notification): NodeJS.ProcessEnv {
    const { paths, registry, teams, files } = this.deps;
    const row = team && teams.find(team.name);
    const [own, latest] = [registry.get(agent?.id), registry.all().at(-1)].map(
      (each) => each && files.findEnvironment(each),
    );
    const env = own ?? (row && teams.environments.read(row)) ?? latest ?? process.env;
    const PATH = [paths.bin, env.PATH].filter(Boolean).join(path.delimiter);
    return { ...env, PATH, GENIE_HOME: paths.home, GENIE_SESSION: undefined, GENIE_AGENT_NAME: undefined };
  }
}

function run(command: string, env: NodeJS.ProcessEnv, input: string): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn('/bin/sh', ['-c', command], {
      env,
      stdio: ['pipe', 'ignore', 'ignore'],
      timeout: COMMAND_DEADLINE_MS,
      killSignal: 'SIGKILL',
    });
    child.stdin.on('error', () => undefined).end(input);
    child.on('error', reject).on('exit', (code, signal) => {
      if (code === 0) resolve();
      else reject(new Error(`it ended with ${code ?? signal ?? ''}`));
    });
  });
}
