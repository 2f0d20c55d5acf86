import { z } from 'zod';
import type { CheckpointView } from '../checkpoints';
import { agentTarget, returning } from './define';

const checkpointId = z.string().min(1);

export const checkpointMethods = {
  'checkpoints/list': returning<CheckpointView[]>()(
    "List an agent's checkpoints, oldest first: one before each turn, with the files that the turn changed.",
    agentTarget,
    { routedBy: 'agent' },
  ),
  'checkpoints/file': returning<{ before: string; after: string }>()(
    'Read a file as it was before and after a turn; for people only. One that was not there is empty.',
    { ...agentTarget, turn: checkpointId, path: z.string().min(1) },
    { routedBy: 'agent' },
  ),
};
