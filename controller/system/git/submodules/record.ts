// What genie remembers about a worktree's submodules, in that worktree's git folder.
import path from 'node:path';
import { z } from 'zod';
import { readJson, replaceFileQuickly } from '../../../support/files';
import type { Git } from '../run';
import { ownGitFolderOf } from '../workspace';

const lack = z.object({
  /** From the top of the worktree. */
  folder: z.string(),
  commit: z.string(),
  reason: z.string(),
  /** It is at another commit, or the team's work has brought the pointer. A check's result would then mean nothing. */
  isVital: z.boolean(),
});

const schema = z.object({
  /** Nobody works in this checkout, so whatever is in a submodule's way may go. */
  isDisposable: z.boolean(),
  /** The submodules that could not be put at their commit. */
  lacks: z.array(lack),
});

export type Lack = z.output<typeof lack>;
export type SubmoduleRecord = z.output<typeof schema>;

/** Undefined until the submodules have been checked out once. */
export async function readRecord(git: Git): Promise<SubmoduleRecord | undefined> {
  return schema.safeParse(readJson(await fileOf(git))).data;
}

export async function saveRecord(git: Git, record: SubmoduleRecord): Promise<void> {
  replaceFileQuickly(await fileOf(git), JSON.stringify(record));
}

async function fileOf(git: Git): Promise<string> {
  return path.join(await ownGitFolderOf(git), 'genie-submodules.json');
}
