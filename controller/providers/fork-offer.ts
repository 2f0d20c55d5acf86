import { AGENT_PROVIDERS, type ProviderName } from '../../protocol/agents';
import type { Settings } from '../config/settings/schema';
import type { Agent } from '../entities/agent';
import type { Environment } from '../support/programs';
import { findProgramOf, providerOf } from './providers';

/** Another provider that is installed, and that could keep the agent's limits. */
export function otherProviderFor(
  agent: Agent,
  settings: Settings,
  env: Environment,
): ProviderName | undefined {
  if (agent.options.planning) return undefined;
  return AGENT_PROVIDERS.find((name) => {
    const provider = providerOf(name);
    const keepsLimits = !agent.options.toolLimits || provider.limitsTools;
    return name !== agent.provider && keepsLimits && findProgramOf(provider, settings, env) !== null;
  });
}
