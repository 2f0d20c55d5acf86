// The one way in which genie removes a worktree. A call that a kill cut short is finished by the next.
import { copyFileSync, readdirSync, rmdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { plural } from '../../../../protocol/text';
import { derivedId } from '../../../support/derived-id';
import { commitOf, someOf } from '../changes';
import { linkedGitFolder } from '../linked';
import { unlockRefs } from '../locks';
import { branchIn, namedBy, recordOf } from '../named';
import type { Git } from '../run';
import { findUnsaved, type Leaving } from '../unsaved';
import { gitFoldersOf } from '../workspace';
import { deleteUnusedBranch, endCheckout, isRepository } from '../worktrees';
import { entriesIn, newEntryFolder, partsOf, saveEntry, type Entry } from './entries';
import { moveFolder, removeFolder, statOf, type RawPath } from './folders';
import { keepLargeFiles } from './large-files';
import { objectsBeyond, packInto } from './objects';
import { survey } from './survey';

export interface Removal extends Leaving {
  trash: string;
  team: { id: string; name: string };
  label: string;
  /** Tells this worktree from others that have had its path. */
  key: string | null;
  deletesBranch: boolean;
}

/** Runs the step that changes the repository's worktrees and branches, which only one caller may do at a time. */
type InTurn = (task: () => Promise<void>) => Promise<void>;

/** Moves a worktree to the trash, however much of it is left. Gives its entries: none if nothing was there. */
export async function trashWorktree(
  main: Git,
  removal: Removal,
  inTurn: InTurn = (task) => task(),
): Promise<Entry[]> {
  await endCheckout(removal.path);
  const entries: Entry[] = [];
  for (const entry of entriesIn(removal.trash).filter(({ worktree }) => worktree === removal.path)) {
    if (entry.state !== 'moving') {
      if (entry.key !== null && entry.key === removal.key) entries.push(entry);
    } else if (await hasBegun(main, entry)) {
      await inTurn(() => moveIn(main, entry));
      entries.push(entry);
    } else {
      // Work may have gone on there since, so it is looked at afresh.
      await removeFolder(entry.folder);
    }
  }
  const entry = await prepare(main, removal);
  if (entry) await inTurn(() => moveIn(main, entry));
  try {
    rmdirSync(path.dirname(removal.path));
  } catch {
    // The parent folder still holds other worktrees.
  }
  return entry ? [entry, ...entries] : entries;
}

/** Takes back `addWorktree`, however far it got. The branch stays if it has moved from `start`. */
export async function undoWorktree(main: Git, removal: Removal, start: string): Promise<void> {
  const { branch } = removal;
  const deletesBranch =
    branch !== null && (await isRepository(main)) && (await commitOf(main, `refs/heads/${branch}`)) === start;
  await trashWorktree(main, { ...removal, deletesBranch });
}

/** Makes the entry, with all but the two folders. It changes neither them nor a branch. */
async function prepare(main: Git, removal: Removal): Promise<Entry | null> {
  const { path: worktree, team, label, key } = removal;
  const removedAt = Date.now();
  const hasRepository = await isRepository(main);
  const gitDir = hasRepository ? await recordOf(main, worktree) : null;
  const branches = hasRepository ? await branchesOf(main, removal, gitDir) : [];
  if (!statOf(worktree) && gitDir === null && !branches.some(({ isDeleted }) => isDeleted)) return null;

  const [{ unsaved, spare }, history] = await Promise.all([
    judge(main, removal, gitDir),
    hasRepository ? historyOf(main, removal, gitDir, branches) : null,
  ]);
  const folder = newEntryFolder(removal.trash, team.name);
  const parts = partsOf(folder);
  const { objects = [], base = null } = history ?? {};
  const anchor =
    base !== null && (unsaved !== null || objects.length > 0)
      ? { ref: `refs/genie/trash/${derivedId(team.id, base).slice(0, 8)}`, commit: base }
      : null;
  const entry = saveEntry({
    name: path.basename(folder),
    folder,
    team: team.name,
    label,
    key,
    workspace: main.cwd,
    worktree,
    gitDir,
    branches,
    anchor,
    removedAt,
    unsaved,
    state: 'moving',
    lacksTracked: false,
    lacksSetup: false,
    bytes: null,
  });
  if (spare.length > 0) writeFileSync(parts.spare, JSON.stringify(spare));
  if (objects.length > 0) {
    await packInto(main, objects, parts.objects);
    await keepLargeFiles(main, objects, parts.largeFiles);
  }
  for (const { name } of branches.filter(({ isOwn }) => isOwn)) {
    const log = path.join((await gitFoldersOf(main)).commonDir, 'logs/refs/heads', name);
    if (statOf(log)?.isFile()) copyFileSync(log, parts.branchLog);
  }
  return entry;
}

async function branchesOf(main: Git, removal: Removal, gitDir: string | null): Promise<Entry['branches']> {
  const current = gitDir === null ? null : await branchIn(main, gitDir);
  const branches: Entry['branches'] = [];
  for (const name of new Set([current, removal.branch])) {
    if (name === null) continue;
    const tip = await commitOf(main, `refs/heads/${name}`);
    const isOwn = name === removal.branch;
    if (tip !== null || name === current)
      branches.push({ name, tip, isOwn, isDeleted: isOwn && tip !== null && removal.deletesBranch });
  }
  return branches;
}

async function historyOf(
  main: Git,
  { branch, baseCommit }: Removal,
  gitDir: string | null,
  branches: Entry['branches'],
): Promise<{ objects: string[]; base: string | null }> {
  const [named, base] = await Promise.all([namedBy(main, gitDir, branch), commitOf(main, baseCommit)]);
  const ids = [...named.ids, ...branches.flatMap(({ tip }) => tip ?? [])];
  return { objects: await objectsBeyond(main, { gitDir, ids, base }), base };
}

/** Says what exists nowhere else. Whatever git fails to read counts as that. */
async function judge(
  main: Git,
  removal: Removal,
  gitDir: string | null,
): Promise<{ unsaved: string | null; spare: RawPath[] }> {
  const unreadable = { unsaved: 'the whole folder, which git cannot read', spare: [] };
  const inside = main.at(removal.path);
  const isLinked =
    gitDir !== null && linkedGitFolder(removal.path, (await gitFoldersOf(main)).commonDir) === gitDir;
  const hasFiles = statOf(removal.path) !== undefined && !holdsOnlyLink(removal.path);
  if (!isLinked && hasFiles) return unreadable;
  const [seen, surveyed] = await Promise.allSettled([
    findUnsaved(main, removal),
    isLinked ? survey(inside, gitDir, removal.baseCommit) : { unsaved: [], spare: [], hooked: [] },
  ]);
  if (seen.status === 'rejected' || surveyed.status === 'rejected') return unreadable;
  if (seen.value.isUnreadable && hasFiles) return unreadable;
  const { files, repositories, commits, stashes, strays } = seen.value;
  const hooked = new Set(surveyed.value.hooked);
  const changed = [
    ...new Set([...files.filter((file) => !hooked.has(file)), ...surveyed.value.unsaved, ...repositories]),
  ].filter((file) => !repositories.includes(`${file}/`));
  const words = [
    changed.length > 0 && someOf(changed),
    commits > 0 && plural(commits, 'commit'),
    stashes > 0 && 'stashed changes',
    strays > 0 && `${plural(strays, 'commit')} on no branch`,
  ].filter(Boolean);
  return { unsaved: words.length > 0 ? words.join('; ') : null, spare: surveyed.value.spare };
}

/** As a `git worktree add` leaves it that was killed at its start. */
function holdsOnlyLink(folder: string): boolean {
  const isLink = (name: string): boolean =>
    name === '.git' && statOf(path.join(folder, name))?.isFile() === true;
  const found = statOf(folder);
  return found?.isDirectory() === true && (found.mode & 0o500) === 0o500 && readdirSync(folder).every(isLink);
}

/** Each folder's place in the entry, and where it waits while it is copied to another disk. */
function movesOf({ folder, worktree, gitDir }: Entry): { from: string; to: string; aside: string }[] {
  const [parts, tag] = [partsOf(folder), `genie-leaving-${derivedId(folder).slice(0, 8)}`];
  const files = { from: worktree, to: parts.files, aside: `${worktree}.${tag}` };
  return gitDir === null
    ? [files]
    : [files, { from: gitDir, to: parts.git, aside: path.join(gitDir, '../..', tag) }];
}

/** Whether the entry holds something that is no longer in its old place. */
async function hasBegun(main: Git, entry: Entry): Promise<boolean> {
  if (movesOf(entry).some(({ to, aside }) => statOf(to) ?? statOf(aside))) return true;
  if (!(await isRepository(main))) return false;
  const deleted = entry.branches.find(({ isDeleted }) => isDeleted);
  return deleted !== undefined && (await commitOf(main, `refs/heads/${deleted.name}`)) === null;
}

async function moveIn(main: Git, entry: Entry): Promise<void> {
  const hasRepository = await isRepository(main);
  const { anchor } = entry;
  if (hasRepository && anchor) {
    await unlockRefs(main, [anchor.ref]);
    await main.run(['update-ref', anchor.ref, anchor.commit]);
  }
  // After a kill, another worktree may have taken the git folder's name.
  const gitDir = hasRepository ? await recordOf(main, entry.worktree) : null;
  for (const { from, to, aside } of movesOf(entry))
    await moveFolder(from === entry.worktree || from === gitDir ? from : null, to, aside);
  for (const { name, tip, isDeleted } of entry.branches) {
    if (hasRepository && isDeleted && (await commitOf(main, `refs/heads/${name}`)) === tip)
      await deleteUnusedBranch(main, name);
  }
  entry.state = 'slimming';
  saveEntry(entry);
}
