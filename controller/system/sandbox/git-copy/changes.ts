// A sandbox can't write the repository. Its git works on a copy of the git folder, and hands over what it has changed.
import { createHash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import type { SandboxCheckout } from '../../../domain/sandbox';

export interface Changes {
  /** The names of new files in the sandbox's stores. */
  objects: string[];
  lfsObjects: string[];
  /** An id is empty where the ref does not exist. */
  refs: { name: string; from: string; to: string }[];
  /** A branch's full name or a commit's id; empty if HEAD stays. */
  head: string;
  /** For the reflog. */
  message: string;
  /** All entries of the stash, oldest first, if it has changed. */
  stash: { id: string; message: string }[] | null;
  /** The new index in base64, its time, and the digest of the one that it replaces. */
  index: { content: string; time: number; replaces: string } | null;
  /** By name: a file in base64, a folder of such files, or null for one that is gone. */
  state: Record<string, string | Record<string, string> | null>;
}

export interface Reply {
  error?: string;
  /** The index is no longer the one that was to be replaced. */
  isStale?: boolean;
}

/** All worktrees share `refs/stash` with the user, so what a sandbox stashes is kept in a ref of the checkout's own. */
export const OWN_STASH = 'refs/worktree/stash';

/** The refs, beside HEAD, that each checkout has for itself. */
export const ROOT_REFS = [
  'ORIG_HEAD',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'REBASE_HEAD',
  'AUTO_MERGE',
  'MERGE_AUTOSTASH',
  'BISECT_HEAD',
  'BISECT_EXPECTED_REV',
];

/** The files and folders in which git keeps a merge, a rebase or the like that is under way. */
export const STATE_FILES = [
  'COMMIT_EDITMSG',
  'FETCH_HEAD',
  'SQUASH_MSG',
  ...['HEAD', 'MODE', 'MSG'].map((name) => `MERGE_${name}`),
  ...['ANCESTORS_OK', 'FIRST_PARENT', 'LOG', 'NAMES', 'RUN', 'START', 'TERMS'].map(
    (name) => `BISECT_${name}`,
  ),
];
export const STATE_FOLDERS = ['rebase-merge', 'rebase-apply', 'sequencer'];

export const OBJECT_NAME = /^[\da-f]{2}\/([\da-f]{38}|[\da-f]{62})$/;
export const LFS_OBJECT_NAME = /^([\da-f]{2})\/([\da-f]{2})\/\1\2[\da-f]{60}$/;

export function mayChange({ name, to }: Changes['refs'][number], checkout: SandboxCheckout): boolean {
  if (name === checkout.branch) return checkout.movesBranch && to !== '';
  return ROOT_REFS.includes(name) || /^refs\/(bisect|rewritten|worktree)\/[^\s\0]+$/.test(name);
}

export function isBranch(head: string): boolean {
  return head.startsWith('refs/');
}

/** Where a sandbox keeps its copies, and the objects that it has not handed over yet. */
export function storesIn(temp: string): Record<'home' | 'objects' | 'lfs', string> {
  const home = path.join(temp, '.git-copies');
  return { home, objects: path.join(home, 'objects'), lfs: path.join(home, 'lfs') };
}

export function contentOf(file: string): Buffer {
  return existsSync(file) ? readFileSync(file) : Buffer.alloc(0);
}

export function digestOf(content: Buffer): string {
  return createHash('sha256').update(content).digest('hex');
}
