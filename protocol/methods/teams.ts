import { z } from 'zod';
import { PROVIDER_NAMES, type AgentView } from '../agents';
import type { TeamView } from '../teams';
import { environment, requestId, returning, type Warnings } from './define';

export interface TeamCreated extends Warnings {
  team: TeamView;
  lead: AgentView | null;
}

export const teamMethods = {
  'teams/create': returning<TeamCreated>()('Create a team: a worktree, a branch and a lead.', {
    requestId,
    name: z.string(),
    repo: z.string().optional(),
    base: z.string().min(1).optional(),
    provider: z.enum(PROVIDER_NAMES).exclude(['shell']).optional(),
    trust: z.boolean().optional(),
    spawn: z.boolean().default(true),
    env: environment,
  }),
  'teams/list': returning<TeamView[]>()("List the workspace's teams.", { all: z.boolean().optional() }),
};
