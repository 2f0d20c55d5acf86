import { z } from 'zod';
import { returning } from './define';

/** A removed worktree in the trash. */
export interface TrashEntry {
  /** The team's name and a number, such as `auth-fix-1`. */
  name: string;
  team: string;
  /** Which of the team's worktrees it was. Empty for the team's own. */
  label: string;
  /** Null for what an earlier release saved. */
  workspace: string | null;
  removedAt: string;
  /** What exists nowhere else, in words. Null if genie found nothing. */
  unsaved: string | null;
  /** Null if genie never drops it by itself. */
  expiresAt: string | null;
  /** Null until it has been measured, shortly after the removal. */
  bytes: number | null;
  folder: string;
  /** An earlier release saved it. Genie neither restores nor frees it: `README.txt` in its folder has the commands. */
  isEarlier: boolean;
}

export interface Restored {
  name: string;
  /** The new checkout. */
  folder: string;
  /** Null on a detached HEAD, and where only the files could be restored. */
  branch: string | null;
  /** What else a person should know, in sentences. */
  notes: string[];
}

export interface TrashFreed {
  freed: TrashEntry[];
  freedBytes: number;
  /** The entries that stay, because they hold unsaved work. */
  kept: TrashEntry[];
  keptBytes: number;
}

const entryName = z.string().min(1).describe("An entry's name, or a team's if that leaves no doubt");

export const rescueMethods = {
  'rescue/list': returning<TrashEntry[]>()(
    'List the removed worktrees of every repository that hold unsaved work, newest first. For people only.',
    {
      team: z.string().optional(),
      /** Also those without unsaved work. */
      all: z.boolean().optional(),
    },
  ),
  'rescue/restore': returning<Restored>()(
    'Copy a removed worktree out of the trash, as a new checkout. For people only.',
    {
      name: entryName,
      /** A folder that is missing or empty. By default a new one under `$GENIE_HOME/restored`. */
      to: z.string().min(1).optional(),
    },
  ),
  'rescue/free': returning<TrashFreed>()('Delete entries of the trash for good. For people only.', {
    /** By default those of the caller's workspace, and of repositories that are gone. */
    names: z.array(entryName).optional(),
    /** Also those with unsaved work. */
    unsaved: z.boolean().optional(),
    dryRun: z.boolean().optional(),
  }),
};
