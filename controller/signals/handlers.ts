import { GenieError } from '../../protocol/errors';
import type { Departures } from '../agents/departures';
import type { Directory } from '../agents/directory';
import type { AgentRegistry } from '../agents/registry';
import type { PostOffice } from '../messages/post-office';
import { providers } from '../providers/providers';
import type { HandlersOf } from '../rpc/handlers';

export interface SignalHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  postOffice: PostOffice;
  departures: Departures;
}

export function signalHandlers(deps: SignalHandlerDependencies): HandlersOf<'signals'> {
  const { registry, directory, postOffice, departures } = deps;
  return {
    async 'signals/done'({ requestId, summary }, call) {
      const agent = directory.agentOf(call.caller);
      if (!agent || !providers[agent.provider].converses) {
        throw new GenieError(
          'usage',
          "'genie done' is an agent's own signal, and you are no agent. To end one, use 'genie stop <agent>'.",
        );
      }
      if (summary?.trim()) {
        const parent = registry.get(agent.parentId);
        const to = parent ?? { workspace: agent.workspace };
        await postOffice.send({ id: requestId, to, body: summary }, call);
      }
      await departures.stopAfterTurn(agent);
      return { message: 'Noted. End your turn now; you will then be stopped.' };
    },
  };
}
