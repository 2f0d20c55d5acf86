import { createHash } from 'node:crypto';
import { signalsOf, type HookPayload } from '../hook-payload';
import type { Signal } from '../signals';
import { toml } from './toml';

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

/** Hooks that the controller may hold for long: a budget holds a model request. */
const WAITING_HOOKS = ['PreModelRequest'];

/** The `-c` values that add genie's hooks, and trust those alone. */
export function hookConfig(hookCommand: string): string[] {
  const events = Object.entries(HOOK_TIMEOUTS).map(
    ([event, timeout]) =>
      [event, timeout, WAITING_HOOKS.includes(event) ? `${hookCommand} wait` : hookCommand] as const,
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
      return { type: 'tool-ended' };
    case 'Stop':
    case 'Interrupt':
      return { type: 'turn-ended', background: false };
    default:
      return null;
  }
}
