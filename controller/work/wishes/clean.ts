import { messageOf } from '../../../protocol/errors';
import type { CleanReport } from '../../../protocol/methods/runs';
import { WISH_SOURCE } from '../../../protocol/runs';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { runProgram } from '../../support/programs';
import { DAY_MS } from '../../support/times';
import type { Disbander } from '../teams/disbander';
import type { Teams } from '../../state/teams/teams';
import type { Worktrees } from '../teams/worktrees';
import { leadOf, tipOf } from './context';
import { GitHub } from './github';

const STOPPED_DAYS = 7;

export interface CleanDependencies {
  teams: Teams;
  worktrees: Worktrees;
  disbander: Disbander;
  registry: AgentRegistry;
  lifecycle: AgentLifecycle;
}

/**
 * Removes merged teams and long-stopped agents. It asks GitHub what is merged, because git
 * can't see a squash merge. An agent that can be resumed goes only with `force`.
 */
export async function clean(
  deps: CleanDependencies,
  workspace: string,
  { dryRun, force }: { dryRun: boolean; force: boolean },
): Promise<CleanReport> {
  const { teams, worktrees, disbander, registry, lifecycle } = deps;
  const report: CleanReport = { teams: [], agents: [], kept: [], resumable: [], freedBytes: 0 };
  for (const team of teams.all().filter((each) => each.workspace === workspace && each.creation === null)) {
    const { name } = team;
    try {
      const pull = await GitHub.for(team, teams.environmentOf(team))?.view();
      if (pull?.state !== 'MERGED') continue;
      const reason = await reasonToKeep(deps, team, pull.headRefOid);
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
      const bytes = await sizeOf(worktrees.of(team).map(({ path }) => path));
      if (!dryRun) await disbander.disband(team, { force: false });
      report.teams.push({ name, pr: pull.url });
      report.freedBytes += bytes;
    } catch (error) {
      // A failure of `gh` is not worth reporting for a team that never had a pull request.
      if (team.pr !== null) report.kept.push({ name, reason: messageOf(error) });
    }
  }

  const cutoff = Date.now() - STOPPED_DAYS * DAY_MS;
  for (const agent of registry.all().filter((each) => each.workspace === workspace)) {
    const isOld = isDown(agent) && agent.since.getTime() < cutoff;
    const isNeeded = agent.team !== null && teams.find(agent.team)?.phase !== 'done';
    if (!isOld || isNeeded) continue;
    const goesWithTeam = report.teams.some(({ name }) => name === agent.team);
    if (!goesWithTeam && lifecycle.canResume(agent)) {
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
  merged: string | null | undefined,
): Promise<string | null> {
  const git = teams.gitOf(team);
  const tip = await tipOf(git, team);
  const isAllMerged =
    tip === merged ||
    (await git.ask(['merge-base', '--is-ancestor', tip, merged ?? '']).catch(() => null)) !== null;
  if (!isAllMerged) return `${team.branch} has commits that the pull request lacks.`;
  if (registry.running().some((agent) => agent.team === team.name && agent.progress.turn === 'running'))
    return 'An agent is working in it.';
  return (await git.at(team.worktree).run(['status', '--porcelain'])) === ''
    ? null
    : `${team.worktree} has uncommitted changes.`;
}

export async function sizeOf(folders: string[]): Promise<number> {
  // du fails on a file that is unreadable or has just gone, and still prints its total.
  const { stdout = '' } = await runProgram('du', ['-skc', ...folders]).catch(
    (error: unknown) => error as { stdout?: string },
  );
  return Number(/(\d+)\s+\S+\s*$/.exec(stdout)?.[1] ?? 0) * 1024;
}
