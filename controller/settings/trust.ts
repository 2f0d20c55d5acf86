import { GenieError } from '../../protocol/errors';
import type { TrustView } from '../../protocol/methods/workspace';
import { checkCalledByPerson } from '../agents/rights';
import { TrustedWorkspace } from '../entities/trusted-workspace';
import type { Call, HandlersOf } from '../rpc/handlers';
import type { Store } from '../store/store';
import { KeyedQueue } from '../support/serial';
import { digestOf, type GuardedValue } from './guarded';
import type { SettingsReader } from './reader';

/** Which workspaces this host's user trusts, and with which values. */
export class TrustStore {
  private readonly changes = new KeyedQueue();

  private constructor(
    private readonly store: Store,
    private readonly host: string,
    private readonly granted: Map<string, string[]>,
  ) {}

  static async open(store: Store, host: string): Promise<TrustStore> {
    const rows = await store.db.manager.findBy(TrustedWorkspace, { host });
    return new TrustStore(store, host, new Map(rows.map((row) => [row.workspace, row.digests])));
  }

  /** Trusted while every value is one that was shown. `null` stands for values that cannot be read. */
  stateOf(workspace: string, values: GuardedValue[] | null): TrustView['state'] {
    const digests = this.granted.get(workspace);
    if (!digests) return 'untrusted';
    return values?.every((value) => digests.includes(digestOf([value]))) ? 'trusted' : 'changed';
  }

  grant(workspace: string, values: GuardedValue[]): Promise<void> {
    const digests = values.map((value) => digestOf([value]));
    const row = { host: this.host, workspace, digests, grantedAt: new Date() };
    return this.changes.run(workspace, async () => {
      await this.store.db.manager.upsert(TrustedWorkspace, row, ['host', 'workspace']);
      this.granted.set(workspace, digests);
    });
  }

  revoke(workspace: string): Promise<void> {
    return this.changes.run(workspace, async () => {
      await this.store.db.manager.delete(TrustedWorkspace, { host: this.host, workspace });
      this.granted.delete(workspace);
    });
  }
}

export interface TrustDeps {
  settings: SettingsReader;
  trust: TrustStore;
  workspaceOf: (call: Call, folder?: string) => Promise<string>;
  onGranted: (workspace: string) => void;
}

export function trustHandlers(deps: TrustDeps): HandlersOf<'trust'> {
  const { settings, trust, workspaceOf } = deps;
  return {
    'trust/show': async ({ repo }, call) => review(deps, await workspaceOf(call, repo)),
    'trust/grant': async ({ fingerprint }, call) =>
      grantTrust(deps, await workspaceOf(call), call, fingerprint),
    async 'trust/revoke'(_params, call) {
      checkCalledByPerson(call, 'change what is trusted');
      const workspace = await workspaceOf(call);
      await trust.revoke(workspace);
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
