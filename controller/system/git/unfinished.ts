import { existsSync } from 'node:fs';
import path from 'node:path';

/** What git keeps in a checkout's git folder while a command waits for the user. */
const OPERATIONS = {
  'rebase-merge': 'a rebase',
  'rebase-apply': 'a rebase',
  MERGE_HEAD: 'a merge',
  CHERRY_PICK_HEAD: 'a cherry-pick',
  REVERT_HEAD: 'a revert',
  sequencer: 'a cherry-pick or revert',
  BISECT_LOG: 'a bisection',
} as const;

export type Operation = (typeof OPERATIONS)[keyof typeof OPERATIONS];

/** What a checkout is in the middle of, by its own git folder. */
export function operationIn(gitDir: string): Operation | null {
  return Object.entries(OPERATIONS).find(([name]) => existsSync(path.join(gitDir, name)))?.[1] ?? null;
}
