import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { IsNull, Not } from 'typeorm';
import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import type { TeamView } from '../../../protocol/teams';
import { oneLine } from '../../../protocol/text';
import { Team } from '../../entities/team';
import { Git } from '../../system/git/run';
import { gitFoldersOf } from '../../system/git/workspace';
import { addWorktree, holdsWork, undoWorktree } from '../../system/git/worktrees';
import { amended } from '../../system/sandbox/amend';
import type { Sandbox } from '../../system/sandbox/command';
import { TeamGuard } from '../../system/sandbox/git-guard';
import type { SettingsReader } from '../../config/settings/reader';
import type { Store } from '../../system/store/store';
import type { EventBus } from '../../support/event-bus';
import { isWithin, readJson, replaceFile } from '../../support/files';
import type { Log } from '../../support/log';
import { nameKey, sameName, suggestion } from '../../support/names';
import type { Environment } from '../../support/programs';
import { KeyedQueue } from '../../support/serial';
import type { Sandboxes } from '../sandboxes/sandboxes';
import { TeamEnvironments } from './environments';
import { mirrorFile } from './places';
import type { WorktreeRows } from './worktree-rows';

export interface TeamsDeps {
  store: Store;
  paths: GeniePaths;
  host: string;
  bus: EventBus;
  log: Log;
  settings: SettingsReader;
  worktreeRows: WorktreeRows;
  sandboxes: Sandboxes;
  membersOf: (team: string) => string[];
  denyRulesOf: (team: Team) => string[];
}

export function checkLiving(team: Team): void {
  if (team.phase !== 'disbanded') return;
  throw new GenieError('invalid_state', `The team "${team.name}" was disbanded. Create a new one.`);
}

export function teamView(team: Team, living: string[]): TeamView {
  const { id, name, phase, reason, branch, base, worktree, workspace, host, wish, pr } = team;
  const members = phase === 'disbanded' ? [] : living;
  return {
    id,
    name,
    phase,
    reason,
    branch,
    base,
    worktree,
    workspace,
    host,
    wish,
    sandboxed: team.isSandboxed,
    members,
    pr,
    ...nobodyHomeOf(team),
  };
}

/** For the team's view and status. It is left out once the team has ended, when nothing is asked any more. */
export function nobodyHomeOf({ phase, nobodyHomeSince }: Team): Pick<TeamView, 'nobodyHomeSince'> {
  const hasEnded = phase === 'done' || phase === 'disbanded';
  return nobodyHomeSince && !hasEnded ? { nobodyHomeSince: nobodyHomeSince.toISOString() } : {};
}

/** This host's teams. A row is written before its branch and worktree, and removed after them. */
export class Teams {
  /** By workspace: git cannot fetch into a repository, or add and remove its worktrees, twice at once. */
  readonly repositories = new KeyedQueue();
  /** By name: disbanding, and taking a creation back. */
  readonly endings = new KeyedQueue();
  /** A disbanded team holds its name until its worktrees are gone. */
  private readonly byName = new Map<string, Team>();
  /** By name: those whose rows were copied or imported. Their worktrees and branches are another home's. */
  private readonly foreign = new Map<string, Team>();
  private readonly updates = new KeyedQueue();
  private readonly environments: TeamEnvironments;
  /** What each team last looked like to the world, as JSON. */
  private readonly announced = new Map<string, string>();

  constructor(readonly deps: TeamsDeps) {
    this.environments = new TeamEnvironments(deps.paths);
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
    for (const team of rows.filter((row) => !teams.includes(row)))
      this.foreign.set(nameKey(team.name), Object.assign(team, { reason: foreignText(team) }));
    await this.deps.worktreeRows.load(teams);
    for (const team of teams) {
      if (team.ready) this.byName.set(nameKey(team.name), team);
      else
        await this.recover(team).catch((error: unknown) =>
          log.error(`Could not undo the team ${team.name}`, error),
        );
    }
    for (const team of this.all()) {
      const json = jsonOf(this.viewOf(team));
      if (json === jsonOf(readJson(mirrorFile(paths, team.name)))) this.announced.set(team.id, json);
      else this.announce(team);
    }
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
      this.foreign.get(nameKey(name)) ??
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
    this.refuseForeign(name);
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
    const env = this.environments.read(team) ?? process.env;
    if (!team.isSandboxed) return new Git(team.workspace, env);
    const { paths, sandboxes, worktreeRows } = this.deps;
    const { workspace } = team;
    const guard = new TeamGuard({
      main: new Git(workspace, env),
      own: { path: team.worktree, branch: team.branch },
      others: () => worktreeRows.of(team),
      scripts: paths.sandboxes,
      sandboxIn: (cwd, { movesBranch }) => {
        const owner = cwd === workspace ? team.id : movesBranch ? committerIn(cwd) : cwd;
        return sandboxes.prepare({ owner, workspace, cwd, env: env as Environment, movesBranch });
      },
    });
    return new Git(workspace, env, {}, guard);
  }

