import { z } from 'zod';
import type { TeamChanges } from '../runs';
import { returning, type Warnings } from './define';
import { allowFiles } from './runs';

/** What was done with the work that was uncommitted in a team's worktree. */
export interface Leftovers {
  committed: string[];
  /** New files that stay untracked, because they look like junk or the agent has made its own commits without them. */
  leftOut: string[];
}

export interface TeamMerged extends Leftovers, Warnings {
  team: string;
  branch: string;
  base: string;
  /** `handed-over`: nothing is merged, and `agent` has got the `conflicts`. */
  outcome: 'fast-forward' | 'merge' | 'squash' | 'already-merged' | 'handed-over';
  /** Where the base is now. */
  commit: string;
  /** The files that changed in the base. */
  files: string[];
  /** The checkout whose files moved with the base, if it has one. */
  checkout: string | null;
  conflicts: string[];
  agent: string | null;
}

export const mergingMethods = {
  'merging/merge': returning<TeamMerged>()(
    "Commit what is left in a team's worktree, and merge its branch into its base. For people only.",
    {
      team: z.string().min(1),
      squash: z.boolean().optional(),
      /** A bash command that must pass on the merged result. */
      check: z.string().trim().min(1).optional(),
      message: z.string().optional(),
      allowFiles,
      /** Commit the new files that would be left out. */
      newFiles: z.boolean().optional(),
      /** Give a conflict to an agent of the team. */
      handOver: z.boolean().optional(),
    },
    { routedBy: 'team' },
  ),
  'merging/changes': returning<{ changes: TeamChanges | null }>()(
    'List what a team without a wish has that its base lacks.',
    { team: z.string().min(1) },
    { routedBy: 'team' },
  ),
};
