// Refuses the rewinds that would go behind the back of a wish's run.
import { GenieError } from '../../../protocol/errors';
import { WISH_SOURCE } from '../../../protocol/runs';
import { hasEnded, nameOf, type Task } from '../../domain/run';
import type { Agent } from '../../entities/agent';
import type { Checkpoint } from '../../entities/checkpoint';
import type { Teams } from '../../state/teams/teams';
import { agentIdOf, type TeamRun } from '../wishes/context';
import type { WishEngine } from '../wishes/engine';

export interface WishGuardDependencies {
  teams: Teams;
  engine: Pick<WishEngine, 'runOf'>;
}

/** The task that the agent works on, if any. Throws if it has handed its work in, after which its worktree may be gone. */
export function openTaskOf(deps: WishGuardDependencies, agent: Agent): Task | undefined {
  const current = agent.source === WISH_SOURCE ? runOf(deps, agent) : undefined;
  const task = current?.run.tasks.find((one) => agentIdOf(current, one) === agent.id);
  if (task?.state === 'merged')
    throw refusal(agent, `the work of ${nameOf(task)} has been merged. ${revise(agent)}`);
  if (task?.state === 'validating')
    throw refusal(agent, 'its work is being checked. Try again if the checks send it back.');
  return task;
}

/** `head` is where its checkout is now. Returns whether the agent works on a task. */
export function checkWish(
  deps: WishGuardDependencies,
  agent: Agent,
  checkpoint: Checkpoint,
  head: string | null,
): boolean {
  const current = runOf(deps, agent);
  const isOnTeamsBranch =
    current && !hasEnded(current.run) && checkpoint.branch === `refs/heads/${current.team.branch}`;
  if (isOnTeamsBranch && checkpoint.head !== head)
    throw refusal(
      agent,
      `work has been merged into the team's branch since that checkpoint. ${revise(agent)}`,
    );
  const task = openTaskOf(deps, agent);
  if (task && checkpoint.prompt.messageId === agent.id)
    throw refusal(
      agent,
      `before its first turn it had no brief. Start it afresh with 'genie reset ${task.id}'.`,
    );
  return task !== undefined;
}

function runOf({ teams, engine }: WishGuardDependencies, agent: Agent): TeamRun | undefined {
  const team = agent.team === null ? undefined : teams.find(agent.team);
  return team && engine.runOf(team);
}

function refusal({ name }: Agent, why: string): GenieError {
  return new GenieError('invalid_state', `"${name}" can't be rewound: ${why}`);
}

function revise({ team }: Agent): string {
  return `Ask for a change with 'genie team revise ${team ?? ''}'.`;
}
