// Goes through every file of a worktree that is about to be removed. A file is unsaved unless something shows otherwise.
import { existsSync, type Stats } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { isPlaceholder } from '../../../support/placeholders';
import { digestOf, isSame, readContent } from '../content';
import { inertGit } from '../inert';
import { LocalRecord } from '../local-record';
import { GitError, type Git } from '../run';
import { cachesAmong } from './caches';
import { filesUnder, rawOf, slicer, statOf, textOf, under, type RawPath } from './folders';
import { spanAt, timesIn, type Times } from './times';
import { GITLINK, indexOf, isBlob, isConvertedBlob, SMALL_BYTES, treeOf, type Tracked } from './tracked';

/** Each comparison through a filter starts git. Files beyond these stay in doubt. */
const MAX_FILTERED = 200;

export interface Survey {
  unsaved: string[];
  /** The files that the set-up made in folders of its own, and that nobody has touched since. */
  spare: RawPath[];
  /** The untracked files that the checkout's hook made. */
  hooked: string[];
}

/** For a checkout that git can read. One that git never finished has no index, and is compared with `baseCommit`. */
export async function survey(git: Git, gitDir: string, baseCommit: string): Promise<Survey> {
  const top = git.cwd;
  const isFinished = existsSync(path.join(gitDir, 'index'));
  const [files, tracked, record] = await Promise.all([
    filesUnder(top),
    isFinished ? indexOf(git) : treeOf(git, baseCommit),
    LocalRecord.read(git),
  ]);
  const times = timesIn(gitDir);
  // Git writes this file first. A folder that is moved in keeps its files' times, which may be from before that.
  const addedAt = statOf(path.join(gitDir, 'commondir'))?.ctimeMs ?? Infinity;
  const own = new Set(tracked.keys());
  const links = await addSubmodules(top, '', tracked, files);
  const isCache = cachesAmong(top, files);
  const unsure = new Set(record.state.unsure);
  let filtered = 0;

  async function isSaved(file: RawPath, stats: Stats): Promise<boolean> {
    const [name, entry] = [textOf(file), tracked.get(file)];
    // Genie's commits leave out a copied or generated file, even one that is staged.
    const isLocal = record.has(name) && !record.state.adopted.includes(name);
    if (entry && !isLocal && (await isBlob(under(top, file), stats, entry.id))) return true;
    if (unsure.has(name)) return false;
    if (spanAt(times.checks, stats.ctimeMs) || (await isAsGenieLeftIt(top, record, name))) return true;
    if (!entry || isLocal) return isCache(file, stats) || (isLocal && isOfSetup(times, stats));
    if (await isConvertedBlob(under(top, file), stats, entry.id)) return true;
    const mayFilter = own.has(file) && stats.isFile() && stats.size <= SMALL_BYTES;
    return mayFilter && filtered++ < MAX_FILTERED && isCheckedOutAs(git, name, entry.id);
  }

  const result: Survey = { unsaved: [], spare: [], hooked: [] };
  const pause = slicer();
  for (const [file, stats] of files) {
    if (stats.ctimeMs >= addedAt && stats.ctimeMs < times.checkedOutAt && !stats.isDirectory()) {
      if (!tracked.has(file)) result.hooked.push(textOf(file));
      continue;
    }
    if (links.has(file) || holdsNothing(stats)) continue;
    if (!tracked.has(file) && record.folderOf(textOf(file)) !== undefined && isSpare(times, stats))
      result.spare.push(file);
    else if (!(await isSaved(file, stats))) result.unsaved.push(file);
    await pause();
  }
  const edited = new Set(record.state.edits.map(({ file }) => rawOf(file)));
  for (const [file, { mode, isSkipped }] of tracked) {
    const isDeleted = !files.has(file) && mode !== GITLINK && !isSkipped && !edited.has(file);
    if (isDeleted) result.unsaved.push(file);
  }

  // A repository is of no use in part.
  const repositories = new Set(result.unsaved.flatMap((file) => repositoryOf(file) ?? []));
  const cloned = [...new Set(result.spare.flatMap((file) => repositoryOf(file) ?? []))].filter((folder) =>
    result.unsaved.some((file) => file.startsWith(folder)),
  );
  const shown = (file: RawPath): RawPath =>
    [...repositories].find((folder) => file.startsWith(folder)) ?? file;
  return {
    hooked: result.hooked,
    unsaved: [...new Set(result.unsaved.map(shown))].map(textOf).sort(),
    spare: result.spare.filter((file) => !cloned.some((folder) => file.startsWith(folder))),
  };
}

/** Adds the files that checked-out submodules track, at any depth. Gives the `.git` files, which are only links. */
async function addSubmodules(
  top: string,
  prefix: RawPath,
  tracked: Map<RawPath, Tracked>,
  files: Map<RawPath, Stats>,
): Promise<Set<RawPath>> {
  const links = new Set([`${prefix}.git`]);
  const folders: RawPath[] = [];
  for (const [file, { mode }] of tracked) if (mode === GITLINK && file.startsWith(prefix)) folders.push(file);
  for (const folder of folders.filter((one) => files.has(`${one}/.git`))) {
    const index = await indexOf(inertGit(path.join(top, textOf(folder)))).catch(() => null);
    if (!index) continue;
    for (const [file, entry] of index) tracked.set(`${folder}/${file}`, entry);
    for (const link of await addSubmodules(top, `${folder}/`, tracked, files)) links.add(link);
  }
  return links;
}

function holdsNothing(stats: Stats): boolean {
  return stats.isSocket() || stats.isFIFO() || isPlaceholder(stats);
}

function repositoryOf(file: RawPath): RawPath | undefined {
  return /^(.+?\/)\.git(\/|$)/s.exec(file)?.[1];
}

async function isAsGenieLeftIt(top: string, record: LocalRecord, name: string): Promise<boolean> {
  const { copied, generated, edits } = record.state;
  const file = path.join(top, name);
  if (Object.hasOwn(copied, name) || Object.hasOwn(generated, name)) {
    const digest = await digestOf(file).catch(() => null);
    if (digest !== null && record.isAsLeft(name, digest)) return true;
  }
  const edit = edits.find((one) => one.file === name);
  return edit !== undefined && isSame(await readContent(file), record.contentOf(edit.with));
}

/** Whether a set-up made the file, and a set-up was the last to change it. */
function isOfSetup({ setups }: Times, stats: Stats): boolean {
  const born = spanAt(setups, stats.birthtimeMs || stats.ctimeMs);
  // An archive's files get an old time of writing.
  const written = stats.mtimeMs < (born?.to ?? 0) || spanAt(setups, stats.mtimeMs);
  return Boolean(born && written && spanAt(setups, stats.ctimeMs));
}

/** Whether one run of the set-up wrote all of the file, or linked it from a package manager's store. */
function isSpare(times: Times, stats: Stats): boolean {
  if (stats.isDirectory()) return false;
  if (stats.nlink > 1 && stats.mtimeMs < (times.setups[0]?.to ?? 0)) return true;
  const born = spanAt(times.setups, stats.birthtimeMs || stats.ctimeMs);
  return isOfSetup(times, stats) && stats.mtimeMs < (born?.to ?? 0);
}

/** Whether a checkout would write just these bytes, through the repository's filters. */
async function isCheckedOutAs(git: Git, name: string, id: string): Promise<boolean> {
  const written = await git.bytes(['cat-file', '--filters', `--path=${name}`, id]).catch((error: unknown) => {
    if (error instanceof GitError) return null;
    throw error;
  });
  const present = await readFile(path.join(git.cwd, name)).catch(() => null);
  return written !== null && present !== null && written.equals(present);
}
