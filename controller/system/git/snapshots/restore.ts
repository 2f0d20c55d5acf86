// Takes a checkout from one snapshot to another: its files, and the HEAD, branch and index of each repository.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { LeftOut } from '../../../../protocol/checkpoints';
import { GenieError } from '../../../../protocol/errors';
import { canonical } from '../../../../protocol/paths';
import type { ChangedFile } from '../../../../protocol/review';
import { removeLinks } from '../linked';
import { changeOf, differences, gapsOf, shownGap } from './compare';
import { indexWithoutIgnored, keepingIgnored } from './keep-ignored';
import { foldersOf, placeOf, rawPath, shownPath, statsOf, wayChecker } from './paths';
import { headOf, nestedAt, repositoryAt, requireTop, type Repository } from './repository';
import { applyFiles, planFiles, sizesOf, type FilePlan } from './restore-files';
import {
  applyRepository,
  bringObjects,
  checkRepository,
  departing,
  saveDisplaced,
  type RepositoryPlan,
} from './restore-repository';
import type { RepositoryState, Snapshot, SnapshotStore } from './store';

export interface Restore {
  /** Any folder in the checkout. It is never removed. */
  folder: string;
  /** The id of a snapshot of that checkout as it is now. Only what this holds is replaced or removed. */
  from: string;
  /** The id of the snapshot to go to. */
  to: string;
  /** For a snapshot of another worktree: the checkout's own branch moves to the snapshot's commit. */
  keepsBranch?: boolean;
  /** When `to` was taken. No snapshot holds empty folders, so those that were made before then stay. */
  takenAt?: Date;
}

/** What a restore does. Paths start at the checkout's top. */
export interface RestoreOutcome {
  /** `added` is a file that comes back. */
  files: ChangedFile[];
  /** The commits that leave a branch or HEAD, newest first. `folder` is empty but for a nested repository. */
  commits: { folder: string; id: string; subject: string }[];
  /** What stays as it is, although it may have been different then. Files that were ignored all along are not named. */
  kept: LeftOut[];
}

interface Plan {
  outer: Repository;
  to: Snapshot;
  files: FilePlan;
  repositories: RepositoryPlan[];
  outcome: RestoreOutcome;
}

/** Changes nothing. Throws where the restore would, as in the middle of a rebase. */
export async function previewRestore(store: SnapshotStore, restore: Restore): Promise<RestoreOutcome> {
  const top = requireTop(restore.folder);
  return store.inTurn(top, async () => (await planOf(store, top, restore)).outcome);
}

/** After a kill, call it again with the same snapshots. To undo it, take a snapshot and restore `from`. */
export async function restoreSnapshot(store: SnapshotStore, restore: Restore): Promise<RestoreOutcome> {
  const top = requireTop(restore.folder);
  return store.inTurn(top, async () => {
    const { outer, to, files, repositories, outcome } = await planOf(store, top, restore);
    if (outer.gitDir !== outer.commonDir) removeLinks(outer.gitDir);
    for (const plan of repositories) await bringObjects(store, plan);
    for (const plan of repositories) await saveDisplaced(store, plan, restore.from);
    await store.makeDurable();

    const ownWay = new Set(foldersOf(`${rawPath(path.relative(top, canonical(restore.folder)))}/.`));
    const isSpared = (folder: string): boolean =>
      ownWay.has(folder) ||
      (statsOf(placeOf(top, folder))?.birthtimeMs ?? Infinity) < (restore.takenAt?.getTime() ?? 0);
    const late = await applyFiles(store, top, files.steps, isSpared);
    for (const plan of repositories) await applyRepository(store, plan);
    for (const state of to.repositories) {
      if (repositories.some(({ repository }) => repository.folder === state.folder)) continue;
      if (!(await relink(store, outer, state, restore)))
        late.push({ path: `${state.folder}.git`, why: 'history' });
    }
    const lateGaps = late.map(shownGap);
    return {
      ...outcome,
      files: outcome.files.filter((file) => !lateGaps.some((gap) => gap.path === file.path)),
      kept: [...outcome.kept, ...lateGaps],
    };
  });
}

