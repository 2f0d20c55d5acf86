import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { accessTo, type SandboxPolicy } from '../../domain/sandbox';
import type { Environment } from '../../support/programs';
import { runtimeConfig } from '../../system/sandbox/runtime-config';

/** Claude Code opens the whole shared git folder to a worktree. These entries never go away, so they can be closed again. */
const OF_THE_MAIN_CHECKOUT = ['HEAD', 'index', 'packed-refs', 'refs', 'logs', 'modules', 'info'];

export const SANDBOX_NOTE =
  'A server that a command starts is reachable only by that same command. To leave the sandbox, set `dangerouslyDisableSandbox`.';

export function sandboxSettings(policy: SandboxPolicy): object {
  const { network, filesystem, credentials } = runtimeConfig(withSharedGitClosed(policy));
  return {
    sandbox: {
      enabled: true,
      failIfUnavailable: true,
      filesystem: { ...filesystem, disabled: false },
      // Else it would ask about each other host when the turn ends.
      network: { ...network, strictAllowlist: true },
      credentials,
    },
  };
}

export function sandboxEnvironment({ prelude, temp }: SandboxPolicy): Environment {
  return { CLAUDE_ENV_FILE: prelude, CLAUDE_CODE_TMPDIR: temp };
}

function withSharedGitClosed(policy: SandboxPolicy): SandboxPolicy {
  const { commonDir } = policy;
  if (commonDir === null || accessTo(policy, commonDir) === 'write') return policy;
  // A file that is missing can't be closed, and git takes an empty one for no refs.
  writeFileSync(path.join(commonDir, 'packed-refs'), '', { flag: 'a' });
  const closed = OF_THE_MAIN_CHECKOUT.map((name) => path.join(commonDir, name)).filter(existsSync);
  return { ...policy, readOnly: [...policy.readOnly, ...closed] };
}
