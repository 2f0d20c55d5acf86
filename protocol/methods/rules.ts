import { z } from 'zod';
import { returning } from './define';

/** A deny rule that its file has lost, and that holds until a person lifts it. */
export interface KeptRule {
  rule: string;
  /** The names of the agents that have it. */
  agents: string[];
  /** The teams whose later members get it. */
  teams: string[];
}

/** An allow rule in the user's own settings. */
export interface AllowRule {
  rule: string;
  /** Null for every repository. */
  repository: string | null;
}

export const ruleMethods = {
  'rules/allowed': returning<AllowRule[]>()(
    "List the user's own allow rules that hold in the workspace.",
    {},
  ),
  'rules/remove': returning<{ removed: AllowRule[] }>()("Take such rules out of the user's settings.", {
    rules: z.array(z.string().min(1)).min(1),
  }),
  'rules/kept': returning<KeptRule[]>()(
    "List the deny rules that hold for the workspace's agents although their files have lost them.",
    {},
  ),
  'rules/lift': returning<{ lifted: KeptRule[] }>()(
    'Lift such rules for all agents and teams of the workspace. Without `rules`, every one.',
    { rules: z.array(z.string().min(1)).optional() },
  ),
};
