import { GenieError } from '../../../protocol/errors';
import type { Caller } from '../../../protocol/methods/define';
import { oneLine } from '../../../protocol/text';
import type { Directory } from '../../state/agents/directory';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { sameName } from '../../support/names';
import type { Teams } from '../../state/teams/teams';
import { agentIdOf, type TeamRun } from './context';
import type { WishEngine } from './engine';
import { keyOf } from './parser/ids';
import { titleOf, type Task } from '../../domain/run';

/** Works out which team, run and task a request means. */
export class RunLookup {
  constructor(private readonly deps: { teams: Teams; directory: Directory; engine: WishEngine }) {}

  /** `group` may name the wish, as in `auth-bug#2`. */
  async teamOf(caller: Caller, name: string | undefined, group?: string): Promise<Team> {
    const { teams, directory } = this.deps;
    if (name !== undefined) return teams.get(name);
    const slug = group?.includes('#') ? group.slice(0, group.lastIndexOf('#')) : undefined;
    const isOfWish = (team: Team): boolean => slug === undefined || sameName(team.wish, slug);
    const own = directory.teamAround(caller);
    if (own !== undefined && isOfWish(teams.get(own))) return teams.get(own);

    const workspace = await directory.workspaceOf(caller);
    const all = teams.all().filter((team) => team.workspace === workspace && isOfWish(team));
    const running = all.filter((team) => team.wish !== null && team.phase !== 'done');
    const [only, ...others] = running.length > 0 ? running : all;
    if (only && others.length === 0) return only;
    if (!only) {
      const which =
        slug === undefined ? 'There is no team here' : `No team here runs the wish "${oneLine(slug, 64)}"`;
      const remedy =
        slug === undefined && teams.all().length > 0
          ? "Name one of another repository: 'genie team ls --all' lists them."
          : "Start one with 'genie team create <name> --wish <slug>'.";
      throw new GenieError('not_found', `${which}. ${remedy}`);
    }
    const candidates = [only, ...others].map((team) => team.name);
    throw new GenieError('ambiguous', `Name the team: ${candidates.join(', ')}.`, { candidates });
  }

  /** Like `teamOf`, but a name also finds a team that was disbanded. */
  teamToShow(caller: Caller, name: string | undefined): Promise<Team> {
    return name === undefined ? this.teamOf(caller, name) : this.deps.teams.getEver(name);
  }

  runOf(team: Team): TeamRun {
    const current = this.deps.engine.runOf(team);
    if (current) return current;
    throw new GenieError(
      'invalid_state',
      `The team "${team.name}" runs no wish. Start one with 'genie team create <name> --wish <slug>'.`,
    );
  }

  taskOf({ run, team }: TeamRun, reference: string): Task {
    const id = reference
      .slice(reference.lastIndexOf('#') + 1)
      .trim()
      .replace(/^group\s+/i, '');
    const work = run.tasks.filter(({ kind }) => kind !== 'review');
    const task =
      work.find((each) => sameName(each.id, id)) ?? work.find((each) => keyOf(each.id) === keyOf(id));
    if (task) return task;
    const known = work.map((each) => each.id).join(', ');
    throw new GenieError(
      'not_found',
      `The wish of "${team.name}" has no group "${oneLine(id, 64)}". Its groups are ${known}.`,
    );
  }

  /** The task that this agent was started for, even if another agent has since taken it over. */
  assignmentOf(agent: Agent): { current: TeamRun; task: Task; isCurrent: boolean } | undefined {
    const team = agent.team === null ? undefined : this.deps.teams.find(agent.team);
    const current = team && this.deps.engine.runOf(team);
    for (const task of current?.run.tasks ?? []) {
      for (let round = task.round; current && round > 0; round--) {
        if (agentIdOf(current, task, round) === agent.id)
          return { current, task, isCurrent: round === task.round };
      }
    }
    return undefined;
  }
}

export function notNow(task: Task, consequence: string): GenieError {
  return new GenieError(
    'invalid_state',
    `${titleOf(task)} is ${task.state}: ${consequence}. 'genie status' shows every group.`,
  );
}
