import { z } from 'zod';
import { type ProviderName } from '../agents';
import type { SpawnResult } from './agents';
import { agentProvider, agentTarget, environment, requestId, returning } from './define';

export interface ForkResult extends SpawnResult {
  forkedFrom: {
    id: string;
    name: string;
    /** The checkpoint that the fork starts from; null for the source's present state. */
    at: string | null;
  };
  /** `handed-over`: the model gets an account made from the transcript. `none`: the source had no turn by then. */
  conversation: 'copied' | 'handed-over' | 'none';
}

/** A conversation that began outside genie. */
export interface OutsideConversation {
  /** The provider's own id for it. */
  session: string;
  provider: ProviderName;
  /** Its first prompt, on one line and cut. This is foreign text. */
  prompt: string;
  cwd: string;
  /** ISO times. */
  startedAt: string;
  updatedAt: string;
  /** It is still open in another program, and can't be adopted until that has ended. */
  isOpen: boolean;
}

export const forkMethods = {
  'forks/create': returning<ForkResult>()(
    "Start a new agent in a worktree of its own, with an agent's files and conversation.",
    {
      requestId,
      ...agentTarget,
      /** By default, the source's name with `-fork`. */
      name: z.string().optional(),
      /** A checkpoint's id: the files and the conversation as they were before that turn. */
      at: z.string().min(1).optional(),
      provider: agentProvider.optional(),
      model: z.string().min(1).optional(),
      env: environment,
    },
    { agentVerb: 'fork', tool: 'fork', routedBy: 'agent' },
  ),
  'adoptions/list': returning<OutsideConversation[]>()(
    "List this repository's conversations that began outside genie, the latest first.",
    { env: environment },
    { agentVerb: 'adopt', tool: 'adopt_ls' },
  ),
  'adoptions/create': returning<SpawnResult>()(
    'Take over a conversation that began outside genie, as a new agent.',
    {
      requestId,
      /** Its id, or the start of that. */
      session: z.string().min(1),
      name: z.string().optional(),
      env: environment,
    },
    { agentVerb: 'adopt', tool: 'adopt' },
  ),
};
