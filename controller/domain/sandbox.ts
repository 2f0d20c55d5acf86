import path from 'node:path';
import picomatch from 'picomatch';
import type { SandboxRefusal } from '../../protocol/sandbox';
import { isWithin } from '../support/files';

/**
 * What a sandboxed command may do, in terms that every sandbox is set up from. It reads whatever is not hidden, and
 * writes nothing that is not listed. Paths are absolute and real, and of two that cover a file, the deeper one counts.
 */
export interface SandboxPolicy {
  write: string[];
  readOnly: string[];
  hidden: string[];
  /** Globs of further files to hide. */
  hiddenGlobs: string[];
  /** Paths within hidden ones that can be read. */
  visible: string[];
  /** The names, at any depth, of what holds git's or a provider's settings. Some have two parts, as `.github/hooks`. */
  settingsNames: string[];
  /** The variables that are kept from it. */
  secretVariables: string[];
  /** As `host`, `host:port` or `*.host`. */
  domains: string[];
  /** The paths of Unix sockets. */
  sockets: string[];
  /** Its own temporary folder. */
  temp: string;
  /** A shell script that runs inside the sandbox before each command. */
  prelude: string;
  /** The git folder that all worktrees share, if it works in a repository. */
  commonDir: string | null;
  checkout: SandboxCheckout | null;
  /** The folder of its named pipes. The controller listens there for an agent, and otherwise the runner does. */
  channel: string;
  isAgent: boolean;
}

/** The checkout in which a sandbox's git may commit. */
export interface SandboxCheckout {
  root: string;
  gitDir: string;
  /** The full name of the one branch that it may be on. */
  branch: string | null;
  movesBranch: boolean;
  /** Where Git LFS keeps the repository's files. */
  lfs: string;
}

/** What the sandbox has to do with a command's failure. */
export interface Diagnosis {
  /** A sentence for each of the first refusals, with the setting that opens it. */
  notes: string[];
  /** Set if the sandbox is why it failed. */
  refused?: SandboxRefusal[];
}

export const SANDBOX_GONE =
  "The files of your sandbox are gone, so nothing may run. A person can bring them back with 'genie stop' and 'genie resume'.";

export type Access = 'none' | 'read' | 'write';

/** What the policy lets a command do with a file, given by its real path. */
export function accessTo(policy: SandboxPolicy, file: string): Access {
  if (
    policy.hiddenGlobs.some((glob) => picomatch.isMatch(file, [glob, path.join(glob, '**')], { dot: true }))
  )
    return 'none';
  const [deepest] = accessList(policy)
    .filter(([folder]) => isWithin(folder, file))
    .sort(([a], [b]) => b.length - a.length);
  return deepest?.[1] ?? 'read';
}

/** Each path of the policy once, with the narrowest access that it is given. */
export function accessList({ write, visible, readOnly, hidden }: SandboxPolicy): [string, Access][] {
  const as = (access: Access, paths: string[]): [string, Access][] => paths.map((file) => [file, access]);
  return [
    ...new Map([
      ...as('read', visible),
      ...as('write', write),
      ...as('read', readOnly),
      ...as('none', hidden),
    ]),
  ];
}

/** The port of an entry of `domains` that names a server on this machine. */
export function localPortOf(domain: string): number | null {
  const port = /^(?:localhost|127\.0\.0\.1):(\d+)$/.exec(domain)?.[1];
  return port === undefined ? null : Number(port);
}
