import { readFileSync } from 'node:fs';
import path from 'node:path';
import type { Drafts } from '../../../domain/commits/draft';
import { mergeHeadsOf } from '../../../system/git/commit';
import { committing, isRefusal, messageFileFor, withAcceptedDraft } from '../../../system/git/commit-hooks';
import { unlockWorktree } from '../../../system/git/locks';
import type { Git } from '../../../system/git/run';
import { stageContents } from '../../../system/git/scratch';
import { ownWorkIn } from '../../../system/git/setup-edits';
import { currentRecord } from '../../../system/git/setup-output';
import { pastHalfWritten } from './half-written';

const MERGE = ['merge', '--quiet', '--ff', '--no-edit', '--no-rerere-autoupdate'];

/** Merges `commit`, and returns the files that conflict. Those are left unresolved. */
export function mergeInto(git: Git, commit: string, options: string[] = []): Promise<string[]> {
  return conflictsOf(git, commit, () => git.run([...MERGE, ...options, commit]));
}

/**
 * Like `mergeInto`, with the first message that the hooks accept. `wording` is called only if a merge commit
 * is needed. If a hook refuses, it throws, and the merge stays uncommitted.
 */
export async function mergeWorded(
  git: Git,
  commit: string,
  wording: () => Promise<Drafts>,
  { alwaysCommits = false } = {},
): Promise<string[]> {
  const heads = await git.run(['merge-base', '--independent', 'HEAD', commit]);
  if (!alwaysCommits && !heads.includes('\n')) return mergeInto(git, commit);
  const drafts = await wording();
  return conflictsOf(git, commit, () =>
    withAcceptedDraft(drafts, async (draft) => {
      if (draft !== drafts[0]) await git.run(['merge', '--abort']);
      const message = ['--no-log', '--cleanup=whitespace', '--file', await messageFileFor(git, draft)];
      await committing(git, draft, (traced) => traced.run([...MERGE, '--no-ff', ...message, commit]));
    }),
  );
}

/**
 * Merges `commit` into an agent's worktree, and says whether that is committed. After a conflict or
 * a hook's refusal, the agent's next `done` concludes it.
 */
export async function mergeForAgent(
  git: Git,
  commit: string,
  wording: () => Promise<Drafts>,
): Promise<boolean> {
  if ((await mergeHeadsOf(git)).includes(commit)) return false;
  try {
    return (await mergeWorded(git, commit, wording)).length === 0;
  } catch (error) {
    if (isRefusal(error)) return false;
    throw error;
  }
}

async function conflictsOf(git: Git, commit: string, merge: () => Promise<unknown>): Promise<string[]> {
  await unlockWorktree(git);
  try {
    await pastHalfWritten(git, commit, merge);
    return [];
  } catch (error) {
    const files = await git.list(['diff', '--name-only', '--diff-filter=U', '-z']);
    if (files.length === 0) throw error;
    return files;
  }
}

/**
 * Stages the conflicted text files, since their markers show whether they are resolved. A binary or deleted
 * file has no markers, so it stays unmerged until its agent stages it.
 */
export async function stageMarkedConflicts(git: Git): Promise<void> {
  await unlockWorktree(git);
  const status = await git.run(['status', '--porcelain', '-z', '--untracked-files=no', '--no-renames']);
  const changedOnBothSides = status
    .split('\0')
    .flatMap((entry) => /^(?:UU|AA) (.+)$/s.exec(entry)?.[1] ?? []);
  const marked = changedOnBothSides.filter((file) => isText(path.join(git.cwd, file)));
  if (marked.length === 0) return;
  // Stage them without the set-up's edits, which must never reach the object store.
  const { contents } = await ownWorkIn(git, await currentRecord(git));
  await stageContents(git, new Map([...contents].filter(([file]) => marked.includes(file))));
  const plain = marked.filter((file) => !contents.has(file));
  if (plain.length > 0) await git.run(['--literal-pathspecs', 'add', '--', ...plain]);
}

function isText(file: string): boolean {
  try {
    return !readFileSync(file).includes(0);
  } catch {
    return false;
  }
}
