import { z } from 'zod';
import { requestId, returning } from './define';

export interface SignalResult {
  /** What happens next, for the agent that signalled. */
  message: string;
}

export const signalMethods = {
  'signals/done': returning<SignalResult>()(
    'Signal that your work is finished. End your turn after it: you are then stopped.',
    { requestId, summary: z.string().optional().describe('What you did, and what is left.') },
  ),
};
