import { z } from 'zod';
import type { Everywhere, Report } from '../report';
import { returning } from './define';

export const reportMethods = {
  'report/get': returning<Report>()(
    "What needs a person, each team's outcome, and the cost. An agent gets its own workspace's.",
    {
      /** An ISO time, or a span such as `2h`. */
      since: z.string().optional(),
    },
    { agentVerb: 'report', tool: 'report' },
  ),
  'report/everywhere': returning<Everywhere>()(
    "What waits in every workspace and on every host. An agent gets its own workspace's.",
    {},
    { agentVerb: 'report' },
  ),
};
