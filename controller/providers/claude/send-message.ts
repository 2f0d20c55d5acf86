import { asFields, asText } from '../../domain/log-format';
import type { NativeSend } from '../team-channel';

export const SEND_TOOL = 'SendMessage';

/** No agent's name has a `+`, so Claude Code finds nobody; and the second hook still learns who was meant. */
const DIVERTED = 'genie+';

/**
 * Recognises a native message. Denying the call would show the model an error, so it is sent
 * to a recipient that does not exist, and its result is replaced.
 */
export function readSend(payload: unknown): NativeSend | null {
  const hook = asFields(payload);
  if (hook.tool_name !== SEND_TOOL) return null;
  const hookEventName = hook.hook_event_name;
  const input = asFields(hook.tool_input);
  const to = asText(input.to).trim();
  if (hookEventName === 'PreToolUse') {
    const updatedInput = { ...input, to: `${DIVERTED}${to}` };
    // Without `allow`, plan mode opens a dialog that no hook announces.
    const divert = { hookSpecificOutput: { hookEventName, permissionDecision: 'allow', updatedInput } };
    return { step: 'starting', to, divert };
  }
  if (hookEventName !== 'PostToolUse' || !to.startsWith(DIVERTED)) return null;
  return {
    step: 'diverted',
    to: to.slice(DIVERTED.length),
    callId: asText(hook.tool_use_id),
    text: typeof input.message === 'string' ? input.message : JSON.stringify(input.message ?? ''),
    report: (updatedToolOutput) => ({ hookSpecificOutput: { hookEventName, updatedToolOutput } }),
  };
}
