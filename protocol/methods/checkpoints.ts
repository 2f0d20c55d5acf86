import { z } from 'zod';
import type { CheckpointView, Diff } from '../checkpoints';
import { agentTarget, returning } from './define';

const checkpointId = z.string().min(1);

export const checkpointMethods = {
  'checkpoints/list': returning<CheckpointView[]>()(
    "List an agent's checkpoints, oldest first: one before each turn, with the files that the turn changed.",
    agentTarget,
    { agentVerb: 'checkpoints', tool: 'checkpoints', routedBy: 'agent' },
  ),
  'checkpoints/file': returning<{ before: string; after: string }>()(
    'Read a file as it was before and after a turn; for people only. One that was not there is empty.',
    { ...agentTarget, turn: checkpointId, path: z.string().min(1) },
    { routedBy: 'agent' },
  ),
  'checkpoints/diff': returning<Diff>()(
    'Show what an agent or a team has changed, committed or not, as a patch.',
    {
      agent: agentTarget.agent.optional().describe("Leave it out for the whole team's changes"),
      team: agentTarget.team,
      turn: checkpointId.optional().describe("A checkpoint's id: only what the turn after it changed"),
    },
    { agentVerb: 'diff', tool: 'diff', routedBy: 'agent' },
  ),
};
