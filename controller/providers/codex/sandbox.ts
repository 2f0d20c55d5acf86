import path from 'node:path';
import { accessList, localPortOf, type SandboxPolicy } from '../../domain/sandbox';
import { toml } from './toml';

const PROFILE = 'genie';
const ACCESS = { none: 'deny', read: 'read', write: 'write' };
/** How many folders deep Codex looks for the files that a glob hides. */
const GLOB_DEPTH = 6;

export const SANDBOX_NOTE =
  'A server that a command starts is reachable only by that same command. To leave the sandbox, set `sandbox_permissions` to `require_escalated`.';

/** The `-c` values for a permission profile. Given this way, it wins over the user's `sandbox_mode`. */
export function sandboxConfig(policy: SandboxPolicy): string[] {
  const { hiddenGlobs, domains, sockets, secretVariables, prelude } = policy;
  const filesystem = {
    ':root': 'read',
    ...Object.fromEntries(accessList(policy).map(([file, access]) => [file, ACCESS[access]])),
    ...Object.fromEntries(hiddenGlobs.map((glob) => [glob, ACCESS.none])),
    glob_scan_max_depth: GLOB_DEPTH,
  };
  // Codex allows a host on all its ports, so it is not told of servers on this machine. The prelude leads to those.
  const hosts = domains
    .filter((domain) => localPortOf(domain) === null)
    .map((domain) => domain.replace(/:\d+$/, ''));
  const network = {
    enabled: true,
    allow_local_binding: true,
    domains: Object.fromEntries(hosts.map((host) => [host, 'allow'])),
    unix_sockets: Object.fromEntries(sockets.map((socket) => [socket, 'allow'])),
    dangerously_allow_all_unix_sockets: process.platform === 'linux' && sockets.length > 0,
  };
  return [
    `permissions.${PROFILE}=${toml({ filesystem, network })}`,
    `default_permissions=${toml(PROFILE)}`,
    // Without its proxy, an enabled network is open to every host.
    'features.network_proxy=true',
    // Leaving the sandbox is for a person to allow.
    'approvals_reviewer="user"',
    `shell_environment_policy.set.BASH_ENV=${toml(prelude)}`,
    `shell_environment_policy.set.ZDOTDIR=${toml(path.dirname(prelude))}`,
    ...secretVariables.map((name) => `shell_environment_policy.set.${name}=""`),
  ];
}
