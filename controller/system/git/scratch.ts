// Moves files in and out of an index without touching the worktree.
import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import path from 'node:path';
import { readContent, writeContent, type Content } from './content';
import type { Git } from './run';
import { ownGitFolderOf } from './workspace';

/**
 * Gives `use` a temporary folder. It is in the worktree's git folder, so what a kill leaves is
 * removed with the worktree.
 */
async function withFolder<T>(git: Git, use: (folder: string) => Promise<T>): Promise<T> {
  const folder = await mkdtemp(path.join(await ownGitFolderOf(git), 'genie-scratch-'));
  try {
    return await use(folder);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** Gives `use` a runner whose index is a copy of the worktree's. */
export function withIndexCopy<T>(git: Git, use: (scratch: Git) => Promise<T>): Promise<T> {
  return withFolder(git, async (folder) => {
    const [real, copy] = [path.join(folder, '..', 'index'), path.join(folder, 'index')];
    // Keep the index's timestamp: git uses it to recheck files that changed in the same second as the index.
    if (existsSync(real)) await cp(real, copy, { preserveTimestamps: true });
    return use(git.with({ GIT_INDEX_FILE: copy }));
  });
}

function withIndexOf<T>(git: Git, commit: string, use: (scratch: Git) => Promise<T>): Promise<T> {
  return withFolder(git, async (folder) => {
    const scratch = git.with({ GIT_INDEX_FILE: path.join(folder, 'index') });
    await scratch.run(['read-tree', commit]);
    return use(scratch);
  });
}

/** Stages these contents as if they were on disk, so that git's filters and line endings apply. */
export async function stageContents(git: Git, contents: Map<string, Content>): Promise<void> {
  if (contents.size === 0) return;
  const entries = await withIndexCopy(git, async (scratch) => {
    await addFromElsewhere(scratch, contents, []);
    return scratch.list(['ls-files', '--stage', '-z']);
  });
  const wanted = entries.filter((entry) => contents.has(entry.slice(entry.indexOf('\t') + 1)));
  await git.feed(['update-index', '--replace', '-z', '--index-info'], wanted);
  const deleted = [...contents].flatMap(([file, content]) => (content ? [] : [file]));
  if (deleted.length > 0) await git.feed(['update-index', '--force-remove', '-z', '--stdin'], deleted);
}

/**
 * Adds contents to the index from a temporary folder. Use it only on a throw-away index: afterwards git may
 * miss worktree files that changed in the same second as the index.
 */
async function addFromElsewhere(git: Git, contents: Map<string, Content>, flags: string[]): Promise<void> {
  await withFolder(git, async (folder) => {
    for (const [file, content] of contents) await writeContent(path.join(folder, file), content);
    await git
      .at(folder)
      .with({ GIT_DIR: path.dirname(folder), GIT_WORK_TREE: folder })
      .feed(
        ['update-index', '--add', '--remove', '--replace', ...flags, '-z', '--stdin'],
        [...contents.keys()],
      );
  });
}

/** The files whose given content is not the commit's. Writes no object. */
export async function differingFrom(
  git: Git,
  commit: string,
  contents: Map<string, Content>,
): Promise<Set<string>> {
  if (contents.size === 0) return new Set();
  return withIndexOf(git, commit, async (scratch) => {
    await addFromElsewhere(scratch, contents, ['--info-only']);
    return new Set(await scratch.list(['diff-index', '--cached', '--name-only', '-z', commit, '--']));
  });
}

/** These files as a checkout of the commit would write them. */
export async function contentsAt(git: Git, commit: string, files: string[]): Promise<Map<string, Content>> {
  const contents = new Map<string, Content>();
  if (files.length === 0) return contents;
  return withIndexOf(git, commit, async (scratch) => {
    const tracked = new Set(await scratch.list(['ls-files', '-z']));
    return withFolder(git, async (folder) => {
      await scratch.feed(
        ['checkout-index', `--prefix=${folder}/`, '-z', '--stdin'],
        files.filter((file) => tracked.has(file)),
      );
      for (const file of files) contents.set(file, await readContent(path.join(folder, file)));
      return contents;
    });
  });
}
