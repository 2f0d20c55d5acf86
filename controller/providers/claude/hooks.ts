import { signalsOf, type HookPayload } from '../hook-payload';
import type { Signal } from '../signals';

/** Claude Code opens a dialog at start-up for an event name that it does not know. */
export const HOOK_EVENTS = [
  'SessionStart',
  'UserPromptSubmit',
  'PreToolUse',
  'PermissionRequest',
  'PostToolUse',
  'PostToolUseFailure',
  'PostToolBatch',
  'Stop',
  'StopFailure',
  'Interrupt',
] as const;

export function readHook(payload: unknown): Signal[] {
  return signalsOf(payload, readEvent);
}

function readEvent(payload: HookPayload): Signal | null {
  switch (payload.hook_event_name) {
    case 'UserPromptSubmit':
      return { type: 'prompt', text: payload.prompt ?? '' };
    case 'PermissionRequest':
      return { type: 'dialog-expected' };
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return { type: 'tool-ended' };
    case 'Stop':
    case 'Interrupt':
      return { type: 'turn-ended', background: Boolean(payload.background_tasks?.length) };
    case 'StopFailure':
      return {
        type: 'turn-failed',
        failure: {
          reason: payload.error === 'rate_limit' ? 'limit' : 'error',
          text: payload.last_assistant_message ?? `API error: ${payload.error ?? 'unknown'}`,
        },
      };
    default:
      return null;
  }
}
