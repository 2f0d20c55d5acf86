import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { namesIn } from '../../support/folders';
import { SnapshotStore } from '../../system/git/snapshots/store';

/** This home's stores of snapshots. They are in the controller's folder, which no sandbox can read. */
export class SnapshotStores {
  /** By who needs them, the snapshots that no sweep may take although no checkpoint has them. */
  readonly held = new Map<string, string>();
  private readonly open = new Map<string, SnapshotStore>();
  private readonly folder: string;

  constructor(private readonly paths: GeniePaths) {
    this.folder = path.join(paths.controller, 'checkpoints');
  }

  names(): string[] {
    return namesIn(this.folder);
  }

  named(name: string): SnapshotStore {
    const store =
      this.open.get(name) ?? new SnapshotStore(path.join(this.folder, path.basename(name)), this.paths.home);
    this.open.set(name, store);
    return store;
  }
}
