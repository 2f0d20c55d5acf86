// git-crypt looks for its keys in a worktree's own git folder, where `git-crypt unlock` has put none.
import { lstatSync, mkdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { namesIn } from '../../support/folders';
import { ownersCheckouts } from './owners';
import type { Git } from './run';
import { ownGitFolderOf } from './workspace';

const KEYS = 'git-crypt/keys';

/**
 * Links each key, so that no copy outlives `git-crypt lock`. The folder itself is no link, or that command in a
 * worktree would delete the user's key.
 */
export async function linkCryptKeys(worktree: Git): Promise<void> {
  const own = path.join(await ownGitFolderOf(worktree), KEYS);
  for (const { gitDir } of await ownersCheckouts(worktree)) {
    for (const name of namesIn(path.join(gitDir, KEYS))) {
      const link = path.join(own, name);
      mkdirSync(own, { recursive: true });
      if (!lstatSync(link, { throwIfNoEntry: false })) symlinkSync(path.join(gitDir, KEYS, name), link);
    }
  }
}

/** The tracked files that the worktree has in the clear, and commits have encrypted. */
export async function decryptedFiles(worktree: Git): Promise<string[]> {
  const filters = namesIn(path.join(await ownGitFolderOf(worktree), KEYS)).map((name) =>
    name === 'default' ? 'git-crypt' : `git-crypt-${name}`,
  );
  const patterns = filters.filter((name) => /^[\w-]+$/.test(name)).map((name) => `:(attr:filter=${name})`);
  return patterns.length === 0 ? [] : worktree.list(['ls-files', '-z', '--', ...patterns]);
}
