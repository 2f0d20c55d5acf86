import { GenieError } from '../../../protocol/errors';
import type { SignalResult } from '../../../protocol/methods/signals';
import type { StopAfterTurn } from '../../agents/supervision/stop-after-turn';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { PostOffice } from '../../agents/messages/post-office';
import { providerOf } from '../../providers/providers';
import type { Call, HandlersOf } from '../../system/rpc/handlers';
import { END_TURN, type WishSignals } from './signals';

export interface SignalHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  postOffice: PostOffice;
  stopAfterTurn: StopAfterTurn;
  wishSignals: WishSignals;
  /** Reports to a parent on another host. False if that parent is out of reach, or is a shell. */
  reportAfar?: (
    report: { requestId: string | undefined; to: string; text: string },
    call: Call,
  ) => Promise<boolean>;
}

/**
 * Outside a wish, a signal is a report to whoever started the agent. If that is a shell, which would run
 * the text, the user gets it.
 */
export function signalHandlers(deps: SignalHandlerDependencies): HandlersOf<'signals'> {
  const { registry, directory, postOffice, stopAfterTurn, wishSignals } = deps;

  function signaller(verb: string, { caller }: Call): Agent {
    const agent = directory.agentOf(caller);
    if (agent && providerOf(agent.provider).converses) return agent;
    throw new GenieError(
      'usage',
      `'genie ${verb}' is an agent's own signal, and you are no agent. Name a wish's group, or end an agent with 'genie stop <agent>'.`,
    );
  }

  async function report(agent: Agent, id: string | undefined, body: string, call: Call): Promise<void> {
    const { parentId: to, options } = agent;
    const isAfar = to !== null && options.spawnedFrom !== undefined;
    if (isAfar && (await deps.reportAfar?.({ requestId: id, to, text: body }, call))) return;
    const parent = registry.get(to);
    const reader = parent && providerOf(parent.provider).converses ? parent : { workspace: agent.workspace };
    await postOffice.send({ id, to: reader, body }, call);
  }

  /** The reply to a signal. Only an agent is also told to end its turn. */
  function closing(message: string, { caller }: Call): SignalResult {
    return { message: directory.agentOf(caller) ? `${message} ${END_TURN}` : message };
  }

  return {
    async 'signals/done'(params, call) {
      const message = await wishSignals.done(params, call.caller);
      if (message !== null) return closing(message, call);
      const agent = signaller('done', call);
      const body = [params.summary, params.reason].filter((text) => text?.trim()).join('\n\n');
      if (body !== '') await report(agent, params.requestId, body, call);
      await stopAfterTurn.stopAfterTurn(agent);
      return { message: 'Noted. End your turn now; you will then be stopped.' };
    },

    async 'signals/blocked'(params, call) {
      if (params.reason.trim() === '')
        throw new GenieError('usage', 'The reason is empty. Say what is in the way.');
      const message = await wishSignals.blocked(params, call.caller);
      if (message !== null) return closing(message, call);
      await report(signaller('blocked', call), params.requestId, `I am blocked: ${params.reason}`, call);
      return { message: 'Passed on. End your turn now; a reply will wake you.' };
    },

    async 'signals/verdict'(params, call) {
      const message = await wishSignals.verdict(params, call.caller);
      const body = [`Verdict: ${params.verdict}`, params.notes].filter(Boolean).join('\n\n');
      if (message === null) await report(signaller('verdict', call), params.requestId, body, call);
      return closing(message ?? 'Passed on.', call);
    },
  };
}
