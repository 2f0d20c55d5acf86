import { z } from 'zod';
import { PROMPT_MODES, type ProviderName } from '../agents';
import { agentProvider, returning, type Warnings } from './define';

export type RoleSource = 'built-in' | 'user' | 'workspace' | 'registered' | 'registered-globally';

/** A name that `spawn` knows. */
export interface RoleView extends Warnings {
  name: string;
  /** Differs from the name for an agent that was registered with a role. */
  role: string;
  aliases: string[];
  description: string;
  provider: ProviderName | null;
  model: string | null;
  /** The strongest place that defines it. */
  source: RoleSource;
  folder: string | null;
  /** Why it can't be spawned. */
  problem: string | null;
}

const entry = { name: z.string(), global: z.boolean().optional() };

export const roleMethods = {
  'roles/list': returning<RoleView[]>()(
    'List the roles and registered agents that can be spawned.',
    {},
    { agentVerb: 'agent ls', tool: 'agent_ls' },
  ),
  'roles/register': returning<{ agent: RoleView; replaced: boolean } & Warnings>()(
    'Give a name its identity folder, role and model, in this workspace or in all.',
    {
      ...entry,
      dir: z.string().min(1).optional(),
      role: z.string().min(1).optional(),
      model: z.string().min(1).optional(),
      provider: agentProvider.optional(),
      promptMode: z.enum(PROMPT_MODES).optional(),
    },
  ),
  'roles/unregister': returning<{ name: string }>()('Forget a registered name. Its files stay.', entry),
  'roles/init': returning<{ folder: string; created: string[]; kept: string[] }>()(
    'Write the identity files that an agent lacks.',
    entry,
  ),
};
