import { z } from 'zod';
import { SPECIALIST_NAMES, type CouncilReport } from '../council';
import { agentProvider, environment, returning } from './define';

export const councilMethods = {
  // No `requestId`: a council ends with its caller's connection, and a silent retry would pay for it twice.
  'council/ask': returning<CouncilReport>()(
    'Put a question to a council of read-only specialists. Takes minutes; returns their answers and a synthesis that keeps the dissent.',
    {
      question: z.string().describe('It must stand alone: members see nothing of your conversation'),
      members: z
        .array(z.string())
        .optional()
        .describe(`By default all of: ${SPECIALIST_NAMES.join(', ')}`),
      provider: agentProvider.optional(),
      env: environment,
    },
    { agentVerb: 'council', tool: 'council' },
  ),
};
