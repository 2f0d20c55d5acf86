import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { shortRef } from '../../system/git/checkouts';
import { isAncestor } from '../../system/git/history';
import { branchStateOf } from '../teams/leftovers';
import { tipOf } from './context';
import { GitHub } from './github';
import { freshBase } from './upstream';

export interface Merge {
  /** The merged pull request, if there is one. */
  pr: string | null;
  into: string;
  /** Why the team has to stay all the same. */
  obstacle: string | null;
}

/**
 * How a team's work reached its base, or null if it has not. GitHub is asked first, since it also knows a merge whose
 * conflicts were resolved there. `fetched` collects the bases that have been fetched, so that each is fetched once.
 */
export async function mergeOf(teams: Teams, team: Team, fetched: Set<string>): Promise<Merge | null> {
  const git = teams.gitOf(team);
  const asked = Promise.resolve(GitHub.for(teams, team)?.view());
  const pull = await asked.catch(() => undefined);
  const merged = pull?.state === 'MERGED' ? { pr: pull.url, into: team.base } : null;
  if (merged) {
    const isWhole = await isAncestor(git, await tipOf(git, team), pull?.headRefOid ?? '').catch(() => false);
    if (isWhole) return { ...merged, obstacle: null };
  }

  const base = `${team.baseRemote?.name ?? ''}/${team.base}`;
  if (!fetched.has(base)) {
    fetched.add(base);
    // Without the network, what was last fetched still shows a merge.
    await freshBase(teams, git, team).catch(() => undefined);
  }
  const state = await branchStateOf(git, team);
  if (state.name === 'merged') {
    const obstacle = pull?.state === 'OPEN' ? `Its pull request ${pull.url} is still open.` : null;
    return { pr: null, into: shortRef(state.into), obstacle };
  }
  if (merged) return { ...merged, obstacle: `${team.branch} has commits that the pull request lacks.` };
  // Git sees no merge, so a failure of `gh` may have hidden one.
  await asked;
  return null;
}
