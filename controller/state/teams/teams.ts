import { IsNull, Not } from 'typeorm';
import { GenieError } from '../../../protocol/errors';
import type { TeamView } from '../../../protocol/teams';
import { oneLine } from '../../../protocol/text';
import { Team } from '../../entities/team';
import { Git } from '../../system/git/run';
import { hookVariables } from '../../system/git/hook-redirect';
import { addWorktree, holdsWork } from '../../system/git/new-worktree';
import { undoWorktree } from '../../system/git/trash/put';
import { removalOf } from './places';
import type { Sandbox } from '../../system/sandbox/command';
import type { SettingsReader } from '../../config/settings/reader';
import type { Store } from '../../system/store/store';
import type { EventBus } from '../../support/event-bus';
import { isWithin } from '../../support/files';
import type { Log } from '../../support/log';
import { nameKey, sameName, suggestion } from '../../support/names';
import type { Environment } from '../../support/programs';
import { KeyedQueue } from '../../support/serial';
import { TeamAnnouncer } from './announcer';
import { TeamEnvironments } from './environments';
import { ForeignTeams } from './foreign';
import { TeamSandboxes, type TeamSandboxesDeps } from './sandboxes';
import { teamView } from './view';

export interface TeamsDeps extends TeamSandboxesDeps {
  store: Store;
  host: string;
  bus: EventBus;
  log: Log;
  settings: SettingsReader;
  membersOf: (team: string) => string[];
}

export function checkLiving(team: Team): void {
  if (team.phase !== 'disbanded') return;
  throw new GenieError('invalid_state', `The team "${team.name}" was disbanded. Create a new one.`);
}

/** This host's teams. A row is written before its branch and worktree, and removed after them. */
export class Teams {
  /** By workspace: git cannot fetch into a repository, or add and remove its worktrees, twice at once. */
  readonly repositories = new KeyedQueue();
  /** By name: disbanding, and taking a creation back. */
  readonly endings = new KeyedQueue();
  readonly foreign: ForeignTeams;
  readonly sandboxes: TeamSandboxes;
  readonly environments: TeamEnvironments;
  /** A disbanded team holds its name until its worktrees are gone. */
  private readonly byName = new Map<string, Team>();
  private readonly updates = new KeyedQueue();
  private readonly announcer: TeamAnnouncer;

  constructor(readonly deps: TeamsDeps) {
    this.environments = new TeamEnvironments(deps.paths);
    this.foreign = new ForeignTeams(deps.store);
    this.sandboxes = new TeamSandboxes(deps);
    this.announcer = new TeamAnnouncer(deps);
  }

  /** Reads the rows, and undoes creations that a kill interrupted. */
  async load(): Promise<void> {
    const { store, paths, host, bus, log } = this.deps;
    const rows = await store.db.manager.find(Team, {
      where: { host, rescued: IsNull() },
      order: { createdAt: 'ASC' },
    });
    const teams = rows.filter(
      (team) => isWithin(paths.worktrees, team.worktree) || this.environments.read(team),
    );
    for (const team of rows.filter((row) => !teams.includes(row))) this.foreign.add(team);
    await this.deps.worktreeRows.load(teams);
    for (const team of teams) {
      if (team.ready) this.byName.set(nameKey(team.name), team);
      else
        await this.recover(team).catch((error: unknown) =>
          log.error(`Could not undo the team ${team.name}`, error),
        );
    }
    for (const team of this.all()) this.announcer.resume(this.viewOf(team));
    bus.subscribe((event) => {
      if (event.type === 'agent') this.announceTeamOf(event.agent);
    });
  }

  announceTeamOf(agent: { team: string | null }): void {
    const team = agent.team !== null && this.find(agent.team);
    if (team) this.announce(team);
  }

  /** Without disbanded ones. */
  all(): Team[] {
    return [...this.byName.values()].filter((team) => team.phase !== 'disbanded');
  }

  /** Disbanded teams whose agents or worktrees are not gone yet. */
  disbanding(): Team[] {
    return [...this.byName.values()].filter((team) => team.phase === 'disbanded');
  }

  /** Oldest first. */
  async disbanded(): Promise<Team[]> {
    const { store, host } = this.deps;
    const where = { host, rescued: Not(IsNull()) };
    return [
      ...(await store.db.manager.find(Team, { where, order: { createdAt: 'ASC' } })),
      ...this.disbanding(),
    ];
  }

  /** The living team of that name, else the last one that had it. */
  async getEver(name: string): Promise<Team> {
    return (
      this.find(name) ??
      this.foreign.find(name) ??
      (await this.disbanded()).findLast((team) => sameName(team.name, name)) ??
      this.get(name)
    );
  }

  /** In any letter case. */
  find(name: string): Team | undefined {
    const team = this.byName.get(nameKey(name));
    return team?.phase === 'disbanded' ? undefined : team;
  }

  get(name: string): Team {
    const team = this.find(name);
    if (team) return team;
    this.foreign.refuse(name);
    const hint = suggestion(
      name,
      this.all().map((known) => known.name),
    );
    throw new GenieError(
      'not_found',
      `There is no team "${oneLine(name, 80)}".${hint} 'genie team ls --all' lists them.`,
    );
  }

  /** The teams of one workspace, or of all. */
  list(workspace: string | null): TeamView[] {
    return this.all()
      .filter((team) => workspace === null || team.workspace === workspace)
      .map((team) => this.viewOf(team));
  }

