import type { ProviderName } from '../../../protocol/agents';
import type { GeniePaths } from '../../../protocol/paths';
import { SANDBOX_GONE } from '../../domain/sandbox';
import { providerOf } from '../../providers/providers';
import { policyOf } from './places';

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
  const refusal = { type: 'block', rule: 'the sandbox', message: SANDBOX_GONE } as const;
  return event.type === 'tool-starting' ? provider.hookOutput?.(refusal, payload) : undefined;
}
