import type { ProviderName } from '../../../protocol/agents';
import { castOf } from './cast';
import type { StepDependencies, TeamRun } from './context';
import type { Task } from '../../domain/run';

/**
 * What a task waits for before its agent may start: a budget, or the usage limit of its own provider.
 * Without a task, what keeps any member from answering, so that nobody is reminded.
 */
export function pauseOf(deps: StepDependencies, current: TeamRun, task?: Task): string | null {
  const { registry } = deps;
  const members = registry.all().filter((agent) => agent.team === current.team.name);
  if (members.some(({ status, hold }) => hold && status !== 'stopped')) {
    return 'a budget to be raised';
  }
  const limited = registry.running().filter(({ progress }) => progress.failure?.reason === 'limit');
  if (limited.length === 0) return null;
  const needed = task ? providersOf(deps, current, task) : members.map(({ provider }) => provider);
  const provider = needed.find((name) => limited.some((agent) => agent.provider === name));
  return provider ? `the usage limit of ${provider} to be reset` : null;
}

function providersOf(deps: StepDependencies, current: TeamRun, task: Task): ProviderName[] {
  try {
    return [castOf(deps, { ...current, env: deps.teams.environmentOf(current.team) }, task).provider];
  } catch {
    // The role's or the settings' file is broken, which starting the task will report.
    return [];
  }
}
