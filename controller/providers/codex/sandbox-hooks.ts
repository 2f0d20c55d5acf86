import { randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { asFields, asText } from '../../domain/log-format';
import type { SandboxPolicy } from '../../domain/sandbox';
import type { ToolUse } from '../../domain/tool-use';
import { fileGuard } from '../command-guard';
import { hookOutput } from '../hook-payload';

/** Codex asks about a forced `rm` even inside its sandbox. */
const MAY_BE_ASKED_ABOUT = /\brm\b/;
const GUARD_FILE = /unasked-[\da-f]{8}/;

/**
 * Allows what Codex asks about although it stays inside. Its hooks don't tell that from a request to leave that gives
 * no reason. So such a command first gets a guard, which names a file. Allowing it unasked creates that file, and from
 * then on the guard passes only where the file can't be written: inside.
 */
export function sandboxAnswer(payload: unknown, call: ToolUse, policy: SandboxPolicy): unknown {
  const hook = asFields(payload);
  const input = asFields(hook.tool_input);
  const fileNamed = (name: string): string => path.join(path.dirname(policy.prelude), name);
  if (call.command === undefined || call.files) return undefined;
  if (hook.hook_event_name === 'PermissionRequest') {
    const name = GUARD_FILE.exec(asText(input.command))?.[0];
    if (
      name === undefined ||
      input.description !== undefined ||
      !asText(input.command).startsWith(fileGuard(fileNamed(name)))
    )
      return undefined;
    writeFileSync(fileNamed(name), '');
    return hookOutput({ type: 'allow' }, 'deny');
  }
  if (!MAY_BE_ASKED_ABOUT.test(call.command)) return undefined;
  const command = fileGuard(fileNamed(`unasked-${randomUUID().slice(0, 8)}`)) + call.command;
  return {
    hookSpecificOutput: {
      hookEventName: 'PreToolUse',
      permissionDecision: 'allow',
      updatedInput: { command },
    },
  };
}
