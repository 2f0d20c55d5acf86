import { In, IsNull, Not, Raw, type DataSource } from 'typeorm';
import { LINK_PREFIX } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import { atHost } from '../../../protocol/hosts';
import type { Caller } from '../../../protocol/methods/define';
import { oneLine } from '../../../protocol/text';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import { matchAgents } from '../../state/agents/resolver';
import type { ApprovalQueue } from '../../state/approvals/queue';
import { Agent } from '../../entities/agent';
import { Approval } from '../../entities/approval';
import { Team } from '../../entities/team';
import { sameName } from '../../support/names';
import type { Teams } from '../../state/teams/teams';
import type { Projects, Site } from './projects';
import type { HostScope } from './remote-rows';
import type { Roster } from './roster';

export interface LocatorDependencies {
  db: DataSource;
  host: string;
  registry: AgentRegistry;
  directory: Directory;
  teams: Teams;
  queue: ApprovalQueue;
  projects: Projects;
  roster: Roster;
}

/** `engineer@box` is the engineer of the host box. */
export function splitHost(reference: string): { name: string; host?: string } {
  const [, name, host] = /^([^@]+)@(.+)$/.exec(reference.trim()) ?? [];
  return name === undefined ? { name: reference } : { name, host };
}

/**
 * Finds what a request names among the other hosts' rows. This host's own come first, and need no database.
 * Null means that it is not another host's, which leaves the answer or the error to this host's handler.
 */
export class Locator {
  constructor(private readonly deps: LocatorDependencies) {}

  async agent(caller: Caller, reference: string, teamName: string | undefined): Promise<Agent | null> {
    const { db, registry, directory, roster } = this.deps;
    const { name, host } = splitHost(reference);
    if (sameName(host ?? null, this.deps.host)) return null;
    const team = teamName === undefined ? null : await this.team(caller, teamName);
    const own = team ? null : await directory.scopeEverOf(caller, teamName && splitHost(teamName).name);
    if (own?.isDisbanded && !host) return null;
    // Pane ids such as %1 repeat on every host, so one without a host always means this host's.
    if (own && !host && (name.startsWith('%') || matchAgents(name, own, registry.all()).length > 0))
      return null;

    const only = host === undefined ? team?.host : (await roster.get(host)).name;
    const workspace = own?.workspace ?? (await directory.workspaceOf(caller));
    const sites = await this.sites(workspace, only);
    const word = name.trim().toLowerCase().replace(LINK_PREFIX, '').split('/').at(-1) ?? '';
    const isWord = Raw((column) => `lower(${column}) = :word`, { word });
    const where = [
      ...sites.flatMap((site) =>
        [{ name: isWord }, { role: isWord }, { pane: word }].map((by) => ({ ...site, ...by })),
      ),
      { host: only ?? In(await this.otherHosts()), id: startsWith(word) },
    ];
    const rows = await db.manager.find(Agent, { where, order: { createdAt: 'ASC' } });
    const named = rows.map((row) => ({
      ...(row as Pick<Agent, 'id' | 'name' | 'role' | 'team' | 'pane'>),
      workspace: sites.some((site) => isAt(site, row)) ? workspace : '',
      row,
    }));
    const matching = (isKilled: boolean): Agent[] =>
      matchAgents(
        name,
        { workspace, team: team?.name ?? null, isDisbanded: own?.isDisbanded ?? team?.phase === 'disbanded' },
        named.filter(({ row }) => (row.status === 'killed') === isKilled),
      ).map(({ row }) => row);

    const living = theOnly(reference, 'agents', matching(false));
    if (living) return living;
    const killed = matching(true).at(-1);
    if (only === undefined)
      return killed && own && matchAgents(name, own, await registry.killed()).length === 0 ? killed : null;
    if (killed) return killed;
    throw new GenieError(
      'not_found',
      `There is no agent "${oneLine(name, 80)}" on ${only}. 'genie ls' lists them.`,
    );
  }

  async team(caller: Caller, reference: string): Promise<Team | null> {
    const { teams, directory, roster } = this.deps;
    const { name, host } = splitHost(reference);
    if (host === undefined ? teams.find(name) : sameName(host, this.deps.host)) return null;
    const only = host && (await roster.get(host)).name;
    // A team's name is unique on its host, so a person can name it from any folder.
    const isAnywhere = only && caller.session === undefined;
    const sites = isAnywhere ? [{ host: only }] : await this.sites(await directory.workspaceOf(caller), only);
    const rows = (await this.teamsAt(sites)).filter((team) => sameName(team.name, name));
    const living = rows.filter(({ phase }) => phase !== 'disbanded');
    const found = theOnly(reference, 'teams', living) ?? (only ? rows.at(-1) : undefined);
    if (found || !only) return found ?? null;
    throw new GenieError(
      'not_found',
      `There is no team "${oneLine(name, 80)}" on ${only}. 'genie team ls' lists them.`,
    );
  }

