import { GenieError } from '../../../protocol/errors';
import { WISH_SOURCE } from '../../../protocol/runs';
import type { Agent } from '../../entities/agent';
import { isFolder } from '../../support/files';

/** Whether mail waits until somebody resumes it. */
export function isDown({ status }: Agent): boolean {
  return status === 'stopped' || status === 'failed';
}

/** Whether it is a wish's agent whose worktree went with its assignment, so that it can never be resumed. */
export function isSpent(agent: Agent): boolean {
  return isDown(agent) && agent.source === WISH_SOURCE && !isFolder(agent.cwd);
}

export function refuseIfSpent(agent: Agent): void {
  if (!isSpent(agent)) return;
  throw new GenieError(
    'invalid_state',
    `"${agent.name}" has ended its assignment and can't be resumed, so it would never read this. Write to another member, or ask for a change with 'genie team revise ${agent.team ?? ''} "<text>"'.`,
  );
}
