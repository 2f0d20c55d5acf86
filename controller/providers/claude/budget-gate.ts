import type { HookPattern } from '../../../protocol/metering';
import { asFields, asList, asText } from '../../domain/log-format';
import type { BudgetGate } from '../../domain/provider-signals';

/** Scheduled jobs and subagents' reports are prompts too, and a Stop hook can keep a turn going without any tool. */
export const METERED_HOOKS: HookPattern[] = [
  { hook_event_name: 'UserPromptSubmit' },
  { hook_event_name: 'PostToolBatch' },
  { hook_event_name: 'Stop', stop_hook_active: true },
];

/** PostToolBatch fires once all of a response's tools have ended, for subagents too. The log may lag behind it. */
export function budgetGateOf(payload: unknown): BudgetGate | null {
  const hook = asFields(payload);
  if (hook.hook_event_name !== 'PostToolBatch') return null;
  return {
    afterCall: asText(asFields(asList(hook.tool_calls).at(-1)).tool_use_id) || null,
    halt: (stopReason) => ({ continue: false, stopReason }),
  };
}
