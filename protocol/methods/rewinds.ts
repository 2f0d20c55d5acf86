import { z } from 'zod';
import type { AgentView } from '../agents';
import type { ChangedFile } from '../review';
import { agentTarget, requestId, returning, type Warnings } from './define';

export interface RewindCommit {
  id: string;
  subject: string;
}

/** What a rewind changes. */
export interface RewindPlan extends Warnings {
  agent: AgentView;
  /** The checkpoint's id. */
  to: string;
  /** What happens to each file: an `added` one comes back, and a `deleted` one goes. */
  files: ChangedFile[];
  /** The commits that leave its branch, the latest first. */
  commits: RewindCommit[];
  /** Those that return to it, as when a rewind is undone. */
  restoredCommits: RewindCommit[];
  /** `rewound`: the model no longer has the turns. `told`: it keeps them, and is told what was undone. */
  conversation: 'rewound' | 'told';
  /** Why it needs `force`, a sentence each. Empty if it does not. */
  needsForce: string[];
}

export interface RewindResult extends RewindPlan {
  /** The checkpoint that was taken first. A rewind to it undoes this one. */
  undo: string;
}

const target = { ...agentTarget, to: z.string().min(1).describe("A checkpoint's id") };

export const rewindMethods = {
  'rewinds/preview': returning<RewindPlan>()(
    'Tell what a rewind would change, and change nothing. Fails where the rewind would, but for want of `force`.',
    target,
    { agentVerb: 'rewind', routedBy: 'agent' },
  ),
  'rewinds/run': returning<RewindResult>()(
    "Put an agent's files, its own commits and its conversation back to a checkpoint. Where that needs `force`, it fails with `needs_force` and the `plan`.",
    { requestId, ...target, force: z.boolean().optional() },
    { agentVerb: 'rewind', tool: 'rewind', routedBy: 'agent' },
  ),
};
