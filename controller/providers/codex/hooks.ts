import { createHash } from 'node:crypto';
import { shellQuote } from '../../../protocol/text';
import { HOLD_TIMEOUT_SECONDS } from '../../../protocol/hooks';
import { prompted, signalsOf, turnEnded, type HookPayload } from '../hook-payload';
import type { AgentEvent } from '../../domain/provider-signals';
import { questionsOf } from '../questions';
import { toolUseOf } from './tool-use';

/** Time-outs in seconds. Codex caps Interrupt's at 3, and hashes the capped value. */
const HOOK_TIMEOUTS = {
  SessionStart: 30,
  UserPromptSubmit: 30,
  PreModelRequest: 86_400,
  PreToolUse: HOLD_TIMEOUT_SECONDS,
  PermissionRequest: 30,
  PostToolUse: 30,
  Stop: 30,
  Interrupt: 3,
};

/** A budget may hold a model request for long, and a person a doubted call; deny rules must hold also without a controller. */
const HOOK_MODES: Record<string, string> = { PreModelRequest: ' wait', PreToolUse: ' hold' };

/** Runs `command` on an event. Its keys are in the sorted order in which Codex hashes them. */
type HookGroup = {
  hooks: [
    { additionalContextLimit?: number; async: false; command: string; timeout: number; type: 'command' },
  ];
  matcher?: string;
};

export interface OwnHook {
  event: string;
  group: HookGroup;
  /** By which Codex trusts it. */
  hash: string;
}

/** The source that Codex names for hooks that flags add. */
export const SESSION_FLAGS = '/<session-flags>/config.toml';

/**
 * Genie's hooks. `contextFile` holds a hook's answer, which the model gets whenever its conversation starts anew
 * and, with `isAlsoOnResume`, when it is resumed.
 */
export function ownHooks(hookCommand: string, contextFile: string | null, isAlsoOnResume = false): OwnHook[] {
  return Object.entries(HOOK_TIMEOUTS).flatMap(([event, timeout]) => {
    const command = `${hookCommand}${HOOK_MODES[event] ?? ''}`;
    const groups: HookGroup[] = [{ hooks: [{ async: false, command, timeout, type: 'command' }] }];
    if (event === 'SessionStart' && contextFile !== null)
      groups.push(contextHook(contextFile, isAlsoOnResume));
    return groups.map((group) => {
      const hashed = JSON.stringify({ event_name: snakeCase(event), ...group });
      return { event, group, hash: `sha256:${createHash('sha256').update(hashed).digest('hex')}` };
    });
  });
}

/** The name in `hooks.state` of a group's first hook, where flags add that group. */
export function flagHookKey(event: string, group: number): string {
  return `${SESSION_FLAGS}:${snakeCase(event)}:${group}:0`;
}

function snakeCase(event: string): string {
  return event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
}

/** A limit of 0 keeps a long text whole. */
function contextHook(file: string, isAlsoOnResume: boolean): HookGroup {
  const command = `cat ${shellQuote(file)}`;
  return {
    hooks: [{ additionalContextLimit: 0, async: false, command, timeout: 30, type: 'command' }],
    matcher: `startup|clear|compact${isAlsoOnResume ? '|resume' : ''}`,
  };
}

export function readHook(payload: unknown): AgentEvent[] {
  return signalsOf(payload, readEvent);
}

function readEvent(payload: HookPayload): AgentEvent | null {
  switch (payload.hook_event_name) {
    case 'UserPromptSubmit':
      return prompted(payload);
    case 'PreToolUse':
      if (payload.tool_name === 'request_user_input')
        return {
          type: 'dialog-expected',
          tool: payload.tool_name,
          contents: questionsOf(payload, 'None of the above'),
        };
      if (payload.tool_name?.startsWith('request_user_input'))
        return { type: 'dialog-expected', tool: null, contents: questionsOf(payload, 'Other') };
      return { type: 'tool-starting', call: toolUseOf(payload) };
    case 'PermissionRequest':
      return { type: 'permission', call: toolUseOf(payload) };
    case 'PostToolUse':
      return { type: 'tool-ended', call: toolUseOf(payload) };
    case 'Stop':
    case 'Interrupt':
      return turnEnded(payload);
    default:
      return null;
  }
}
