import path from 'node:path';
import { asFields, asText } from '../../domain/log-format';
import type { SandboxPolicy } from '../../domain/sandbox';
import { mayAccess } from '../../domain/sandbox-files';
import type { ToolUse } from '../../domain/tool-use';
import { RUNTIME_GUARD } from '../command-guard';
import { hookOutput } from '../hook-payload';

/** Its plans and memories, within its own folder. */
const OWN_NOTE = /^(plans|projects\/[^/]+\/memory)\/.+\.md$/;

/**
 * Lets a call that stays inside run in any mode, and has one that leaves asked about in any mode. A command gets a guard:
 * `excludedCommands` applies to no list of commands, and if a setting has turned the sandbox off, the guard ends it.
 */
export function sandboxAnswer(payload: unknown, call: ToolUse, policy: SandboxPolicy): unknown {
  const hook = asFields(payload);
  const input = asFields(hook.tool_input);
  if (call.command === undefined && (!call.files || isOwnNote(call, asText(hook.transcript_path))))
    return undefined;
  const leaves = call.files
    ? !mayAccess(call.files, policy)
    : String(input.dangerouslyDisableSandbox) === 'true';
  // Plan mode is there to keep it from changing anything.
  if (!leaves && hook.permission_mode === 'plan') return undefined;
  if (hook.hook_event_name === 'PermissionRequest') {
    const isGuarded = call.command === undefined || asText(input.command).startsWith(RUNTIME_GUARD);
    return !leaves && isGuarded ? hookOutput({ type: 'allow' }, 'ask') : undefined;
  }
  const decision = leaves
    ? { permissionDecision: 'ask', permissionDecisionReason: 'This leaves the sandbox.' }
    : {
        permissionDecision: 'allow',
        ...(call.command !== undefined && {
          updatedInput: { ...input, command: RUNTIME_GUARD + call.command },
        }),
      };
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', ...decision } };
}

function isOwnNote({ files }: ToolUse, transcript: string): boolean {
  const config = path.resolve(transcript, '../../..');
  return (
    transcript !== '' && files?.paths.every((file) => OWN_NOTE.test(path.relative(config, file))) === true
  );
}
