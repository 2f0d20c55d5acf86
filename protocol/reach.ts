import type { AgentView } from './agents';
import { WISH_SOURCE, type TeamStatus } from './runs';

/** When a message gets to an agent: as soon as it can take one, once somebody resumes it, or not at all. */
export type Reach = 'now' | 'once-resumed' | 'never';

/** `run` is that of the agent's team. */
export function reachOf({ name, status, source }: AgentView, run: TeamStatus | undefined): Reach {
  if (status === 'running' || status === 'suspended') return 'now';
  if (status === 'killed') return 'never';
  if (source !== WISH_SOURCE || !run) return 'once-resumed';
  // A wish's agent loses its worktree when its assignment is over, and can't be resumed without it.
  const isAssigned =
    [...run.groups, ...run.fixes].some(
      ({ agent, state }) => agent === name && state !== 'merged' && state !== 'skipped',
    ) || run.reviews.some(({ agent, verdict }) => agent === name && verdict === null);
  return isAssigned ? 'once-resumed' : 'never';
}
