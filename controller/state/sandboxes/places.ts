import { rmSync } from 'node:fs';
import path from 'node:path';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SandboxPolicy } from '../../domain/sandbox';
import { derivedId } from '../../support/derived-id';
import { readJson } from '../../support/files';

export interface SandboxPlaces {
  /** Its commands can read this folder, and not write it. */
  files: string;
  policyFile: string;
  temp: string;
  /** For its pipes to the controller or the runner. Other sandboxes must not see it, since a read-only pipe can be written. */
  channel: string;
}

export function placesOf(paths: GeniePaths, owner: string): SandboxPlaces {
  // Short, because programs put sockets into their temporary folder.
  const name = derivedId(owner).slice(0, 8);
  const files = path.join(paths.sandboxes, name);
  return {
    files,
    policyFile: path.join(files, 'policy.json'),
    temp: path.join(canonical(paths.sandboxTemp), name),
    channel: path.join(canonical(paths.sandboxTemp), `${name}-channel`),
  };
}

/** The policy that was last prepared for this owner. */
export function policyOf(paths: GeniePaths, owner: string): SandboxPolicy | undefined {
  return readJson(placesOf(paths, owner).policyFile) as SandboxPolicy | undefined;
}

export function removeSandbox(paths: GeniePaths, owner: string): void {
  const { files, temp, channel } = placesOf(paths, owner);
  for (const folder of [files, temp, channel]) {
    try {
      rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
    } catch {
      // A command may have left a read-only folder, which must not keep its agent or worktree from going.
    }
  }
}