  viewOf(team: Team): TeamView {
    return teamView(team, this.deps.membersOf(team.name));
  }

  environmentOf(team: Team): Environment {
    const env = this.environments.read(team);
    if (env) return env;
    throw new GenieError(
      'invalid_state',
      `The environment of the team "${team.name}" is gone from ${this.environments.fileOf(team)}. Disband the team and create a new one.`,
    );
  }

  /**
   * Git in the team's repository. For a sandboxed team, it runs nothing that an agent wrote outside the sandbox.
   * It can still take down a team whose environment is gone.
   */
  gitOf(team: Team): Git {
    const env = this.environments.readForGit(team) ?? process.env;
    const main = this.deps.settings.checkouts.mainOf(team.workspace);
    const guard = team.isSandboxed ? this.sandboxes.guardOf(team, main, env as Environment) : undefined;
    return new Git(main, env, hookVariables(team.workspace), guard);
  }

  /** The user's checkouts that the team takes local files from: the one that it was created in, then the main one. */
  checkoutsOf({ workspace, origin }: Team): [string, ...string[]] {
    return this.deps.settings.checkouts.seenFrom(workspace, origin ?? workspace);
  }

  /** Removes the files of the sandboxes that genie has used in a worktree. */
  removeSandboxesIn(worktree: string): void {
    this.sandboxes.removeIn(worktree);
  }

  /** The sandbox for what genie itself runs in one of the team's checkouts. Null if the team has none. */
  async sandboxIn(team: Team, cwd: string): Promise<Sandbox | null> {
    return team.isSandboxed ? this.sandboxes.forCommands(team, cwd, this.environmentOf(team)) : null;
  }

  /** The same for the set-up. */
  async setupSandboxIn(team: Team, cwd: string): Promise<Sandbox | null> {
    if (!team.isSandboxed) return null;
    return this.sandboxes.forSetup(team, this.gitOf(team).at(cwd), this.environmentOf(team));
  }

  /** Stores, mirrors and publishes. Disbanded is final, so work that ends late changes nothing. */
  update(
    team: Team,
    changes: Partial<
      Pick<
        Team,
        | 'phase'
        | 'reason'
        | 'wish'
        | 'pr'
        | 'prReading'
        | 'prPushed'
        | 'prNeed'
        | 'prNotes'
        | 'baseRemote'
        | 'pushRemote'
        | 'creation'
        | 'nobodyHomeSince'
        | 'refusals'
        | 'isSolo'
        | 'stranded'
        | 'merges'
        | 'mergedInto'
      >
    >,
  ): Promise<void> {
    return this.updates.run(team.id, async () => {
      if (team.phase === 'disbanded') return;
      await this.deps.store.db.manager.update(Team, { id: team.id }, changes);
      Object.assign(team, changes);
      this.announce(team);
    });
  }

  /** The last step of disbanding: records what was saved and frees the team's name. Only its row remains. */
  async bury(team: Team, rescued: string[]): Promise<void> {
    const { store, worktreeRows } = this.deps;
    this.environments.remove(team);
    this.sandboxes.removeInMain(team);
    this.announcer.forget(team);
    await store.db.manager.update(Team, { id: team.id }, { rescued, creation: null });
    team.rescued = rescued;
    this.byName.delete(nameKey(team.name));
    await worktreeRows.delete(worktreeRows.of(team));
  }

  /** Makes a planned team real, or leaves nothing of it. */
  async add(team: Team, env: Environment): Promise<void> {
    this.foreign.refuse(team.name);
    const { manager } = this.deps.store.db;
    // A failed undo can leave a row that is not ready, which would block this name for good.
    await manager.delete(Team, { host: team.host, name: team.name, ready: false });
    await manager.insert(Team, team);
    try {
      this.environments.save(team, env);
      await addWorktree(this.gitOf(team), team);
      await this.admit(team);
    } catch (error) {
      await this.discard(team);
      throw error;
    }
  }

  /** Takes back a team that nobody has worked in. What cannot be undone now is undone at the next start. */
  async discard(team: Team): Promise<void> {
    const { store, log, worktreeRows } = this.deps;
    this.byName.delete(nameKey(team.name));
    this.announcer.retract(this.viewOf(team));
    try {
      await store.db.manager.update(Team, { id: team.id }, { ready: false });
      await undoWorktree(this.gitOf(team), removalOf(this.deps.paths, team), team.baseCommit);
      await worktreeRows.delete(worktreeRows.of(team));
      this.environments.remove(team);
      this.sandboxes.removeInMain(team);
      this.removeSandboxesIn(team.worktree);
      this.announcer.forget(team);
      await store.db.manager.delete(Team, { id: team.id });
    } catch (error) {
      log.error(`Could not undo the team ${team.name}`, error);
    }
  }

  private async recover(team: Team): Promise<void> {
    if (await holdsWork(this.gitOf(team), team)) {
      this.deps.log.info(`Kept the half-created team ${team.name}, because its worktree holds work`);
      await this.admit(team);
    } else {
      await this.discard(team);
    }
  }

  private async admit(team: Team): Promise<void> {
    await this.deps.store.db.manager.update(Team, { id: team.id }, { ready: true });
    team.ready = true;
    this.byName.set(nameKey(team.name), team);
    this.announce(team);
  }

  /** Updates the mirror and tells clients, if the team has changed. */
  announce(team: Team): void {
    this.announcer.announce(this.viewOf(team));
  }
}
