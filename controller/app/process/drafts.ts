// A file is written as `<name>.<pid>.tmp` and then renamed. A kill in between leaves that draft, which may hold keys.
import { lstatSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { processIdentity } from '../../system/processes/table';
import { namesIn } from '../../support/folders';

const DRAFT = /\.(\d+)\.tmp$/;
/** The pid of a writer in a sandbox means nothing out here, so it gets time to finish. */
const SANDBOX_PATIENCE_MS = 5000;

/** From the folders that only a controller writes to. The caller holds the lock, so their writers are dead. */
export function removeControllersDrafts({ home, controller, bin, agents, trash }: GeniePaths): void {
  const own = ['native-teams', 'forks'].map((name) => path.join(controller, name));
  const ofStores = entriesOf(path.join(controller, 'checkpoints')).flatMap(draftFoldersOf);
  const folders = [path.join(home, 'teams'), bin, ...own, ...ofStores];
  for (const file of [...folders, ...entriesOf(agents), ...entriesOf(trash)].flatMap(entriesOf))
    if (DRAFT.test(file)) remove(file);
}

/** From the folders that hooks and commands write to as well, which may be killed at any time. */
export async function removeSharedDrafts({ controller, spool }: GeniePaths): Promise<void> {
  for (const file of [controller, spool].flatMap(entriesOf)) {
    const writer = DRAFT.exec(file)?.[1];
    const found = writer === undefined ? undefined : lstatSync(file, { throwIfNoEntry: false });
    if (!found || Date.now() - found.mtimeMs < SANDBOX_PATIENCE_MS) continue;
    if ((await processIdentity(Number(writer))) === null) remove(file);
  }
}

/** In a store of snapshots, all folders but those of git's objects, which are many and have no drafts. */
function draftFoldersOf(store: string): string[] {
  const named = ['.', 'info', 'snapshots', 'parts', 'displaced'].map((name) => path.join(store, name));
  return [...named, ...['refs', 'mirrors'].flatMap((name) => entriesOf(path.join(store, name)))];
}

function remove(file: string): void {
  try {
    rmSync(file);
  } catch {
    // Tidying up is no reason to fail.
  }
}

function entriesOf(folder: string): string[] {
  return namesIn(folder).map((name) => path.join(folder, name));
}
