import type { ProviderName } from '../../../protocol/agents';
import type { GeniePaths } from '../../../protocol/paths';
import { providerOf } from '../../providers/providers';
import { policyOf } from './places';

const POLICY_GONE =
  "The files of your sandbox are gone, so nothing may run. A person can bring them back with 'genie stop' and 'genie resume'.";

interface Subject {
  id: string;
  provider: ProviderName;
  options: { sandbox?: boolean | undefined };
}

/** The answer to a hook about a call that no deny rule stands against, where the agent's sandbox decides it. */
export function sandboxAnswer(paths: GeniePaths, agent: Subject, payload: unknown): unknown {
  if (!agent.options.sandbox) return undefined;
  const provider = providerOf(agent.provider);
  const event = provider
    .readHook(payload)
    .find((each) => each.type === 'tool-starting' || each.type === 'permission');
  if (!event) return undefined;
  const policy = policyOf(paths, agent.id);
  if (policy) return provider.sandboxAnswer?.(payload, event.call, policy);
  const refusal = { type: 'block', rule: 'the sandbox', message: POLICY_GONE } as const;
  return event.type === 'tool-starting' ? provider.hookOutput?.(refusal, payload) : undefined;
}
