import { existsSync } from 'node:fs';
import type { KeptRule } from '../../../protocol/methods/rules';
import type { GeniePaths } from '../../../protocol/paths';
import type { TeamView } from '../../../protocol/teams';
import type { Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import { DEFAULT_SETTINGS, type Settings } from '../../config/settings/schema';
import { isBare, mayBeSparse } from '../../system/git/checkouts';
import {
  guardRecords,
  teamRecords,
  type GuardRecord,
  type GuardRecords,
  type TeamRecords,
} from './rule-records';

type Subject = Omit<GuardRecord, 'deny' | 'had'>;
type DenyRules = GuardRecord['had'];

/**
 * The permission settings that hold for an agent, with the rules of its profile. A checkout or the agent itself can
 * take a deny rule out of the repository's files, so it stays with the agent, its children and its team until it is lifted.
 */
export class AgentRules {
  private readonly agents: GuardRecords;
  private readonly teams: TeamRecords;

  constructor(
    private readonly paths: GeniePaths,
    private readonly settings: SettingsReader,
    private readonly roles: Roles,
  ) {
    this.agents = guardRecords(paths);
    this.teams = teamRecords(paths);
  }

  /** While one of their files is broken, nothing is allowed by rule and the last deny rules still hold. */
  of(agent: Subject): Settings['permissions'] {
    let read, allowed, written;
    try {
      read = this.settings.forWorkspace(agent.workspace);
      allowed = this.roles.of(agent)?.profile['permissions.allow'] ?? [];
      written = this.writtenFor(agent);
    } catch {
      const deny = this.recordOf(agent.id)?.deny ?? limitsOf(agent);
      return { ...DEFAULT_SETTINGS.permissions, timeout: 0, deny };
    }
    const general = read.settings.permissions;
    const had = this.hadBy(agent, written);
    const deny = denyOf(agent, had);
    unlessFull(() => this.agents.set(agent.id, { ...agent, deny, had }));
    unlessFull(() => this.passToTeam(agent, had));
    const permissions = { ...general, allow: [...general.allow, ...allowed], deny };
    // Outside a wish, an agent's prompts wait for a person unless the user has asked for a time-out.
    return agent.options.grants || read.keys.includes('permissions.timeout')
      ? permissions
      : { ...permissions, timeout: 0 };
  }

  /** The deny rules of the settings, and those of the repository that the team has kept. */
  ofTeam({ name, workspace }: Pick<TeamView, 'name' | 'workspace'>): string[] {
    const team = this.teams.get(name);
    const { user, repository } = this.settings.denyRules(workspace, team?.checkouts);
    return union(user, repository, team?.repository);
  }

  recordOf(agentId: string): GuardRecord | undefined {
    return this.agents.get(agentId);
  }

  /** A fork has all the deny rules of its source, also those that their files have lost. */
  passOn(sourceId: string, fork: Subject): void {
    const [source, own] = [this.recordOf(sourceId)?.had, this.inheritedBy(fork)];
    const both = (origin: keyof DenyRules): string[] => union(source?.[origin], own[origin]);
    const had = { user: both('user'), repository: both('repository'), profile: both('profile') };
    this.agents.set(fork.id, { ...fork, had, deny: denyOf(fork, had) });
  }

  /** A team has the repository's deny rules from its creation, which may be long before its first member starts. */
  noteTeam(team: Pick<TeamView, 'id' | 'name' | 'workspace' | 'phase' | 'worktree' | 'origin'>): void {
    const { id, name, workspace, phase, origin } = team;
    if (phase === 'disbanded') {
      this.teams.remove(name);
      return;
    }
    const known = this.teams.get(name);
    if (known?.id === id) return;
    const checkouts = origin ? [origin] : [];
    // Where the user has no checkout, or one that may leave the file out, the rules of the team's base count.
    const main = this.settings.checkouts.mainOf(workspace);
    const ofBase = isBare(main) || mayBeSparse(main) ? [team.worktree] : [];
    let repository;
    try {
      ({ repository } = this.settings.denyRules(workspace, [...checkouts, ...ofBase]));
    } catch {
      return;
    }
    const start = known && known.id === undefined ? known : { workspace, checkouts, repository };
    unlessFull(() => this.teams.set(name, { ...start, id }));
  }

  /** The rules that hold in this workspace although their files have lost them. Throws while a file is broken. */
  kept(workspace: string): KeptRule[] {
    const found = new Map<string, KeptRule>();
    const add = (rules: string[], holders: 'agents' | 'teams', name: string): void => {
      for (const rule of new Set(rules)) {
        const entry = found.get(rule) ?? { rule, agents: [], teams: [] };
        found.set(rule, { ...entry, [holders]: [...entry[holders], name].sort() });
      }
    };
    for (const agent of this.agentsIn(workspace)) add(this.lostBy(agent), 'agents', agent.name ?? agent.id);
    for (const name of this.teams.keys()) add(this.lostByTeam(name, workspace), 'teams', name);
    return [...found.values()];
  }

  /** Whoever's files still have one of these rules gets it again with their next call. */
  lift(workspace: string, rules: string[]): void {
    const rest = (list: string[]): string[] => without(list, rules);
    for (const name of this.teams.keys()) {
      const team = this.teams.get(name);
      if (team?.workspace !== workspace) continue;
      const profiles = team.profiles.map((profile) => ({ ...profile, rules: rest(profile.rules) }));
      this.teams.set(name, { ...team, repository: rest(team.repository), profiles });
    }
    for (const agent of this.agentsIn(workspace)) {
      const { user, repository, profile } = agent.had;
      const had = { user: rest(user), repository: rest(repository), profile: rest(profile) };
      this.agents.set(agent.id, { ...agent, had, deny: denyOf(agent, had) });
      this.of(agent);
    }
  }

  /** What the files say now. */
  private writtenFor(agent: Subject): DenyRules {
    const profile = this.roles.of(agent)?.profile['permissions.deny'] ?? [];
    return { ...this.settings.denyRules(agent.workspace, agent.options.checkouts), profile };
  }

  private hadBy(agent: Subject, written: DenyRules): DenyRules {
    const earlier = this.recordOf(agent.id)?.had ?? this.inheritedBy(agent);
    const team = agent.team ? this.teams.get(agent.team) : undefined;
    const ofCast = team?.profiles.find(({ cast }) => cast === castOf(agent));
    return {
      // Whoever edits their own settings lifts a rule by that. A deleted file lifts nothing.
      user: existsSync(this.paths.settings) ? written.user : earlier.user,
      repository: union(written.repository, earlier.repository, team?.repository),
      profile: union(written.profile, earlier.profile, ofCast?.rules),
    };
  }

  /** Of the parent's profile, a child gets only the lost rules: shedding the others takes an approval. */
  private inheritedBy({ parentId }: Subject): DenyRules {
    const parent = parentId ? this.recordOf(parentId) : undefined;
    if (!parent) return { user: [], repository: [], profile: [] };
    return { ...parent.had, profile: without(parent.had.profile, this.writtenFor(parent).profile) };
  }

  private passToTeam(agent: Subject, had: DenyRules): void {
    if (!agent.team) return;
    const team = this.teams.get(agent.team) ?? { workspace: agent.workspace, checkouts: [], profiles: [] };
    const own = { cast: castOf(agent), rules: had.profile };
    const others = team.profiles.filter(({ cast }) => cast !== own.cast);
    const profiles = [...others, own].sort((one, other) => one.cast.localeCompare(other.cast));
    const checkouts = union(team.checkouts, agent.options.checkouts);
    this.teams.set(agent.team, { ...team, checkouts, repository: had.repository, profiles });
  }

  private agentsIn(workspace: string): GuardRecord[] {
    const records = this.agents.keys().flatMap((id) => this.recordOf(id) ?? []);
    return records.filter((agent) => agent.workspace === workspace);
  }

  private lostBy(agent: GuardRecord): string[] {
    const written = this.writtenFor(agent);
    return without(denyOf(agent, this.hadBy(agent, written)), denyOf(agent, written));
  }

  private lostByTeam(name: string, workspace: string): string[] {
    const team = this.teams.get(name);
    if (team?.workspace !== workspace) return [];
    const { user, repository } = this.settings.denyRules(workspace, team.checkouts);
    const ofProfiles = team.profiles.flatMap(({ cast, rules }) => {
      const [role = '', ...personas] = cast.split(' ');
      const found = this.roles.of({ workspace, role: role === '' ? null : role, options: { personas } });
      return without(rules, found?.profile['permissions.deny'] ?? []);
    });
    return without([...team.repository, ...ofProfiles], [...user, ...repository]);
  }
}

/** The limits that an agent started with are also flags of its program, so nothing lifts them. */
function limitsOf({ options }: Subject): string[] {
  return options.toolLimits?.rules ?? [];
}

function denyOf(agent: Subject, { user, repository, profile }: DenyRules): string[] {
  return union(user, repository, profile, limitsOf(agent));
}

function castOf({ role, options }: Subject): string {
  return [role ?? '', ...(options.personas ?? [])].join(' ');
}

function union(...lists: (string[] | undefined)[]): string[] {
  return [...new Set(lists.flatMap((list) => list ?? []))];
}

function without(rules: string[], others: string[]): string[] {
  return rules.filter((rule) => !others.includes(rule));
}

function unlessFull(write: () => void): void {
  try {
    write();
  } catch {
    // A full disk must not keep the rules from being applied.
  }
}
