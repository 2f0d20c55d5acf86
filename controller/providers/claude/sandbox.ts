import path from 'node:path';
import type { SandboxPolicy } from '../../domain/sandbox';
import type { Environment } from '../../support/programs';
import { checkoutTop } from '../../system/git/checkouts';
import { runtimeConfig } from '../../system/sandbox/runtime-config';

export const SANDBOX_NOTE =
  'A server that a command starts is reachable only by that same command. To leave the sandbox, set `dangerouslyDisableSandbox`.';

export function sandboxSettings(policy: SandboxPolicy): object {
  const { network, filesystem, credentials } = runtimeConfig(withoutNewRepositories(policy));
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

/**
 * Claude Code runs git in its working folder, outside the sandbox. Below the top of a checkout, a repository that the
 * agent made there could name any program. Closing a file within leaves `.git` an empty folder, which git passes over.
 */
export function withoutNewRepositories(policy: SandboxPolicy): SandboxPolicy {
  if (policy.commonDir === null) return policy;
  const heads = policy.write
    .filter(
      (folder) => policy.readOnly.includes(path.join(folder, '.claude')) && checkoutTop(folder) !== folder,
    )
    .map((folder) => path.join(folder, '.git/HEAD'));
  return { ...policy, readOnly: [...policy.readOnly, ...heads] };
}
