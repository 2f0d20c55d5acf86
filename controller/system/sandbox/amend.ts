import type { SandboxPolicy } from '../../domain/sandbox';
import { replaceFileQuickly } from '../../support/files';
import type { Sandbox } from './command';

/** Changes the policy of a sandbox that was just prepared, and that has an owner of its own. */
export function amended({ policy, policyFile }: Sandbox, changes: Partial<SandboxPolicy>): Sandbox {
  const changed = { ...policy, ...changes };
  replaceFileQuickly(policyFile, JSON.stringify(changed));
  return { policy: changed, policyFile };
}
