import { oneLine } from '../../protocol/text';
import { copiedFiles } from './local-files';
import type { Git } from './run';

export interface Change {
  /** The two letters of `git status --short`. */
  status: string;
  /** From the top of the worktree. A repository inside it ends in a slash. */
  file: string;
}

/** All that `git status` can show, whatever the user has set it to hide. */
export async function statusOf(git: Git): Promise<Change[]> {
  const flags = ['--porcelain', '-z', '-uall', '--no-renames', '--ignore-submodules=none'];
  const entries = await git.list(['status', ...flags]);
  return entries.map((entry) => ({ status: entry.slice(0, 2), file: entry.slice(3) }));
}

/** What is uncommitted in a worktree. Files that `.worktreeinclude` brought are not. */
export async function changesIn(git: Git): Promise<Change[]> {
  const [changes, copied] = await Promise.all([statusOf(git), copiedFiles(git)]);
  return changes.filter(({ file }) => !copied.has(file));
}

/** Untracked files that git does not ignore and genie did not put there. A repository ends in a slash. */
export async function newFilesIn(git: Git): Promise<string[]> {
  return (await changesIn(git)).filter(({ status }) => status === '??').map(({ file }) => file);
}

export function isUnmerged({ status }: Change): boolean {
  return /U|AA|DD/.test(status);
}

/** Stages all but the copied files, and repositories inside the worktree, whose commits nobody else has. */
export async function stageAll(git: Git, leaveOut: string[] = []): Promise<void> {
  const copied = await copiedFiles(git);
  const leftOut = (await statusOf(git)).filter(
    ({ file }) => copied.has(file) || leaveOut.includes(file) || file.endsWith('/'),
  );
  await git.feed(
    ['add', '--all', '--pathspec-from-file=-', '--pathspec-file-nul'],
    ['.', ...leftOut.map(({ file }) => `:(exclude,literal)${file}`)],
  );
}

/** Takes copied files back out of the index, where `git add` has put them. */
export async function unstageCopied(git: Git): Promise<void> {
  const copied = await copiedFiles(git);
  if (copied.size === 0) return;
  const added = (await statusOf(git)).filter(({ status, file }) => /A/.test(status) && copied.has(file));
  await git.feed(
    ['update-index', '--force-remove', '-z', '--stdin'],
    added.map(({ file }) => file),
  );
}

/** The commit that a name stands for, or null. */
export function commitOf(git: Git, name: string): Promise<string | null> {
  return git.ask(['rev-parse', '--quiet', '--verify', '--end-of-options', `${name}^{commit}`]);
}

/** The first few, for a message. */
export function someOf(files: string[], count = 5): string {
  const more = files.length > count ? ` and ${files.length - count} more` : '';
  return (
    files
      .slice(0, count)
      .map((file) => oneLine(file, 200))
      .join(', ') + more
  );
}
