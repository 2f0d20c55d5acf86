import { createHash } from 'node:crypto';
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

/** The `-c` values that add genie's hooks, and trust those alone. */
export function hookConfig(hookCommand: string): string[] {
  const events = Object.entries(HOOK_TIMEOUTS).map(
    ([event, timeout]) => [event, timeout, `${hookCommand}${HOOK_MODES[event] ?? ''}`] as const,
  );
  const trust = events.map(([event, timeout, command]) => {
    const name = event.replace(/\B[A-Z]/g, '_$&').toLowerCase();
    // Codex hashes this JSON with its keys sorted.
    const hashed = { event_name: name, hooks: [{ async: false, command, timeout, type: 'command' }] };
    const hash = createHash('sha256').update(JSON.stringify(hashed)).digest('hex');
    return [`/<session-flags>/config.toml:${name}:0:0`, { trusted_hash: `sha256:${hash}` }] as const;
  });
  return [
    ...events.map(
      ([event, timeout, command]) =>
        `hooks.${event}=${toml([{ hooks: [{ type: 'command', command, timeout }] }])}`,
    ),
    `hooks.state=${toml(Object.fromEntries(trust))}`,
  ];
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
