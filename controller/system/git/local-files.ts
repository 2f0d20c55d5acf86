import { constants, existsSync, readFileSync } from 'node:fs';
import { copyFile, mkdir, realpath, rename, rm, stat, symlink } from 'node:fs/promises';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { isWithin } from '../../support/files';
import { isLockfile } from './lockfiles';
import { digestOf, isSame } from './content';
import { LocalRecord } from './local-record';
import { markReady } from './ready-mark';
import { DEPENDENCY_FOLDERS, isRebuilt, REBUILT_FOLDERS } from './rebuilt';
import { Git } from './run';
import { ownWorkIn } from './setup-edits';
import { changeTimeOf, currentRecord } from './setup-output';
import { isUntracked, statusOf } from './status';

export const INCLUDE_FILE = '.worktreeinclude';
/** What installers write, or read, besides their folders of dependencies. */
const INSTALLED = /^(vendor|deps|\.husky|\.bundle|\.yarn|\.pnp\..+|\.(npm|yarn)rc.*|.+\.egg-info)$/;

/** Those that `.worktreeinclude` brought. */
export async function copiedFiles(git: Git): Promise<Set<string>> {
  const { copied, hooks } = (await LocalRecord.read(git)).state;
  return new Set(Object.keys(copied).filter((file) => !hooks.includes(file)));
}

/**
 * Copies the untracked files that `.worktreeinclude` names from the user's checkouts, of which the first wins.
 * It overwrites nothing in the worktree.
 */
export async function copyIncluded(checkouts: string[], worktree: Git): Promise<void> {
  const list = [...checkouts, worktree.cwd].map((folder) => path.join(folder, INCLUDE_FILE)).find(existsSync);
  if (!list) return;
  for (const checkout of checkouts) await copyListed(list, new Git(checkout, worktree.env), worktree);
}

async function copyListed(list: string, main: Git, worktree: Git): Promise<void> {
  if ((await main.run(['rev-parse', '--is-inside-work-tree'])) !== 'true') return;
  const named = readFileSync(list, 'utf8').split(/[\s/]+/);
  const tracked = new Set(await worktree.list(['ls-files', '-z']));
  const files = (await main.list(['ls-files', '-z', '-o', '-i', `--exclude-from=${list}`])).filter(
    (file) =>
      !file.endsWith('/') &&
      !tracked.has(file) &&
      // A pattern such as `.env` is not meant to match files in node_modules.
      (!file.split('/').includes('node_modules') || named.includes('node_modules')) &&
      // A parent folder may be a symbolic link that leads out of the worktree.
      isWithin(canonical(worktree.cwd), canonical(path.dirname(path.join(worktree.cwd, file)))),
  );
  const record = await LocalRecord.read(worktree);
  const { copied } = record.state;
  for (const file of files.filter((name) => !Object.hasOwn(copied, name))) {
    const target = path.join(worktree.cwd, file);
    if ((await digestOf(target)) === null) await copyLocal(path.join(main.cwd, file), target);
    const digest = await digestOf(target);
    if (digest !== null) copied[file] = digest;
  }
  record.save();
}

/** A link to a file becomes a copy, so that an edit stays in the worktree. */
export async function copyLocal(source: string, target: string): Promise<void> {
  const found = await stat(source).catch(() => null);
  await mkdir(path.dirname(target), { recursive: true });
  if (found?.isDirectory()) await symlink(await realpath(source), target);
  if (!found?.isFile()) return;
  // Copy and then rename, so that a kill never leaves half a file under the real name.
  const draft = `${target}.genie-copy`;
  // A link that was left under that name would be written through.
  await rm(draft, { force: true });
  await copyFile(source, draft, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL);
  await rename(draft, target);
}

/** Records a new worktree's ignored files as generated. Call it before anybody has worked there. */
export async function noteGenerated(git: Git): Promise<void> {
  const record = await LocalRecord.read(git);
  for (const file of await ignoredFiles(git)) {
    const digest = await digestOf(path.join(git.cwd, file));
    if (digest !== null) record.state.generated[file] = digest;
  }
  record.save();
  await markReady(git);
}

/**
 * Files with work that a commit will leave out: copied or generated files that git does not ignore and
 * somebody has changed, and tracked files that somebody changed after the set-up rewrote them.
 */
export async function workInLocalFiles(git: Git): Promise<string[]> {
  const record = await currentRecord(git);
  if (record.isEmpty) return [];
  const files: string[] = [];
  for (const { file } of (await statusOf(git)).filter(isUntracked)) {
    if (
      record.has(file) &&
      !isRebuilt(file) &&
      !file.endsWith('/') &&
      !(await isUntouched(git, record, file))
    )
      files.push(file);
  }
  const { contents } = await ownWorkIn(git, record);
  for (const edit of record.state.edits.filter(({ file }) => !isLockfile(file))) {
    const [original, edited] = [record.contentOf(edit.without), record.contentOf(edit.with)];
    const isAppended = original && edited?.bytes.includes(original.bytes);
    if (!isAppended && !isSame(contents.get(edit.file) ?? null, original)) files.push(edit.file);
  }
  return files;
}

/** Whether the set-up has made more than an installation, such as a build, which a change of the code outdates. */
export async function hasBuildOutput(git: Git): Promise<boolean> {
  const { copied, generated, folders, edits } = (await currentRecord(git)).state;
  return [...Object.keys(generated), ...Object.keys(folders), ...edits.map(({ file }) => file)].some(
    (file) =>
      !Object.hasOwn(copied, file) &&
      !isLockfile(file) &&
      !file.split('/').some((name) => DEPENDENCY_FOLDERS.has(name) || INSTALLED.test(name)),
  );
}

/**
 * Whether genie put the file there and nobody has changed it since. False for a nested
 * repository, where that is unknown.
 */
export async function isUntouched(git: Git, record: LocalRecord, file: string): Promise<boolean> {
  if (!record.has(file) || file.endsWith('/')) return false;
  const folder = record.folderOf(file);
  if (folder === undefined || Object.hasOwn(record.state.copied, file))
    return record.isAsLeft(file, await digestOf(path.join(git.cwd, file)));
  return changeTimeOf(git, file) <= (record.state.folders[folder] ?? 0);
}

async function ignoredFiles(git: Git): Promise<string[]> {
  const skipped = [...REBUILT_FOLDERS].map((name) => `:(exclude,glob)**/${name}/**`);
  const files = await git.list(['ls-files', '-z', '-o', '-i', '--exclude-standard', '--', '.', ...skipped]);
  return files.filter((file) => !isRebuilt(file));
}
