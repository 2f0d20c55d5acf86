import type { TrustView } from '../../../protocol/methods/workspace';
import { TrustedWorkspace } from '../../entities/trusted-workspace';
import type { Store } from '../../system/store/store';
import { KeyedQueue } from '../../support/serial';
import { digestOf, type GuardedValue } from './guarded';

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
