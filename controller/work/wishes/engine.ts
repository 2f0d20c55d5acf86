import { messageOf } from '../../../protocol/errors';
import type { TeamStatus } from '../../../protocol/runs';
import { isAtRest } from '../../state/agents/progress';
import { viewOf } from '../../state/agents/view';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { NativeTeams } from '../../agents/launch/native-teams/native-teams';
import { DEFAULT_SETTINGS } from '../../config/settings/schema';
import type { Store } from '../../system/store/store';
import type { Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import { KeyedQueue } from '../../support/serial';
import { within } from '../../support/times';
import { agentIdOf, leadOf, type StepDependencies, type TeamRun } from './context';
import { afterFact, type Fact } from './facts';
import { pauseOf } from './pause';
import { StepRunner } from './step-runner';
import { hasEnded, type Run, type Task } from '../../domain/run';
import { RunStore, type RunHead, type StoredRun } from './run-store';
import { advance, nextSteps, phaseOf, type Limits } from './scheduler';
import { nativeTasksOf, statusOf } from './status';
import { endValidations } from './validation';
import { factsFrom, type Sighting } from './watch';

/** How often agents are checked for silence. Their signals are handled at once, without waiting for this. */
const ROUND_MS = 1000;
const HALT_PATIENCE_MS = 3000;

export interface EngineDependencies extends StepDependencies {
  store: Store;
  host: string;
  log: Log;
  nativeTeams: NativeTeams;
}

interface Live {
  current: TeamRun;
  runner: StepRunner;
  /** What clients were last told. */
  announced?: Run;
}

/** Runs each team's wish: stores facts, lets the scheduler decide, and has the due steps performed. */
export class WishEngine {
  private readonly runs = new Map<string, Live>();
  private readonly rows: RunStore;
  private readonly changes = new KeyedQueue();
  private readonly sightings = new WeakMap<Agent, { key: string; since: number }>();
  private readonly closing = new AbortController();
  private cancelRound: Cancel | undefined;
  private hasStarted = false;

  constructor(private readonly deps: EngineDependencies) {
    this.rows = new RunStore(deps.store, deps.host);
  }

  /**
   * Loads the stored runs. One whose team was still being created is attached to that team, or
   * deleted if there is none.
   */
  async load(): Promise<void> {
    const teams = this.deps.teams.all().filter(({ phase }) => phase !== 'disbanded');
    for (const { id, teamId } of await this.rows.heads()) {
      const team = teams.find((candidate) => (teamId ? candidate.id === teamId : candidate.requestId === id));
      if (team) await this.attach(id, team);
      else if (!teamId) await this.rows.remove(id);
    }
  }

  async start(): Promise<void> {
    this.deps.bus.subscribe((event) => {
      if (event.type === 'team' && event.team.phase === 'disbanded') this.drop(event.team.id);
    }, this.closing.signal);
    await Promise.all(this.unfinished().map(({ team }) => endValidations(team)));
    this.hasStarted = true;
    for (const { current } of this.runs.values()) await this.apply(current);
    this.round();
  }

  async close(): Promise<void> {
    this.closing.abort();
    this.cancelRound?.();
    const halted = Promise.all([...this.runs.values()].map(({ runner }) => runner.halt()));
    // A push or a set-up can't be cut short; the next controller does it again.
    await within(HALT_PATIENCE_MS, halted);
  }

  runOf(team: Team): TeamRun | undefined {
    return this.runs.get(team.id)?.current;
  }

  unfinished(): TeamRun[] {
    return [...this.runs.values()].map(({ current }) => current).filter(({ run }) => !hasEnded(run));
  }

  /** Stores a run before its team exists, so that no crash leaves a team without its wish. */
  async prepare({ run, id, ...head }: StoredRun): Promise<void> {
    await this.rows.remove(id);
    await this.rows.save(id, null, run, head);
  }

  discard(id: string): Promise<void> {
    return this.rows.remove(id);
  }

  attach(id: string, team: Team): Promise<void> {
    return this.changes.run(`attach ${id}`, () =>
      this.runs.has(team.id) ? undefined : this.attachNew(id, team),
    );
  }

  private async attachNew(id: string, team: Team): Promise<void> {
    const stored = await this.rows.load(id);
    if (stored.teamId === null) await this.rows.save(id, stored.run, stored.run, { teamId: team.id });
    const current: TeamRun = { ...stored, teamId: team.id, team };
    this.runs.set(team.id, {
      current,
      runner: new StepRunner(this.deps, current, (facts) => this.apply(current, facts)),
    });
    if (stored.wish && team.wish === null) await this.deps.teams.update(team, { wish: stored.wish.slug });
    await this.apply(current);
  }

  /**
   * Stores the facts and starts the steps that are due. `facts` may be a function, which is
   * called when its turn comes.
   */
  apply(current: TeamRun, facts: Fact[] | (() => Fact[]) = [], head?: Partial<RunHead>): Promise<void> {
    return this.changes.run(current.id, async () => {
      const live = this.runs.get(current.team.id);
      if (!live || !this.hasStarted || this.closing.signal.aborted) return;
      const limits = this.limitsOf(current);
      const before = current.run;
      const after = advance((Array.isArray(facts) ? facts : facts()).reduce(afterFact, before), limits);
      if (after !== before || head) await this.rows.save(current.id, before, after, head);
      Object.assign(current, head, { run: after });
      // No step starts while the team is still being created, as it may be after a crash.
      live.runner.keepUpWith(current.team.creation === null ? nextSteps(after, limits) : []);
      await this.announce(live);
    });
  }

  statusOf(team: Team): TeamStatus {
    const current = this.runOf(team);
    const pause = (task: Task): string | null => (current ? pauseOf(this.deps, current, task) : null);
    // Only a dispatch by hand needs the limit, and reading the settings takes time.
    const limit = current?.run.dispatch === 'lead' ? this.limitsOf(current).maxParallel : undefined;
    return statusOf(team, current, this.deps.registry, pause, limit);
  }

  /** Like `statusOf`, but a team that was disbanded still shows how its run ended. */
  async lastingStatusOf(team: Team): Promise<TeamStatus> {
    const stored = team.phase === 'disbanded' ? await this.rows.ofTeam(team.id) : null;
    return stored ? statusOf(team, { ...stored, team }, this.deps.registry, () => null) : this.statusOf(team);
  }

  private drop(teamId: string): void {
    void this.runs.get(teamId)?.runner.halt();
    this.runs.delete(teamId);
  }

  private async announce(live: Live): Promise<void> {
    const { teams, bus, nativeTeams, log } = this.deps;
    const { team, run } = live.current;
    if (live.announced === run || team.phase === 'disbanded') return;
    const status = this.statusOf(team);
    if (status.phase !== team.phase) log.info(`Team ${team.name} is ${status.phase}`);
    if (status.phase !== team.phase || status.reason !== team.reason)
      await teams.update(team, { phase: status.phase, reason: status.reason });
    live.announced = run;
    nativeTeams.showTasks(team, nativeTasksOf(run));
    bus.publish({ type: 'run', workspace: team.workspace, status });
  }

  private round(): void {
    const { registry, clock, log } = this.deps;
    this.cancelRound = clock.after(ROUND_MS, () => this.round());
    for (const current of this.unfinished().filter(({ run }) => phaseOf(run).phase !== 'blocked')) {
      const seen = (): Fact[] =>
        factsFrom(
          current.run,
          (task) => this.sight(registry.get(agentIdOf(current, task))),
          this.sight(leadOf(registry, current.team)),
          (task) => pauseOf(this.deps, current, task) !== null,
        );
      this.apply(current, seen).catch((error: unknown) =>
        log.error(`Could not watch team ${current.team.name}`, messageOf(error)),
      );
    }
  }

  private sight(agent: Agent | undefined): Sighting | null {
    if (!agent) return null;
    const { clock, mailbox } = this.deps;
    const view = viewOf(agent);
    const key = `${view.since} ${view.prompt?.id ?? ''}`;
    const known = this.sightings.get(agent);
    const since = known?.key === key ? known.since : clock.now();
    this.sightings.set(agent, { key, since });
    return {
      ...view,
      forMs: clock.now() - since,
      hasMail: mailbox.openFor(agent).length > 0,
      isBetweenTurns: isAtRest(agent.progress),
    };
  }

  private limitsOf(current: TeamRun): Limits {
    const { wishes } = this.deps.settings.ifReadable(current.team.workspace) ?? DEFAULT_SETTINGS;
    return { ...wishes, isPaused: (task) => pauseOf(this.deps, current, task) !== null };
  }
}
