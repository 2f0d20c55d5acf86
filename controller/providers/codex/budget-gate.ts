import type { HookPattern } from '../../../protocol/metering';
import { asFields } from '../../domain/log-format';
import type { BudgetGate } from '../../domain/provider-signals';

export const METERED_HOOKS: HookPattern[] = [{ hook_event_name: 'PreModelRequest' }];

/** Codex has logged the last response when PreModelRequest fires. It waits for that hook, but ignores its answer. */
export function budgetGateOf(payload: unknown): BudgetGate | null {
  return asFields(payload).hook_event_name === 'PreModelRequest' ? { afterCall: null, halt: null } : null;
}
