import type { ProviderName } from '../../protocol/agents';
import type { Settings } from '../config/settings/schema';
import type { Agent } from '../entities/agent';
import type { Environment } from '../support/programs';
import { providerViews } from './installed';
import { providerOf } from './providers';

/** Another provider that is installed, and that could keep the agent's limits. */
export function otherProviderFor(
  agent: Agent,
  settings: Settings,
  env: Environment,
): ProviderName | undefined {
  const { planning, toolLimits, sandbox } = agent.options;
  if (planning) return undefined;
  return providerViews(settings, env).find(({ name, isInstalled, isGuarded, hasSandbox }) => {
    const keepsLimits =
      isGuarded && (!toolLimits || providerOf(name).limitsTools) && (!sandbox || hasSandbox);
    return name !== agent.provider && isInstalled && keepsLimits;
  })?.name;
}
