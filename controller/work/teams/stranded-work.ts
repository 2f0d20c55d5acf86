import type { Stranded } from '../../domain/stranded';
import type { Team } from '../../entities/team';
import { filesWrittenBy } from '../../history/transcripts/written-files';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Teams } from '../../state/teams/teams';
import { isWithin } from '../../support/files';
import { strandedIn } from '../../system/git/stranded';

/** More would only bloat the stored run. */
const MAX_NAMED = 200;

export interface StrandedDeps {
  teams: Teams;
  registry: Pick<AgentRegistry, 'all' | 'killed'>;
  logs: Pick<AgentLogs, 'logsOf'>;
}

/** The work in one of a team's worktrees that no commit can carry. `given` are commits that are not its own. */
export async function strandedWork(
  { teams, registry, logs }: StrandedDeps,
  team: Team,
  worktree: string,
  given: string[],
): Promise<Stranded[]> {
  const agents = [...registry.all(), ...(await registry.killed())].filter(
    ({ cwd, createdAt }) => isWithin(worktree, cwd) && createdAt >= team.createdAt,
  );
  const main = teams.gitOf(team);
  const written = await filesWrittenBy(agents, logs);
  return (await strandedIn(main.at(worktree), { main, given, written })).slice(0, MAX_NAMED);
}
