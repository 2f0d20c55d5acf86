// Whose changes are meant, where they are, and what they are compared with.
import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import type { Directory } from '../../state/agents/directory';
import type { Teams } from '../../state/teams/teams';
import type { WorktreeRows } from '../../state/teams/worktree-rows';
import { inertGit } from '../../system/git/inert';
import { Git } from '../../system/git/run';
import { commitAt, forkPoint } from './diff';

export interface WorkDependencies {
  directory: Directory;
  teams: Teams;
  worktreeRows: WorktreeRows;
}

/** An agent, or without one, a team. */
export interface Subject {
  agent?: string;
  team?: string;
}

/** Whose changes are reviewed. `worktree` is set when the agent works in another worktree than the team's own. */
export type Work = { team: Team; agent?: Agent; worktree?: Worktree } | { team?: undefined; agent: Agent };

export async function workOf(
  { directory, teams, worktreeRows }: WorkDependencies,
  subject: Subject,
  caller: Caller,
): Promise<Work> {
  if (subject.agent === undefined) {
    if (subject.team === undefined) throw new GenieError('usage', 'Name an agent or a team.');
    return { team: teams.get(subject.team) };
  }
  const agent = await directory.find(caller, { agent: subject.agent, team: subject.team });
  const team = agent.team === null ? undefined : teams.find(agent.team);
  if (!team) return { agent };
  const worktree = worktreeRows.at(agent.cwd);
  if (worktree?.branch && worktree.path !== team.worktree) return { team, agent, worktree };
  // In a wish's team, nobody works in the team's own worktree.
  return team.wish === null && worktree ? { team, agent } : { team };
}

export async function gitOf({ teams }: WorkDependencies, work: Work): Promise<Git> {
  if (work.team) return teams.gitOf(work.team).at(work.worktree?.path ?? work.team.worktree);
  const git = work.agent.options.sandbox ? inertGit(work.agent.cwd) : new Git(work.agent.cwd);
  return git.at(await git.run(['rev-parse', '--show-toplevel']));
}

export function baseOf(work: Work, git: Git): Promise<string> {
  if (!work.team) return commitAt(git, work.agent.createdAt);
  const { team, worktree } = work;
  const bases = [`refs/heads/${team.base}`, `refs/remotes/*/${team.base}`];
  return worktree
    ? forkPoint(git, worktree.baseCommit, [`refs/heads/${team.branch}`, ...bases])
    : forkPoint(git, team.baseCommit, bases);
}
