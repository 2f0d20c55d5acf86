import type { AgentView } from '../../protocol/agents';
import { describeStopped } from '../../protocol/chat';
import { reachOf, type Reach } from '../../protocol/reach';
import type { TeamStatus } from '../../protocol/runs';
import type { TeamView } from '../../protocol/teams';

/** Whom a message to the team would reach now. */
export function audienceOf(
  { phase }: TeamView,
  members: AgentView[],
  status: TeamStatus | undefined,
): string {
  const named = (reach: Reach): string[] =>
    members
      .filter((agent) => agent.provider !== 'shell' && reachOf(agent, status) === reach)
      .map(({ name }) => name);
  const [live, stopped] = [named('now'), named('once-resumed')];
  if (live.length === 0 && phase === 'done')
    return 'The team is done, so chat reaches nobody. Sending offers Revise with your text.';
  const now = live.length > 0 ? `Reaches ${live.join(', ')}.` : 'Reaches nobody now.';
  return stopped.length > 0 ? `${now} ${describeStopped(stopped)}` : now;
}
