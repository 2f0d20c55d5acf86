import { existsSync, rmSync } from 'node:fs';
import { GenieError } from '../../protocol/errors';
import type { GeniePaths } from '../../protocol/paths';
import type { TeamView } from '../../protocol/teams';
import { oneLine } from '../../protocol/text';
import { Team } from '../entities/team';
import { Git } from '../git/run';
import { addWorktree, holdsWork, undoWorktree } from '../git/worktrees';
import type { SettingsReader } from '../settings/reader';
import type { Store } from '../store/store';
import type { EventBus } from '../support/event-bus';
import { readJson, replaceFile } from '../support/files';
import type { Log } from '../support/log';
import { suggestion } from '../support/names';
import { mirrorFile, nameKey } from './places';

export type { Team };
export type { LeadRequest } from './creator';
export { teamHandlers } from './handlers';

export interface TeamsDeps {
  store: Store;
  paths: GeniePaths;
  host: string;
  bus: EventBus;
  log: Log;
  settings: SettingsReader;
  membersOf: (team: string) => string[];
}

/** This host's teams. A row is written before its branch and worktree, and removed after them. */
export class Teams {
  private readonly byName = new Map<string, Team>();
  /** What each team last looked like to the world, as JSON. */
  private readonly announced = new Map<string, string>();

  constructor(readonly deps: TeamsDeps) {}

  /** Reads the rows, and undoes creations that a kill interrupted. */
  async load(): Promise<void> {
    const { store, paths, host, bus, log } = this.deps;
    for (const team of await store.db.manager.find(Team, { where: { host }, order: { createdAt: 'ASC' } })) {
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
      const team = event.type === 'agent' && event.agent.team !== null && this.find(event.agent.team);
      if (team) this.announce(team);
    });
  }

  all(): Team[] {
    return [...this.byName.values()];
  }

  /** In any letter case. */
  find(name: string): Team | undefined {
    return this.byName.get(nameKey(name));
  }

  get(name: string): Team {
    const team = this.find(name);
    if (team) return team;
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

  viewOf({ id, name, phase, branch, base, worktree, workspace, host }: Team): TeamView {
    const members = this.deps.membersOf(name);
    return { id, name, phase, branch, base, worktree, workspace, host, wish: null, members, pr: null };
  }

  /** Makes a planned team real, or leaves nothing of it. */
  async add(team: Team, git: Git): Promise<void> {
    const { manager } = this.deps.store.db;
    // The row of an undo that failed would hold the name for good, though its place is free again.
    await manager.delete(Team, { host: team.host, name: team.name, ready: false });
    await manager.insert(Team, team);
    try {
      await addWorktree(git, team);
      await this.admit(team);
    } catch (error) {
      await this.discard(team, git);
      throw error;
    }
  }

  /** Takes back a team that nobody has worked in. What cannot be undone now is undone at the next start. */
  async discard(team: Team, git: Git): Promise<void> {
    const { store, paths, bus, log } = this.deps;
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
      await undoWorktree(git, team);
      if (existsSync(mirror)) rmSync(mirror);
      await store.db.manager.delete(Team, { id: team.id });
    } catch (error) {
      log.error(`Could not undo the team ${team.name}`, error);
    }
  }

  private async recover(team: Team): Promise<void> {
    const git = new Git(team.workspace);
    if (await holdsWork(git, team)) {
      this.deps.log.info(`Kept the half-created team ${team.name}, because its worktree holds work`);
      await this.admit(team);
    } else {
      await this.discard(team, git);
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

function jsonOf(view: unknown): string {
  return `${JSON.stringify(view, null, 2)}\n`;
}
