import type { SandboxPolicy } from '../../domain/sandbox';
import type { Environment } from '../../support/programs';
import { runtimeConfig } from '../../system/sandbox/runtime-config';

export const SANDBOX_NOTE =
  'A server that a command starts is reachable only by that same command. To leave the sandbox, set `dangerouslyDisableSandbox`.';

export function sandboxSettings(policy: SandboxPolicy): object {
  const { network, filesystem, credentials } = runtimeConfig(policy);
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
