import { z } from 'zod';
import { VERDICTS } from '../runs';
import { requestId, returning } from './define';
import { groupReference } from './runs';

export interface SignalResult {
  /** What happens next, for the agent that signalled. */
  message: string;
}

/** By default, the caller's own assignment. */
const assignment = { group: groupReference.optional(), team: z.string().optional() };

export const signalMethods = {
  'signals/done': returning<SignalResult>()(
    'Signal that your work is finished. End your turn after it.',
    {
      requestId,
      ...assignment,
      summary: z.string().optional().describe('What you did, and what is left.'),
      title: z.string().optional().describe("For a wish's lead: the pull request's title."),
      message: z
        .string()
        .optional()
        .describe(
          "In a wish: the commit message for what you have left uncommitted, in the repository's convention.",
        ),
      reason: z.string().optional().describe('Why you changed existing tests, or why nothing had to change.'),
    },
    { agentVerb: 'done', tool: 'done' },
  ),
  'signals/blocked': returning<SignalResult>()(
    "Signal that you can't finish. End your turn after it.",
    {
      requestId,
      ...assignment,
      reason: z.string().describe('What is in the way, and what would remove it.'),
    },
    { agentVerb: 'blocked', tool: 'blocked' },
  ),
  'signals/verdict': returning<SignalResult>()(
    "Give a review's verdict. End your turn after it.",
    {
      requestId,
      verdict: z.enum(VERDICTS),
      notes: z.string().optional().describe('The findings, each with its file and line.'),
      team: assignment.team,
    },
    { agentVerb: 'verdict', tool: 'verdict' },
  ),
};
