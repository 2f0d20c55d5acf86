import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Teams } from './teams';

/** The teams whose budgets cover an agent: its own, and those that it was forked or spawned from. */
export function payersOf(teams: Teams, { team, options }: Agent): Team[] {
  const own = team === null ? undefined : teams.find(team);
  const others = options.paidBy
    ? teams.all().filter(({ id }) => id !== own?.id && options.paidBy?.includes(id))
    : [];
  return own ? [own, ...others] : others;
}

/** The `paidBy` of a new agent in the team `own`, which comes from these agents. */
export function payersAfter(teams: Teams, origins: (Agent | undefined)[], own?: Team): string[] | undefined {
  const payers = origins.flatMap((agent) => (agent ? payersOf(teams, agent) : []));
  const ids = payers.map(({ id }) => id).filter((id) => id !== own?.id);
  return ids.length > 0 ? [...new Set(ids)] : undefined;
}