  /** Removes the files of the sandboxes that genie has used in a worktree. */
  removeSandboxesIn(worktree: string): void {
    for (const owner of [worktree, committerIn(worktree), setupIn(worktree)])
      this.deps.sandboxes.remove(owner);
  }

  /** The sandbox for what genie itself runs in one of the team's checkouts. Null if the team has none. */
  async sandboxIn(team: Team, cwd: string): Promise<Sandbox | null> {
    if (!team.isSandboxed) return null;
    const { workspace } = team;
    const env = this.environmentOf(team);
    const deny = this.deps.denyRulesOf(team);
    return this.deps.sandboxes.prepare({ owner: cwd, workspace, cwd, env, movesBranch: false, deny });
  }

  /** The same for the set-up, which may also update the worktree's own clones of its submodules. */
  async setupSandboxIn(team: Team, cwd: string): Promise<Sandbox | null> {
    if (!team.isSandboxed) return null;
    const request = { workspace: team.workspace, cwd, env: this.environmentOf(team), movesBranch: false };
    const modules = path.join((await gitFoldersOf(this.gitOf(team).at(cwd))).gitDir, 'modules');
    const sandbox = await this.deps.sandboxes.prepare({ ...request, owner: setupIn(cwd) });
    return amended(sandbox, { readOnly: sandbox.policy.readOnly.filter((folder) => folder !== modules) });
  }

  /** Stores, mirrors and publishes. Disbanded is final, so work that ends late changes nothing. */
  update(
    team: Team,
    changes: Partial<
      Pick<Team, 'phase' | 'reason' | 'wish' | 'pr' | 'creation' | 'nobodyHomeSince' | 'refusals'>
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
    const { store, paths, worktreeRows } = this.deps;
    this.environments.remove(team);
    this.deps.sandboxes.remove(team.id);
    rmSync(mirrorFile(paths, team.name), { force: true });
    await store.db.manager.update(Team, { id: team.id }, { rescued, creation: null });
    team.rescued = rescued;
    this.byName.delete(nameKey(team.name));
    this.announced.delete(team.id);
    await worktreeRows.delete(worktreeRows.of(team));
  }

  private refuseForeign(name: string): void {
    const team = this.foreign.get(nameKey(name));
    if (team) throw new GenieError('invalid_state', foreignText(team));
  }

  /** Disbands another home's team in this database alone, which frees its name. Does nothing to this home's own. */
  async forgetIfForeign(team: Team): Promise<void> {
    if (this.foreign.get(nameKey(team.name)) !== team) return;
    const rescued = [
      `Only this GENIE_HOME has forgotten it. ${team.worktree} and its branches are untouched.`,
    ];
    const changes = { phase: 'disbanded' as const, reason: null, creation: null, rescued };
    await this.deps.store.db.manager.update(Team, { id: team.id }, changes);
    Object.assign(team, changes);
    this.foreign.delete(nameKey(team.name));
  }

  /** Makes a planned team real, or leaves nothing of it. */
  async add(team: Team, env: Environment): Promise<void> {
    this.refuseForeign(team.name);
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
    const { store, paths, bus, log, worktreeRows } = this.deps;
    const mirror = mirrorFile(paths, team.name);
    this.byName.delete(nameKey(team.name));
    if (this.announced.delete(team.id)) {
      bus.publish({
        type: 'team',
        workspace: team.workspace,
        team: { ...this.viewOf(team), phase: 'disbanded' },
      });
    }
    try {
      await store.db.manager.update(Team, { id: team.id }, { ready: false });
      await undoWorktree(this.gitOf(team), team);
      await worktreeRows.delete(worktreeRows.of(team));
      this.environments.remove(team);
      this.deps.sandboxes.remove(team.id);
      this.removeSandboxesIn(team.worktree);
      if (existsSync(mirror)) rmSync(mirror);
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
    const { paths, bus, log } = this.deps;
    const view = this.viewOf(team);
    const json = jsonOf(view);
    if (this.announced.get(team.id) === json) return;
    this.announced.set(team.id, json);
    try {
      replaceFile(mirrorFile(paths, team.name), json);
    } catch (error) {
      log.error(`Could not write the mirror of the team ${team.name}`, error);
    }
    bus.publish({ type: 'team', workspace: team.workspace, team: view });
  }
}

/** The owner of the sandbox for a commit's hooks, which unlike others may move the worktree's branch. */
function committerIn(worktree: string): string {
  return `commit in ${worktree}`;
}

function foreignText({ name, worktree }: Team): string {
  return `The team "${name}" belongs to the GENIE_HOME that this one was copied or restored from, which has its worktree ${worktree}. Steer it there. Here, 'genie team disband ${name}' only forgets it.`;
}

function setupIn(worktree: string): string {
  return `set-up in ${worktree}`;
}

function jsonOf(view: unknown): string {
  return `${JSON.stringify(view, null, 2)}\n`;
}
