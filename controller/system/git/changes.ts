import { oneLine } from '../../../protocol/text';
import type { Git } from './run';
import { differingFrom } from './scratch';
import { ownWorkIn } from './setup-edits';
import { currentRecord } from './setup-output';
import { isUnmerged, isUntracked, statusOf, type Change } from './status';

/** The uncommitted changes in a worktree, without those that `.worktreeinclude` or the set-up made. */
export async function changesIn(git: Git): Promise<Change[]> {
  return withoutLocal(git, 'HEAD', await statusOf(git));
}

/** Filters changes against `base` down to real work, dropping what `.worktreeinclude` or the set-up made. */
export async function withoutLocal<T extends Change>(git: Git, base: string, changes: T[]): Promise<T[]> {
  const record = await currentRecord(git);
  const { contents, entangled } = await ownWorkIn(git, record);
  const isEdited = changes.some(({ file }) => contents.has(file));
  const withWork = isEdited ? await differingFrom(git, base, contents) : new Set<string>();
  return changes.filter((change) => {
    const { status, file } = change;
    if (contents.has(file)) return withWork.has(file) || entangled.includes(file) || isUnmerged(change);
    if (!record.has(file)) return true;
    return !isUntracked(change) && (!status.includes('A') || record.state.adopted.includes(file));
  });
}

/** Untracked files that git does not ignore and genie did not put there. A repository ends in a slash. */
export async function newFilesIn(git: Git): Promise<string[]> {
  const [changes, record] = await Promise.all([statusOf(git), currentRecord(git)]);
  return changes.filter((change) => isUntracked(change) && !record.has(change.file)).map(({ file }) => file);
}

/** The commit that a name stands for, or null. */
export function commitOf(git: Git, name: string): Promise<string | null> {
  return git.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
}

/** Lists the first few files for a message, and counts the rest. */
export function someOf(files: string[], count = 5): string {
  const more = files.length > count ? ` and ${files.length - count} more` : '';
  return (
    files
      .slice(0, count)
      .map((file) => oneLine(file, 200))
      .join(', ') + more
  );
}
