import type { GeniePaths } from '../../../protocol/paths';
import type { BudgetView, Limits } from '../../../protocol/usage';
import type { Agent } from '../../entities/agent';
import { Budget } from '../../entities/budget';
import { readUserSettings, type SettingsReader } from '../../config/settings/reader';
import type { Settings } from '../../config/settings/schema';
import type { Store } from '../../system/store/store';
import { payersOf } from '../../state/teams/payers';
import type { Teams } from '../../state/teams/teams';
import type { Ledger } from '../transcripts/ledger';
import { hasLimit, standingOf, type Owner } from './limits';

/** An agent or a team. */
export interface BudgetOwner extends Owner {
  id: string;
  workspace: string;
}

export interface BudgetsDependencies {
  paths: GeniePaths;
  store: Store;
  ledger: Ledger;
  settings: SettingsReader;
  teams: Teams;
}

export function asOwner(scope: Owner['scope'], of: Omit<BudgetOwner, 'scope'>): BudgetOwner {
  return { scope, id: of.id, name: of.name, workspace: of.workspace };
}

/** The limits of agents and teams, and where each stands. */
export class Budgets {
  private readonly chosen = new Map<string, Partial<Limits>>();
  private readonly lastGoodSettings = new Map<string, Settings>();

  constructor(private readonly deps: BudgetsDependencies) {}

  async load(): Promise<void> {
    for (const { ownerId, limits } of await this.deps.store.db.manager.find(Budget)) {
      this.chosen.set(ownerId, limits);
    }
  }

  async set(owner: BudgetOwner, change: Partial<Limits>, { reset }: { reset: boolean }): Promise<void> {
    const given = Object.entries<number | null | undefined>(change).filter(
      ([, limit]) => limit !== undefined,
    );
    const limits = { ...(reset ? {} : this.chosen.get(owner.id)), ...Object.fromEntries(given) };
    await this.deps.store.db.manager.upsert(Budget, { ownerId: owner.id, limits }, ['ownerId']);
    this.chosen.set(owner.id, limits);
  }

  /** A typo in a settings file must not lift a budget, so the last settings that could be read stay in force. */
  settingsOf(workspace: string): Settings {
    try {
      const { settings } = this.deps.settings.forWorkspace(workspace);
      this.lastGoodSettings.set(workspace, settings);
      return settings;
    } catch {
      return this.lastGoodSettings.get(workspace) ?? readUserSettings(this.deps.paths).settings;
    }
  }

  /** False while the workspace's file has been broken since the controller started. */
  knowsLimitsIn(workspace: string): boolean {
    return this.lastGoodSettings.has(workspace);
  }

  /** The agent and the teams that pay for it, as far as they have a budget. */
  ownersOver(agent: Agent): BudgetOwner[] {
    const payers = payersOf(this.deps.teams, agent).map((team) => asOwner('team', team));
    const owners = [asOwner('agent', agent), ...payers];
    return owners.filter((owner) => hasLimit(this.limitsOf(owner)));
  }

  /** The others among `agents` for whom a team pays that also pays for this one. */
  sharersWith(agent: Agent, agents: Agent[]): Agent[] {
    const payers = payersOf(this.deps.teams, agent);
    if (payers.length === 0) return [];
    return agents.filter(
      (other) => other !== agent && payersOf(this.deps.teams, other).some((team) => payers.includes(team)),
    );
  }

  async standingOf(owner: BudgetOwner): Promise<BudgetView> {
    const spenders = owner.scope === 'team' ? await this.everyMember(owner) : [owner.id];
    const totals = await this.deps.ledger.totalsOf(spenders, this.settingsOf(owner.workspace));
    return standingOf(owner, this.limitsOf(owner), totals);
  }

  private limitsOf({ id, scope, workspace }: BudgetOwner): Limits {
    const { tokens, usd } = this.settingsOf(workspace).budgets[scope];
    return { tokens: tokens ?? null, usd: usd ?? null, ...this.chosen.get(id) };
  }

  /** With their forks, and killed ones too, but not those of an earlier team of the same name. */
  private async everyMember(team: BudgetOwner): Promise<string[]> {
    const members = await this.deps.store.db.query<{ id: string }[]>(
      `SELECT agents.id FROM agents JOIN teams ON teams.name = agents.team AND teams.host = agents.host
       WHERE teams.id = $1 AND agents.created_at >= teams.created_at`,
      [team.id],
    );
    // As text, since Postgres refuses to look into JSON that holds a NUL.
    const mentioning = await this.deps.store.db.query<Pick<Agent, 'id' | 'options'>[]>(
      'SELECT id, options FROM agents WHERE strpos(options::text, $1) > 0',
      [team.id],
    );
    const apart = mentioning.filter(({ options }) => options.paidBy?.includes(team.id));
    return [...members, ...apart].map(({ id }) => id);
  }
}
