import { GenieError } from '../../../protocol/errors';
import { Team } from '../../entities/team';
import { nameKey } from '../../support/names';
import type { Store } from '../../system/store/store';

/** The teams whose rows were copied or imported. Their worktrees and branches are another home's. */
export class ForeignTeams {
  private readonly byName = new Map<string, Team>();

  constructor(private readonly store: Store) {}

  add(team: Team): void {
    this.byName.set(nameKey(team.name), Object.assign(team, { reason: foreignText(team) }));
  }

  find(name: string): Team | undefined {
    return this.byName.get(nameKey(name));
  }

  refuse(name: string): void {
    const team = this.find(name);
    if (team) throw new GenieError('invalid_state', foreignText(team));
  }

  /** Disbands one in this database alone, which frees its name. Does nothing to this home's own teams. */
  async forget(team: Team): Promise<void> {
    if (this.find(team.name) !== team) return;
    const rescued = [
      `Only this GENIE_HOME has forgotten it. ${team.worktree} and its branches are untouched.`,
    ];
    const changes = { phase: 'disbanded' as const, reason: null, creation: null, rescued };
    await this.store.db.manager.update(Team, { id: team.id }, changes);
    Object.assign(team, changes);
    this.byName.delete(nameKey(team.name));
  }
}

function foreignText({ name, worktree }: Team): string {
  return `The team "${name}" belongs to the GENIE_HOME that this one was copied or restored from, which has its worktree ${worktree}. Steer it there. Here, 'genie team disband ${name}' only forgets it.`;
}
