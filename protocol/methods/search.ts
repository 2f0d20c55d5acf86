import { z } from 'zod';
import type { SearchHit } from '../search';
import { agentSelection, returning, type Warnings } from './define';

export const searchMethods = {
  'search/find': returning<{ hits: SearchHit[] } & Warnings>()(
    'Search the conversations of agents, killed ones too. The best match comes first.',
    { ...agentSelection, query: z.string(), limit: z.int().positive().default(20) },
    { agentVerb: 'search', tool: 'search', routedBy: 'agent' },
  ),
};
