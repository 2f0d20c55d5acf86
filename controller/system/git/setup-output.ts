// Finds what a run of the set-up changes, by comparing the worktree after it with a note made before it.
import { createHash } from 'node:crypto';
import { lstatSync } from 'node:fs';
import path from 'node:path';
import { isLockfile } from './lockfiles';
import { digestOf, isSame, readContent, type Content } from './content';
import { foldersOn, LocalRecord, type LocalState, type Version } from './local-record';
import { DEPENDENCY_FOLDERS, REBUILT_FOLDERS } from './rebuilt';
import type { Git } from './run';
import { contentsAt } from './scratch';
import { withoutEdit } from './setup-edits';
import { isUntracked, statusOf, type Change } from './status';

/** No copy is kept of a larger untracked file, which is taken to be data. */
const MAX_KEPT_BYTES = 20 * 1024 * 1024;

type Run = NonNullable<LocalState['run']>;

/**
 * The record, plus what a running set-up has done so far, and without generated lockfiles that
 * somebody has since changed.
 */
export async function currentRecord(git: Git): Promise<LocalRecord> {
  const record = await LocalRecord.read(git);
  const { state } = record;
  if (state.run) await accountFor(git, record, state.run);
  for (const file of Object.keys(state.generated).filter(isLockfile)) {
    const digest = await digestOf(path.join(git.cwd, file));
    if (digest !== null && !record.isAsLeft(file, digest)) Reflect.deleteProperty(state.generated, file);
  }
  return record;
}

/** Call it before the set-up runs. If an earlier run was interrupted, the state noted before that run is kept. */
export async function beginSetup(
  git: Git,
  command: string,
  { isShared }: { isShared: boolean },
): Promise<void> {
  if (await isSetupUnderWay(git)) return;
  await noteBefore(git, await currentRecord(git), { command: commandDigest(command), isShared });
}

/** Call it when a run of the set-up has ended, whether or not it succeeded. */
export async function endSetup(git: Git): Promise<void> {
  if (!(await isSetupUnderWay(git))) return;
  const record = await currentRecord(git);
  record.state.run = undefined;
  record.save();
  record.prune();
}

export async function isSetupUnderWay(git: Git): Promise<boolean> {
  return (await LocalRecord.read(git)).state.run !== undefined;
}

/** Whether the set-up last ran with another command, or some of its output has been lost since. */
export async function isSetupOutdated(git: Git, command: string): Promise<boolean> {
  const last = (await LocalRecord.read(git)).state.command;
  return last !== undefined && last !== commandDigest(command);
}

/** Records the worktree's present state, so that it is not mistaken for the set-up's output. */
export async function noteBefore(
  git: Git,
  record: LocalRecord,
  { command, isShared }: Pick<Run, 'command' | 'isShared'>,
): Promise<void> {
  const [head, changes, untracked] = await Promise.all([
    git.run(['rev-parse', 'HEAD']),
    statusOf(git),
    git.list(['ls-files', '-z', '--others']),
  ]);
  const uncommitted: Record<string, Version> = {};
  const files = changes.filter((change) => isWork(git, record, change)).map(({ file }) => file);
  for (const file of new Set([...files, ...record.state.edits.map((edit) => edit.file)]))
    uncommitted[file] = record.keep(await readContent(path.join(git.cwd, file)));
  const untouched: string[] = [];
  for (const file of Object.keys({ ...record.state.copied, ...record.state.generated })) {
    const digest = await digestOf(path.join(git.cwd, file));
    if (digest === null || record.isAsLeft(file, digest)) untouched.push(file);
  }
  const others = untracked.filter((file) => !record.has(file));
  record.state.run = { command, isShared, head, untracked: others, uncommitted, untouched };
  record.save();
}

function isWork(git: Git, record: LocalRecord, change: Change): boolean {
  if (!isUntracked(change)) return !record.has(change.file) || record.state.adopted.includes(change.file);
  if (record.has(change.file) || change.file.endsWith('/')) return false;
  const size = lstatSync(path.join(git.cwd, change.file), { throwIfNoEntry: false })?.size ?? 0;
  return size <= MAX_KEPT_BYTES;
}

