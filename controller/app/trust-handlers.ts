import { GenieError } from '../../protocol/errors';
import type { TrustView } from '../../protocol/methods/workspace';
import type { GeniePaths } from '../../protocol/paths';
import { checkCalledByPerson } from '../agents/approvals/rights';
import { withdrawAcceptances } from '../providers/accepted-trust';
import type { Call, HandlersOf } from '../system/rpc/handlers';
import type { SettingsReader } from '../config/settings/reader';
import type { TrustStore } from '../config/settings/trust';

interface TrustDeps {
  settings: SettingsReader;
  trust: TrustStore;
  workspaceOf: (call: Call, folder?: string) => Promise<string>;
  onGranted: (workspace: string) => void;
}

export function trustHandlers(deps: TrustDeps & { paths: GeniePaths }): HandlersOf<'trust'> {
  const { paths, settings, trust, workspaceOf } = deps;
  return {
    'trust/show': async ({ repo }, call) => review(deps, await workspaceOf(call, repo)),
    'trust/grant': async ({ fingerprint }, call) =>
      grantTrust(deps, await workspaceOf(call), call, fingerprint),
    async 'trust/revoke'(_params, call) {
      checkCalledByPerson(call, 'change what is trusted');
      const workspace = await workspaceOf(call);
      await trust.revoke(workspace);
      await withdrawAcceptances(paths, workspace);
      return settings.trust(workspace);
    },
  };
}

/** With a fingerprint, only if the values are still those that it names. */
export async function grantTrust(
  deps: Omit<TrustDeps, 'workspaceOf'>,
  workspace: string,
  call: Call,
  fingerprint?: string,
): Promise<TrustView> {
  checkCalledByPerson(call, 'change what is trusted');
  const current = review(deps, workspace);
  if (fingerprint !== undefined && fingerprint !== current.fingerprint) {
    throw new GenieError(
      'invalid_state',
      `The settings of ${workspace} changed after they were shown, so trust was not granted. Review them, then run 'genie trust' again.`,
    );
  }
  await deps.trust.grant(workspace, current.values);
  deps.onGranted(workspace);
  return deps.settings.trust(workspace);
}

function review({ settings }: Pick<TrustDeps, 'settings'>, workspace: string): TrustView {
  // Throws for a broken file, whose values nobody could be shown.
  settings.forWorkspace(workspace);
  return settings.trust(workspace);
}
