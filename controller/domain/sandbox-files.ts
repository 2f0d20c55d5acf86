import path from 'node:path';
import { followLinks, isWithin } from '../support/files';
import { passesThrough } from '../support/settings-paths';
import { accessTo, type SandboxPolicy } from './sandbox';
import type { ToolUse } from './tool-use';

/** A provider's file tools run outside the sandbox, so they are held to the same policy here. */
export function mayAccess({ access, paths }: NonNullable<ToolUse['files']>, policy: SandboxPolicy): boolean {
  return paths.map(followLinks).every((file) => {
    const granted = accessTo(policy, file);
    if (access === 'Edit') return granted === 'write' && !isSetting(file, policy);
    // Out there it has the environment of the provider's process, with its keys.
    if (isWithin('/proc', file)) return false;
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
