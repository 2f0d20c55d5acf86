// Puts a repository's HEAD, branch and index back.
import { existsSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import path from 'node:path';
import { GenieError } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import { replaceFile } from '../../../support/files';
import { unlockIndex, unlockRefs } from '../locks';
import { operationIn } from '../unfinished';
import { hasCommit, objectsIn, packObjects, stagedObjects, unpackObjects } from './objects';
import { headOf, type Repository } from './repository';
import type { Displaced, RepositoryState, SnapshotStore } from './store';

const REFLOG_MESSAGE = 'genie: restore a checkpoint';

export interface RepositoryPlan {
  repository: Repository;
  from: RepositoryState;
  /** Its `branch` is the one to end up on. */
  to: RepositoryState;
  /** What earlier restores took away from the state that is to come back. */
  displaced: Displaced[];
}

/** Throws if the state can't be put back. Changes nothing. */
export async function checkRepository({ repository, from, to }: RepositoryPlan): Promise<void> {
  const { top } = repository;
  const operation = operationIn(repository.gitDir);
  if (operation) throw refusal(`${top} is in the middle of ${operation}. Finish or abort it first.`);
  if (to.operation)
    throw refusal(
      `That checkpoint was taken in the middle of ${to.operation} in ${top}. Choose another one.`,
    );
  const now = await headOf(repository);
  if (![from.head, to.head].includes(now.head) || ![from.branch, to.branch].includes(now.branch))
    throw refusal(`The HEAD of ${top} has moved since its files were saved. Try again.`);
  if (to.branch !== null && to.branch !== now.branch && (await isCheckedOut(repository, to.branch))) {
    throw refusal(
      `That checkpoint is on ${oneLine(to.branch, 200)}, which another worktree has checked out. Switch that one to another branch first.`,
    );
  }
  if (repository.folder !== '') await checkNoLinks(repository);
}

/** Gives the repository the commits and staged contents that it may have pruned. */
export async function bringObjects(store: SnapshotStore, plan: RepositoryPlan): Promise<void> {
  const { repository, to, displaced } = plan;
  for (const { pack } of [to, ...displaced]) if (pack !== null) await unpackObjects(store, repository, pack);
  if (to.head === null || (await hasCommit(repository, to.head))) return;
  throw new GenieError(
    'not_found',
    `${repository.top} no longer has the commit ${to.head.slice(0, 12)} of that checkpoint. Fetch it, or choose another checkpoint.`,
  );
}

/** The commits that the restore takes off HEAD or off the branch, as revisions for git. Empty for none. */
export async function departing({ repository, from, to }: RepositoryPlan): Promise<string[]> {
  const tip = to.branch === null ? null : await tipOf(repository, to.branch);
  const tips = [from.head, tip].flatMap((commit) => (commit === null || commit === to.head ? [] : [commit]));
  return tips.length === 0 ? [] : ['--ignore-missing', ...tips, ...(to.head === null ? [] : [`^${to.head}`])];
}

/** Saves all that the restore makes unreachable, however large, with the snapshot `fromId`. */
export async function saveDisplaced(
  store: SnapshotStore,
  plan: RepositoryPlan,
  fromId: string,
): Promise<void> {
  const { repository, from, to } = plan;
  const revisions = await departing(plan);
  const commits = revisions.length === 0 ? [] : await objectsIn(repository, revisions);
  const listing = await repository.git.bytes(['ls-files', '-z', '--stage']);
  const { head } = await headOf(repository);
  const pack = await packObjects(store, repository, [
    ...commits,
    ...(await stagedObjects(repository, head, listing)),
  ]);
  const tip = to.branch === null || to.branch === from.branch ? to.head : await tipOf(repository, to.branch);
  const moved = to.branch === null || tip === to.head ? null : { branch: to.branch, from: tip, to: to.head };
  if (pack !== null || moved) store.addDisplaced(fromId, { folder: repository.folder, pack, moved });
}

export async function applyRepository(store: SnapshotStore, plan: RepositoryPlan): Promise<void> {
  const { repository, to, displaced } = plan;
  const { git, gitDir, top } = repository;
  await unlockIndex(git, top, path.join(gitDir, 'HEAD.lock'));
  if (to.branch !== null) await moveBranch(repository, to.branch, to.head);
  const now = await headOf(repository);
  if (to.branch !== null && now.branch !== to.branch)
    await git.run(['symbolic-ref', '-m', REFLOG_MESSAGE, 'HEAD', to.branch]);
  if (to.branch === null && to.head !== null && (now.branch !== null || now.head !== to.head))
    await git.run(['update-ref', '--no-deref', '-m', REFLOG_MESSAGE, 'HEAD', to.head]);
  for (const { moved } of displaced) {
    if (!moved || (await tipOf(repository, moved.branch)) !== moved.to) continue;
    if (!(await isCheckedOut(repository, moved.branch)))
      await moveBranch(repository, moved.branch, moved.from);
  }
  await putIndex(store, plan);
}

async function moveBranch(repository: Repository, branch: string, commit: string | null): Promise<void> {
  const tip = await tipOf(repository, branch);
  if (tip === commit) return;
  await unlockRefs(repository.git, [branch]);
  const change = commit === null ? ['-d', branch] : [branch, commit];
  await repository.git.run(['update-ref', '--no-deref', '-m', REFLOG_MESSAGE, ...change, tip ?? '']);
}

/** The file itself comes back, with its flags and its time, by which git knows which files to read again. */
async function putIndex(store: SnapshotStore, { repository, to: { index } }: RepositoryPlan): Promise<void> {
  const { git, gitDir, top } = repository;
  const [file, lock] = [path.join(gitDir, 'index'), path.join(gitDir, 'index.lock')];
  await unlockIndex(git, top, lock);
  if (!index) {
    rmSync(file, { force: true });
    return;
  }
  for (const [name, part] of Object.entries(index.shared)) {
    if (!existsSync(path.join(gitDir, name)))
      replaceFile(path.join(gitDir, name), await store.readPart(part), 0o666);
  }
  writeFileSync(lock, await store.readPart(index.part), { flag: 'wx' });
  utimesSync(lock, new Date(), new Date(index.modifiedMs));
  renameSync(lock, file);
}

function tipOf({ git }: Repository, branch: string): Promise<string | null> {
  return git.ask(['rev-parse', '--quiet', '--verify', branch]);
}

async function isCheckedOut({ git }: Repository, branch: string): Promise<boolean> {
  return (await git.run(['worktree', 'list', '--porcelain'])).split('\n').includes(`branch ${branch}`);
}

/** All of a nested repository's folder may be an agent's work, and git writes through a link wherever it leads. */
async function checkNoLinks({ gitDir, top }: Repository): Promise<void> {
  const visit = async (folder: string): Promise<void> => {
    for (const entry of await readdir(folder, { withFileTypes: true })) {
      const place = path.join(folder, entry.name);
      if (folder === gitDir && ['hooks', 'modules'].includes(entry.name)) continue;
      if (entry.isSymbolicLink())
        throw refusal(
          `${oneLine(place, 500)} is a link, so genie writes nothing in the repository of ${top}. Remove it.`,
        );
      if (entry.isDirectory()) await visit(place);
    }
  };
  await visit(gitDir);
}

function refusal(message: string): GenieError {
  return new GenieError('invalid_state', message);
}
