import path from 'node:path';
import { accessTo, type SandboxPolicy } from '../../domain/sandbox';
import { isWithin } from '../../support/files';
import { namesIn } from '../../support/folders';

/** The part of sandbox-runtime's settings that Claude Code's own sandbox, which is built on it, takes too. */
export interface RuntimeConfig {
  filesystem: Record<'allowWrite' | 'denyWrite' | 'denyRead' | 'allowRead', string[]>;
  network: {
    allowedDomains: string[];
    allowLocalBinding: boolean;
    allowUnixSockets: string[];
    allowAllUnixSockets: boolean;
  };
  credentials: { envVars: { name: string; mode: 'deny' }[] };
}

export function runtimeConfig(policy: SandboxPolicy, platform = process.platform): RuntimeConfig {
  const { write, readOnly, hidden, hiddenGlobs, visible, domains, sockets, secretVariables } = policy;
  const openedIn = (folder: string): string[] =>
    write.filter((each) => each !== folder && isWithin(folder, each));
  const filesystem = {
    allowWrite: write.filter((each) => accessTo(policy, each) === 'write'),
    denyWrite: readOnly.filter((each) => openedIn(each).length === 0),
    denyRead: [...hidden, ...hiddenGlobs],
    allowRead: [...visible, ...(platform === 'linux' ? [] : hidden.flatMap(openedIn))],
  };
  // `denyWrite` would also close the writable folders within.
  for (const folder of readOnly.filter((each) => openedIn(each).length > 0)) {
    if (platform === 'linux') {
      // A hidden folder is mounted again read-only for `allowRead`, and a hidden one within it writable for `allowWrite`.
      filesystem.denyRead.push(folder, ...openedIn(folder));
      filesystem.allowRead.push(folder);
    } else filesystem.denyWrite.push(...entriesBeside(folder, openedIn(folder)));
  }
  return {
    filesystem,
    network: {
      allowedDomains: domains,
      allowLocalBinding: true,
      allowUnixSockets: sockets,
      // Linux can't tell one socket from another.
      allowAllUnixSockets: platform === 'linux' && sockets.length > 0,
    },
    credentials: { envVars: secretVariables.map((name) => ({ name, mode: 'deny' })) },
  };
}

/** All that `folder` holds but for the `open` folders. */
function entriesBeside(folder: string, open: string[]): string[] {
  if (open.includes(folder)) return [];
  if (!open.some((each) => isWithin(folder, each))) return [folder];
  return namesIn(folder).flatMap((name) => entriesBeside(path.join(folder, name), open));
}
