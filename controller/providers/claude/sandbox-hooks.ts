import path from 'node:path';
import { asFields, asText } from '../../domain/log-format';
import { accessTo, type SandboxPolicy } from '../../domain/sandbox';
import type { ToolUse } from '../../domain/tool-use';
import { followLinks, isWithin } from '../../support/files';
import { passesThrough } from '../../support/settings-paths';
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

/** Its file tools run outside its sandbox, so they are held to the same policy here. */
function mayAccess({ access, paths }: NonNullable<ToolUse['files']>, policy: SandboxPolicy): boolean {
  return paths.map(followLinks).every((file) => {
    const granted = accessTo(policy, file);
    if (access === 'Edit') return granted === 'write' && !isSetting(file, policy);
    // A search would read all that a folder holds.
    return (
      granted === 'write' || (granted === 'read' && !policy.hidden.some((hidden) => isWithin(file, hidden)))
    );
  });
}

/** A new file among git's or a provider's settings could widen the agent's rights, or run a program outside. */
function isSetting(file: string, { write, settingsNames }: SandboxPolicy): boolean {
  const root = write.find((folder) => isWithin(folder, file)) ?? '';
  return passesThrough(path.relative(root, file), settingsNames);
}

function isOwnNote({ files }: ToolUse, transcript: string): boolean {
  const config = path.resolve(transcript, '../../..');
  return (
    transcript !== '' && files?.paths.every((file) => OWN_NOTE.test(path.relative(config, file))) === true
  );
}
