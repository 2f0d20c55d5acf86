import { LEAD_ROLE } from '../../../protocol/agents';
import type { AgentLifecycle } from '../../agents/launch/lifecycle';
import type { AgentLogs } from '../../state/agents/agent-logs';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Spawner } from '../../agents/launch/spawner';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { gitAsGenie } from '../../system/git/commit';
import type { Git } from '../../system/git/run';
import type { Mailbox } from '../../state/messages/mailbox';
import type { Roles } from '../../config/roles/roles';
import type { SettingsReader } from '../../config/settings/reader';
import type { AwakeClock } from '../../support/clock';
import { derivedId } from '../../support/derived-id';
import type { EventBus } from '../../support/event-bus';
import type { Teams } from '../../state/teams/teams';
import type { Worktrees } from '../teams/worktrees';
import type { Fact } from './facts';
import type { Task } from '../../domain/run';
import type { StoredRun } from './run-store';

export interface StepDependencies {
  registry: AgentRegistry;
  logs: AgentLogs;
  lifecycle: AgentLifecycle;
  spawner: Spawner;
  mailbox: Mailbox;
  teams: Teams;
  worktrees: Worktrees;
  settings: SettingsReader;
  roles: Roles;
  bus: EventBus;
  clock: AwakeClock;
}

/** A run and its team. `run` is always the latest state. */
export type TeamRun = StoredRun & { team: Team };

/** What a step works with. */
export interface StepContext extends StepDependencies {
  current: TeamRun;
  /** Aborts when the step is no longer due. */
  signal: AbortSignal;
  /** Stores a fact before the step has ended. */
  report: (fact: Fact) => Promise<void>;
}

/** The id of a task's agent. It is derived, so that spawning again after a crash finds the same agent. */
export function agentIdOf({ id }: StoredRun, task: Task, round: number = task.round): string {
  return derivedId(id, 'agent', task.id, String(round));
}

export function worktreeLabelOf({ kind, id }: Task): string {
  return kind === 'group' ? `group-${id.toLowerCase().replace(/[^a-z\d]+/g, '-')}` : id;
}

export function leadOf(registry: AgentRegistry, team: Team): Agent | undefined {
  return registry.all().find((agent) => agent.team === team.name && agent.role === LEAD_ROLE);
}

export function gitOf(teams: Teams, team: Team): Promise<Git> {
  return gitAsGenie(teams.gitOf(team));
}

export function tipOf(git: Git, team: Team): Promise<string> {
  return git.run(['rev-parse', '--verify', `refs/heads/${team.branch}`]);
}

/**
 * Reruns the set-up if a merge calls for it, as by changing a lockfile. A failure shows in its
 * pane, and is ignored here.
 */
export async function setUpAgain({ worktrees, current }: StepContext, label: string): Promise<void> {
  await worktrees.refresh(current.team, label).catch(() => undefined);
}
