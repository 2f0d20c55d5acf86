import { z } from 'zod';
import type { HostView } from '../hosts';
import { returning } from './define';

export const hostMethods = {
  'hosts/list': returning<HostView[]>()(
    'List the hosts that share the database, this one first.',
    {},
    { agentVerb: 'hosts', tool: 'hosts' },
  ),
  'hosts/forget': returning<{ name: string }>()(
    'Hide an offline host with its agents and teams, and free its name. Its rows are kept.',
    { name: z.string().min(1) },
  ),
};
