import { asFields, asList, asText } from '../../domain/log-format';
import type { BudgetGate } from '../../domain/provider-signals';

/** PostToolBatch fires once all of a response's tools have ended, for subagents too. The log may lag behind it. */
export function budgetGateOf(payload: unknown): BudgetGate | null {
  const hook = asFields(payload);
  if (hook.hook_event_name !== 'PostToolBatch') return null;
  return {
    afterCall: asText(asFields(asList(hook.tool_calls).at(-1)).tool_use_id) || null,
    halt: (stopReason) => ({ continue: false, stopReason }),
  };
}