async function planOf(store: SnapshotStore, top: string, restore: Restore): Promise<Plan> {
  const [from, to] = [store.read(restore.from), store.read(restore.to)];
  if (!restore.keepsBranch && from.prefix !== to.prefix) {
    throw new GenieError(
      'invalid_state',
      `That checkpoint is not of ${top}: a .git has been made or removed since. Undo that, or choose a later checkpoint.`,
    );
  }
  const outer = repositoryAt(top);
  const repositories: RepositoryPlan[] = [];
  const commits: RestoreOutcome['commits'] = [];
  for (const state of to.repositories) {
    const { folder } = state;
    const before = from.repositories.find((other) => other.folder === folder);
    const repository = folder === '' ? outer : ownNested(outer, folder);
    if (!before || !repository) continue;
    const plan = repositoryPlan(store, repository, before, state, restore);
    await checkRepository(plan);
    repositories.push(plan);
    const revisions = await departing(plan);
    const lines =
      revisions.length === 0 ? [] : await repository.git.list(['log', '-z', '--format=%H %s', ...revisions]);
    for (const line of lines) {
      const [id = '', ...words] = line.split(' ');
      commits.push({ folder: shownPath(folder), id, subject: words.join(' ') });
    }
  }
  const all = await differences(store, from, to);
  const sides = { top, from, to, repositories: repositories.map(({ repository }) => repository) };
  const files = await planFiles(
    store,
    top,
    from,
    to,
    restore.keepsBranch ? all : await keepingIgnored(store, sides, all),
  );
  for (const plan of restore.keepsBranch ? [] : repositories)
    plan.to = { ...plan.to, index: await indexWithoutIgnored(store, plan, from, files.kept) };
  await sizesOf(store, files.steps);
  const kept = keptBy(files, from, to);
  const outcome = { files: files.steps.map((step) => changeOf(step)), commits, kept };
  return { outer, to, files, repositories, outcome };
}

function keptBy({ steps, kept }: FilePlan, from: Snapshot, to: Snapshot): LeftOut[] {
  const written = new Set(steps.map(({ file }) => file));
  const gapThen = gapsOf(to);
  // What only the later rules ignored is named, since the restored ones get a line for it.
  const changesRules = [...written].some((file) => path.basename(file) === '.gitignore');
  const unsaved = [...from.leftOut, ...to.leftOut].filter(
    (gap) => !written.has(gap.path) && (gap.why !== 'ignored' || (changesRules && !gapThen(gap.path))),
  );
  return [...new Map([...unsaved, ...kept].map((gap) => [gap.path, shownGap(gap)])).values()];
}

function repositoryPlan(
  store: SnapshotStore,
  repository: Repository,
  from: RepositoryState,
  to: RepositoryState,
  restore: Restore,
): RepositoryPlan {
  const displaced = store.displacedFrom(restore.to).filter(({ folder }) => folder === repository.folder);
  if (!restore.keepsBranch) return { repository, from, to, displaced };
  const branch = repository.folder === '' ? from.branch : to.branch;
  return {
    repository,
    from,
    to: { ...to, branch },
    displaced: displaced.map((one) => ({ ...one, moved: null })),
  };
}

function ownNested(outer: Repository, folder: string): Repository | null {
  const nested = wayChecker(outer.top)(`${folder}.git`) ? nestedAt(outer, folder) : null;
  return nested === 'foreign' ? null : nested;
}

/** A submodule whose folder was deleted still has its repository, and gets its `.git` back. False if it has none. */
async function relink(
  store: SnapshotStore,
  outer: Repository,
  to: RepositoryState,
  restore: Restore,
): Promise<boolean> {
  const { top } = outer;
  const dotGit = placeOf(top, `${to.folder}.git`);
  if (to.link === null || !wayChecker(top)(to.folder)) return false;
  if (!statsOf(placeOf(top, to.folder.slice(0, -1)))) mkdirSync(placeOf(top, to.folder));
  const isMissing = wayChecker(top)(`${to.folder}.git`) && !statsOf(dotGit);
  if (isMissing) writeFileSync(dotGit, to.link, { flag: 'wx' });
  const repository = ownNested(outer, to.folder);
  if (!repository) {
    if (isMissing) rmSync(dotGit);
    return false;
  }
  const plan = repositoryPlan(store, repository, { ...to, ...(await headOf(repository)) }, to, restore);
  await checkRepository(plan);
  await bringObjects(store, plan);
  await saveDisplaced(store, plan, restore.from);
  await applyRepository(store, plan);
  return true;
}
