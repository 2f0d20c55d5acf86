import type { PermissionMode } from '../../../protocol/agents';
import type { Agent } from '../../entities/agent';
import type { Provider } from '../../providers/provider';

/** How much each mode allows unasked. */
const BREADTH: Record<PermissionMode, number> = {
  plan: 0,
  dontAsk: 1,
  manual: 1,
  default: 1,
  acceptEdits: 2,
  auto: 3,
  bypassPermissions: 4,
};

/**
 * The agent's current mode, which a person may have changed in the pane. Undefined where it
 * runs in the provider's default and no hook has named that.
 */
export function modeNow({ progress, options }: Agent): PermissionMode | undefined {
  return progress.mode ?? options.permissionMode;
}

export function breadthOfMode(mode: PermissionMode): number {
  return BREADTH[mode];
}

export function breadthOf(agent: Agent): number {
  return agent.options.readOnly ? 0 : BREADTH[modeNow(agent) ?? 'manual'];
}

/** The parent's mode, or the widest below it that the child's provider has. Two providers' defaults need not be alike. */
export function inheritedMode(parent: Agent, provider: Provider): PermissionMode | undefined {
  const mode = modeNow(parent) ?? (parent.provider === provider.name ? undefined : 'manual');
  if (mode === undefined || provider.modes.includes(mode)) return mode;
  return provider.modes.findLast((other) => BREADTH[other] < BREADTH[mode]);
}

export function noWiderThanManual(mode: PermissionMode | undefined): PermissionMode {
  return mode !== undefined && BREADTH[mode] <= BREADTH.manual ? mode : 'manual';
}
