import { createHash } from 'node:crypto';
import { shellQuote } from '../../../protocol/text';
import { prompted, signalsOf, turnEnded, type HookPayload } from '../hook-payload';
import type { AgentEvent } from '../../domain/provider-signals';
import { toml } from './toml';
import { toolUseOf } from './tool-use';

/** Time-outs in seconds. Codex caps Interrupt's at 3, and hashes the capped value. */
const HOOK_TIMEOUTS = {
  SessionStart: 30,
  UserPromptSubmit: 30,
  PreModelRequest: 86_400,
  PreToolUse: 30,
  PermissionRequest: 30,
  PostToolUse: 30,
  Stop: 30,
  Interrupt: 3,
};

/** A budget may hold a model request for long; deny rules must hold also without a controller. */
const HOOK_MODES: Record<string, string> = { PreModelRequest: ' wait', PreToolUse: ' guard' };

/** Runs `command` on an event. Its keys are in the sorted order in which Codex hashes them. */
type HookGroup = {
  hooks: [
    { additionalContextLimit?: number; async: false; command: string; timeout: number; type: 'command' },
  ];
  matcher?: string;
};

/**
 * The `-c` values that add genie's hooks, and trust those alone. `contextFile` holds a hook's answer, which the model
 * gets whenever its conversation starts anew.
 */
export function hookConfig(hookCommand: string, contextFile: string | null): string[] {
  const events = Object.entries(HOOK_TIMEOUTS).map(([event, timeout]) => {
    const command = `${hookCommand}${HOOK_MODES[event] ?? ''}`;
    const groups: HookGroup[] = [{ hooks: [{ async: false, command, timeout, type: 'command' }] }];
    if (event === 'SessionStart' && contextFile !== null) groups.push(contextHook(contextFile));
    return [event, groups] as const;
  });
  const trust = events.flatMap(([event, groups]) =>
    groups.map((group, index) => {
      const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
      const hash = createHash('sha256')
        .update(JSON.stringify({ event_name: name, ...group }))
        .digest('hex');
      return [`/<session-flags>/config.toml:${name}:${index}:0`, { trusted_hash: `sha256:${hash}` }] as const;
    }),
  );
  return [
    ...events.map(([event, groups]) => `hooks.${event}=${toml(groups)}`),
    `hooks.state=${toml(Object.fromEntries(trust))}`,
  ];
}

/** A limit of 0 keeps a long text whole. A resumed conversation has the text already. */
function contextHook(file: string): HookGroup {
  const command = `cat ${shellQuote(file)}`;
  return {
    hooks: [{ additionalContextLimit: 0, async: false, command, timeout: 30, type: 'command' }],
    matcher: 'startup|clear|compact',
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
      if (payload.tool_name?.startsWith('request_user_input')) return { type: 'dialog-expected' };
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
