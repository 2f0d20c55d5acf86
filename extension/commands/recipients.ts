import type { AgentView } from '../../protocol/agents';
import { reachOf } from '../../protocol/reach';
import type { Genie } from '../genie';
import { pickAgent } from './pickers';

/** `pickAgent` among those that a message can reach. */
export function pickRecipient(
  genie: Genie,
  target: unknown,
  title: string,
  among: (agent: AgentView) => boolean = () => true,
): Promise<AgentView | undefined> {
  return pickAgent(genie, target, {
    title,
    among: (agent) => among(agent) && reachOf(agent, genie.model.run(agent.team ?? '')) !== 'never',
    none: 'There is no agent to write to.',
  });
}