async function accountFor(git: Git, record: LocalRecord, run: Run): Promise<void> {
  const { state } = record;
  const [changes, untracked, tracked] = await Promise.all([
    statusOf(git),
    git.list(['ls-files', '-z', '--others']),
    git.list(['ls-tree', '-r', '-z', '--name-only', run.head]),
  ]);
  const known = new Set([...tracked, ...run.untracked, ...Object.keys(run.uncommitted)]);
  const visible = new Set(changes.map(({ file }) => file));
  // A set-up may stage what it makes.
  const present = [...new Set([...untracked, ...visible])];
  const made = present.filter((file) => !known.has(file));
  noteFolders(git, record, { made, visible, tracked });

  const changed: string[] = [];
  const files = made.filter((file) => !record.has(file));
  for (const file of [...files, ...run.untouched]) {
    const digest = await digestOf(path.join(git.cwd, file));
    // A file whose name is not UTF-8 has no digest, but is recorded anyway so that git's listings match it.
    if (record.has(file) && (digest === null || record.isAsLeft(file, digest))) continue;
    state.generated[file] = digest ?? '';
    changed.push(file);
  }

  const wasTracked = new Set(tracked);
  const wereClean = changes
    .filter((change) => wasTracked.has(change.file) && isWork(git, record, change))
    .map(({ file }) => file)
    .filter((file) => !Object.hasOwn(run.uncommitted, file));
  const before = await contentsAt(git, run.head, wereClean);
  for (const [file, kept] of Object.entries(run.uncommitted)) before.set(file, record.contentOf(kept));
  for (const [file, was] of before) {
    const now = await readContent(path.join(git.cwd, file));
    if (isSame(was, now)) continue;
    noteEdit(record, file, was, now);
    changed.push(file);
  }
  if (run.isShared) state.unsure = [...new Set([...state.unsure, ...changed])];
  state.command = run.command;
}

/** Dependencies, ignored build output and cloned repositories count as a whole, which keeps the record small. */
function noteFolders(
  git: Git,
  record: LocalRecord,
  { made, visible, tracked }: { made: string[]; visible: Set<string>; tracked: string[] },
): void {
  const { folders } = record.state;
  const withSource = new Set(tracked.flatMap(foldersOn));
  for (const file of made) {
    const names = visible.has(file) ? DEPENDENCY_FOLDERS : REBUILT_FOLDERS;
    const folder =
      record.folderOf(file) ??
      foldersOn(file).find(
        (one) =>
          one === file || (file.startsWith(one) && names.has(path.basename(one)) && !withSource.has(one)),
      );
    if (folder === undefined) continue;
    folders[folder] = Math.max(folders[folder] ?? 0, visible.has(file) ? changeTimeOf(git, file) : 0);
  }
}

/** Records an edit of the set-up. A further edit of the same file is combined with the earlier one. */
function noteEdit(record: LocalRecord, file: string, was: Content, now: Content): void {
  const { state } = record;
  const earlier = state.edits.find((edit) => edit.file === file);
  const own = earlier ? withoutEdit(record, earlier, was) : was;
  if (earlier) state.pastEdits.push(earlier);
  // The earlier edit can't be separated from other work, so keep it: the file stays entangled.
  if (own === undefined) return;
  state.edits = state.edits.filter((edit) => edit !== earlier);
  // A package manager resolves the conflicts in its lockfile, and that resolution belongs to the merge.
  const isResolution = isLockfile(file) && own?.bytes.includes('\n<<<<<<< ') === true;
  if (!isResolution && !isSame(own, now))
    state.edits.push({ file, without: record.keep(own), with: record.keep(now), isAside: false });
}

export function changeTimeOf(git: Git, file: string): number {
  return lstatSync(path.join(git.cwd, file), { throwIfNoEntry: false })?.ctimeMs ?? 0;
}

function commandDigest(command: string): string {
  return createHash('sha256').update(command).digest('hex');
}