  /** Where a person names no team and this host has none: the project's only one. */
  async teamMeant(caller: Caller, reference: string | undefined): Promise<Team | null> {
    if (reference !== undefined) return this.team(caller, reference);
    const { teams, directory } = this.deps;
    const workspace = await directory.workspaceOf(caller);
    if (directory.agentOf(caller) ?? teams.list(workspace).length > 0) return null;
    const living = (await this.teamsAt(await this.sites(workspace))).filter(
      ({ phase }) => phase !== 'disbanded',
    );
    if (living.length < 2) return living[0] ?? null;
    const candidates = living.map(({ name, host }) => atHost(name, host));
    throw new GenieError('ambiguous', `Name the team: ${candidates.join(', ')}.`, { candidates });
  }

  /** By id or prefix; as on one host, a pending one is preferred. */
  async approval(reference: string): Promise<Approval | null> {
    const { db, queue, host } = this.deps;
    const prefix = reference.trim().toLowerCase();
    const own = queue.pending().filter(({ id }) => id.startsWith(prefix));
    if (prefix === '' || own.some(({ id }) => id === prefix)) return null;
    const where = { host: In(await this.otherHosts()), id: startsWith(prefix) };
    const pending = await db.manager.findBy(Approval, { ...where, decision: IsNull() });
    if (pending.length > 0 && pending.length + own.length > 1) {
      const candidates = [...own, ...pending].map(({ id }) => id);
      const message = `Several approvals start with "${prefix}". Give more of the id.`;
      throw new GenieError('ambiguous', message, { candidates });
    }
    if (pending.length + own.length > 0) return pending[0] ?? null;
    if (await db.manager.existsBy(Approval, { ...where, host })) return null;
    return db.manager.findOneBy(Approval, { ...where, decision: Not(IsNull()) });
  }

  /** Where on that host the caller's project is. */
  async checkout(caller: Caller, host: string): Promise<Site> {
    const workspace = await this.deps.directory.workspaceOf(caller);
    const [site] = await this.sites(workspace, host);
    if (site) return site;
    throw new GenieError(
      'not_found',
      `The host "${host}" has no known checkout of the repository in ${workspace}. Clone it there, and run 'genie hosts' in the clone once.`,
    );
  }

  /**
   * Throws if an agent names something in another project. Ids are found in every project, and
   * the other host would assume that the agent belongs there.
   */
  async checkReach(agent: Agent, destination: Site): Promise<void> {
    if ((await this.sites(agent.workspace)).some((site) => isAt(site, destination))) return;
    throw new GenieError(
      'forbidden',
      `An agent may not reach into another project on the host ${destination.host}. Ask the person you work for to do it.`,
    );
  }

  private async sites(workspace: string, only?: string): Promise<Site[]> {
    return (await this.deps.projects.sitesOf(workspace)).filter(({ host }) => (only ?? host) === host);
  }

  private async teamsAt(sites: HostScope[]): Promise<Team[]> {
    const where = sites.map((site) => ({ ...site, ready: true }));
    return sites.length === 0 ? [] : this.deps.db.manager.find(Team, { where, order: { createdAt: 'ASC' } });
  }

  private async otherHosts(): Promise<string[]> {
    await this.deps.roster.refresh();
    return this.deps.roster.others().map(({ name }) => name);
  }
}

export function isAt(site: Site, { host, workspace }: Site): boolean {
  return site.host === host && site.workspace === workspace;
}

function startsWith(prefix: string): ReturnType<typeof Raw> {
  return Raw((column) => `starts_with(CAST(${column} AS text), :prefix)`, { prefix });
}

function theOnly<Row extends Agent | Team>(reference: string, kind: string, rows: Row[]): Row | undefined {
  if (rows.length < 2) return rows[0];
  const names = rows.map(({ name, host }) => atHost(name, host));
  // One host can have two checkouts of a project.
  const candidates = new Set(names).size === names.length ? names : rows.map(({ id }) => id);
  throw new GenieError(
    'ambiguous',
    `"${oneLine(reference, 128)}" names ${rows.length} ${kind}: ${candidates.join(', ')}. Use one of these names.`,
    { candidates },
  );
}
