import { messageOf } from '../../../protocol/errors';
import type { CleanReport } from '../../../protocol/methods/runs';
import { WISH_SOURCE } from '../../../protocol/runs';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { isFolder } from '../../support/files';
import { runProgram } from '../../support/programs';
import { DAY_MS } from '../../support/times';
import { changesIn } from '../../system/git/changes';
import type { Disbander } from '../teams/disbander';
import type { Teams } from '../../state/teams/teams';
import type { Worktrees } from '../teams/worktrees';
import { leadOf } from './context';
import { mergeOf, type Merge } from './team-merge';

const STOPPED_DAYS = 7;

type TeamsCleaned = Omit<CleanReport, 'trash'>;

export interface CleanDependencies {
  teams: Teams;
  worktrees: Worktrees;
  disbander: Disbander;
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
}

/** Removes merged teams and long-stopped agents. An agent that can be resumed goes only with `force`. */
export async function clean(
  deps: CleanDependencies,
  workspace: string,
  { dryRun, force }: { dryRun: boolean; force: boolean },
): Promise<TeamsCleaned> {
  const { teams, worktrees, disbander, registry, lifecycle } = deps;
  const report: TeamsCleaned = { teams: [], agents: [], kept: [], resumable: [], freedBytes: 0 };
  const fetched = new Set<string>();
  for (const team of teams.all().filter((each) => each.workspace === workspace && each.creation === null)) {
    const { name } = team;
    let merge: Merge | null = null;
    try {
      merge = await mergeOf(teams, team, fetched);
      if (merge === null) continue;
      const reason = merge.obstacle ?? (await reasonToKeep(deps, team, merge));
      if (reason !== null) throw new Error(reason);
      const resumable = resumableIn(deps, team).map((agent) => agent.name);
      report.resumable.push(...resumable);
      if (resumable.length > 0 && !force) {
        report.kept.push({
          name,
          reason: `It has stopped agents that can be resumed: ${resumable.join(', ')}.`,
        });
        continue;
      }
      if (dryRun) await disbander.checkNothingUnsaved(team);
      const bytes = await sizeOf(worktrees.of(team).map(({ path }) => path));
      const agents = registry.all().flatMap((agent) => (agent.team === name ? agent.name : []));
      const { rescued } = dryRun ? { rescued: [] } : await disbander.disband(team, { force: false });
      report.teams.push({ name, pr: merge.pr, mergedInto: merge.into, agents, rescued });
      report.freedBytes += bytes;
    } catch (error) {
      // A failure is not worth reporting for a team that shows no sign of being merged.
      if (merge !== null || team.pr !== null) report.kept.push({ name, reason: messageOf(error) });
    }
  }

  const cutoff = Date.now() - STOPPED_DAYS * DAY_MS;
  for (const agent of registry.all().filter((each) => each.workspace === workspace)) {
    const isOld = isDown(agent) && agent.since.getTime() < cutoff;
    const isNeeded = agent.team !== null && teams.find(agent.team)?.phase !== 'done';
    if (!isOld || isNeeded) continue;
    const goesWithTeam = report.teams.some(({ name }) => name === agent.team);
    if (goesWithTeam) continue;
    if (lifecycle.canResume(agent)) {
      if (!report.resumable.includes(agent.name)) report.resumable.push(agent.name);
      if (!force) continue;
    }
    if (!dryRun) await registry.exclusive(agent, (locked) => isDown(agent) && lifecycle.kill(locked));
    report.agents.push(agent.name);
  }
  return report;
}

function isDown({ status }: Agent): boolean {
  return status === 'stopped' || status === 'failed';
}

/** Without those that a finished wish has stopped: their work is what was merged. */
function resumableIn({ registry, lifecycle }: CleanDependencies, team: Team): Agent[] {
  const isWishDone = team.wish !== null && team.phase === 'done';
  const isOfWish = (agent: Agent): boolean =>
    agent.source === WISH_SOURCE || agent === leadOf(registry, team);
  return registry
    .all()
    .filter((agent) => agent.team === team.name && isDown(agent) && lifecycle.canResume(agent))
    .filter((agent) => !(isWishDone && isOfWish(agent)));
}

async function reasonToKeep(
  { teams, registry }: CleanDependencies,
  team: Team,
  { pr }: Merge,
): Promise<string | null> {
  if (pr === null && team.wish !== null && team.phase !== 'done') return 'Its wish has not ended.';
  if (registry.running().some((agent) => agent.team === team.name && agent.progress.turn === 'running'))
    return 'An agent is working in it.';
  const isChanged =
    isFolder(team.worktree) && (await changesIn(teams.gitOf(team).at(team.worktree))).length > 0;
  return isChanged ? `${team.worktree} has uncommitted changes.` : null;
}

export async function sizeOf(folders: string[]): Promise<number> {
  // du fails on a file that is unreadable or has just gone, and still prints its total.
  const { stdout = '' } = await runProgram('du', ['-skc', ...folders]).catch(
    (error: unknown) => error as { stdout?: string },
  );
  return Number(/(\d+)\s+\S+\s*$/.exec(stdout)?.[1] ?? 0) * 1024;
}
