import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { cp, rm } from 'node:fs/promises';
import path from 'node:path';
import { shellQuote } from '../../../protocol/text';
import { replaceFile } from '../../support/files';
import { commitOf, someOf } from './changes';
import { gitAsGenie } from './commit';
import { changedLocalFiles } from './local-files';
import { unlockRefs } from './locks';
import { GitError, type Git } from './run';
import { withIndexCopy } from './scratch';
import { ownWorkIn } from './setup-edits';
import { currentRecord } from './setup-output';
import { stageWork, unstageLocal, type Staging } from './stage';
import { statusOf } from './status';
import { findUnsaved, isCheckout, type Leaving } from './unsaved';

/** Where one worktree's work is saved. */
export interface Shelter {
  ref: string;
  folder: string;
}

/**
 * Saves everything that removing a worktree and its branch would lose. It changes neither, so it is safe to
 * repeat. Returns instructions for getting the work back, or null if there was none.
 */
export async function rescue(main: Git, leaving: Leaving, shelter: Shelter): Promise<string | null> {
  const inside = main.at(leaving.path);
  const unsaved = await findUnsaved(main, leaving);
  const isReadable = await isCheckout(inside);
  const local = isReadable ? [...(await changedLocalFiles(inside)), ...(await hiddenFiles(inside))] : [];
  const files = unsaved.isUnreadable ? ['.'] : [...local, ...unsaved.repositories];
  const start = unsaved.head ?? unsaved.tips[0];
  const top = unsaved.files.length > 0 ? await withIndexCopy(await gitAsGenie(inside), snapshot) : start;
  const otherTip = unsaved.tips.find((tip) => tip !== start);
  const hasCommits = unsaved.files.length > 0 || unsaved.tips.length > 0;
  if (!hasCommits && files.length === 0) return null;

  mkdirSync(shelter.folder, { recursive: true, mode: 0o700 });
  const saved = path.join(shelter.folder, 'files');
  const restored = path.join(shelter.folder, 'restored');
  await rm(saved, { recursive: true, force: true });
  for (const file of files) await saveFile(inside, file, saved);

  const lines = [`Saved from ${leaving.path}:`];
  const commands: string[][] = [];
  if (hasCommits && top) {
    await unlockRefs(main, [shelter.ref]);
    await main.run(['update-ref', shelter.ref, top]);
    lines.push(`  commits and uncommitted work, in ${shelter.ref}`);
    commands.push(['git', '-C', main.cwd, 'worktree', 'add', '--detach', restored, shelter.ref]);
  }
  if (otherTip) {
    const ref = `${shelter.ref}-branch`;
    await unlockRefs(main, [ref]);
    await main.run(['update-ref', ref, otherTip]);
    lines.push(`  the branch ${leaving.branch ?? ''}, which was not checked out, in ${ref}`);
    commands.push(['git', '-C', main.cwd, 'worktree', 'add', '--detach', `${restored}-branch`, ref]);
  }
  if (files.length > 0) {
    lines.push(
      `  ${unsaved.isUnreadable ? 'the whole folder, which git cannot read' : someOf(files)}, in ${saved}`,
    );
    commands.push(['cp', '-RPpf', `${saved}/.`, restored]);
  }
  lines.push(`To get it all back, in ${restored}, run:`);
  const instructions = [...lines, ...commands.map((words) => `  ${words.map(shellQuote).join(' ')}`)].join(
    '\n',
  );
  replaceFile(path.join(shelter.folder, 'README.txt'), `${instructions}\n`);
  return instructions;
}

/** Commits the work as it is, without running hooks or moving HEAD. It changes the index of `git`. */
async function snapshot(git: Git): Promise<string> {
  const record = await currentRecord(git);
  const staging: Staging = { record, own: await ownWorkIn(git, record), changes: await statusOf(git) };
  const commit = (tree: string, parents: (string | null)[], message: string): Promise<string> => {
    const flags = parents.flatMap((parent) => (parent === null ? [] : ['-p', parent]));
    return git.run(['commit-tree', '--no-gpg-sign', ...flags, '-m', message, tree]);
  };

  await unstageLocal(git, staging);
  const staged = await git.run(['write-tree']).catch((error: unknown) => {
    // An index with conflicts has no tree; both sides are in the parents.
    if (error instanceof GitError) return null;
    throw error;
  });
  await stageWork(git, { ...staging, changes: await statusOf(git) });
  const tree = await git.run(['write-tree']);
  const head = await commitOf(git, 'HEAD');
  const headTree = head && (await git.run(['rev-parse', `${head}^{tree}`]));
  const parent =
    staged && ![tree, headTree].includes(staged) ? await commit(staged, [head], 'Staged work') : head;
  return commit(tree, [parent, await commitOf(git, 'MERGE_HEAD')], 'Uncommitted work');
}

/** Tracked files marked assume-unchanged or skip-worktree, whose edits `git status` does not show. */
async function hiddenFiles(git: Git): Promise<string[]> {
  return (await git.list(['ls-files', '-z', '-v']))
    .filter((entry) => /^[a-zS]/.test(entry))
    .map((entry) => entry.slice(2))
    .filter((file) => existsSync(path.join(git.cwd, file)));
}

async function saveFile(inside: Git, file: string, saved: string): Promise<void> {
  const [source, target] = [path.resolve(inside.cwd, file), path.resolve(saved, file)];
  await copyTree(source, target);
  if (!file.endsWith('/') || !(await isCheckout(inside.at(source)))) return;
  const gitDir = await inside.at(source).run(['rev-parse', '--absolute-git-dir']);
  if (gitDir === path.join(source, '.git') || !existsSync(path.join(gitDir, 'config'))) return;
  // A submodule's `.git` is only a pointer, so replace it with a copy of the repository that it points at.
  await rm(path.join(target, '.git'));
  await copyTree(gitDir, path.join(target, '.git'));
  await inside
    .at(path.dirname(saved))
    .run(['config', '--file', path.join(target, '.git/config'), 'core.worktree', '..']);
}

function copyTree(source: string, target: string): Promise<void> {
  return cp(source, target, {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    // Sockets and pipes hold nothing, and can't be copied.
    filter: (file) => {
      const found = lstatSync(file);
      return found.isFile() || found.isDirectory() || found.isSymbolicLink();
    },
  });
}
