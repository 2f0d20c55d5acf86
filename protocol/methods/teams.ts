import { z } from 'zod';
import { PERMISSION_MODES, type AgentView } from '../agents';
import { DISPATCH_MODES, type TeamChanges } from '../runs';
import type { TeamView } from '../teams';
import type { AgentChange, SpawnResult } from './agents';
import { agentProvider, environment, fresh, requestId, returning, type Warnings } from './define';
import type { Leftovers } from './merging';
import { limits } from './usage';

export interface TeamCreated extends Warnings {
  team: TeamView;
  lead: AgentView | null;
  /** For a wish, a line for each provider with its groups and reviews. */
  cast?: string[];
}

export interface TeamDone extends Partial<Leftovers & Warnings> {
  team: TeamView;
  /** The names of the members that were stopped. */
  stopped: string[];
  /** Only for a team without a wish, like what is said of its uncommitted work. */
  changes?: TeamChanges | null;
}

export interface TeamDisbanded {
  team: TeamView;
  /** For each worktree that held work: what was saved, and the commands that get it back. */
  rescued: string[];
  isBranchKept: boolean;
  /** Its branch had no commits of its own. With neither, it was not there to begin with. */
  isBranchDeleted: boolean;
}

/** By default the calling agent's team, or the one whose worktree the caller is in. */
const ownTeam = z.string().optional();

export const teamMethods = {
  'teams/create': returning<TeamCreated>()('Create a team: a worktree, a branch and a lead.', {
    requestId,
    name: z.string(),
    repo: z.string().optional(),
    base: z.string().min(1).optional(),
    provider: agentProvider.optional(),
    /** These two are for all of its agents; the model, for those that have the lead's provider. */
    model: z.string().min(1).optional(),
    permissionMode: z.enum(PERMISSION_MODES).optional(),
    /** A slug or a path. */
    wish: z.string().min(1).optional(),
    /** In place of the setting `wishes.reviewer`. */
    reviewerProvider: agentProvider.optional(),
    reviewerModel: z.string().min(1).optional(),
    dispatch: z.enum(DISPATCH_MODES).optional(),
    /** Accept a validation that changes to an absolute or home path. */
    allowOutside: z.boolean().optional(),
    /** Accept that something which looks like a check, or like work, will not run. */
    allowOmitted: z.boolean().optional(),
    trust: z.boolean().optional(),
    /** From `trust/show`: trust only the values that were shown. */
    fingerprint: z.string().optional(),
    /** By default a wish runs in a sandbox, unless `sandbox.enabled` is off, and another team does not. */
    sandbox: z.boolean().optional(),
    /** For people only. It holds from before the first agent starts. */
    budget: z.object(limits).optional(),
    spawn: z.boolean().default(true),
    env: environment,
  }),
  'names/check': returning<{ problem: string | null }>()('Say why a new one could not have this name.', {
    kind: z.enum(['agent', 'team', 'wish']),
    name: z.string(),
    env: environment,
  }),
  'teams/list': returning<TeamView[]>()(
    "List the workspace's teams.",
    { all: z.boolean().optional(), fresh },
    { agentVerb: 'team ls', tool: 'team_ls' },
  ),
  'teams/hire': returning<SpawnResult>()(
    "Start an agent of a role in a team's worktree.",
    {
      requestId,
      role: z.string(),
      team: ownTeam,
      prompt: z.string().optional(),
      provider: agentProvider.optional(),
      model: z.string().min(1).optional(),
      env: environment,
    },
    { agentVerb: 'team hire', tool: 'team_hire', routedBy: 'team' },
  ),
  'teams/fire': returning<AgentChange>()(
    'End a member of a team for good. Its files stay.',
    {
      agent: z.string().min(1),
      team: ownTeam,
    },
    { agentVerb: 'team fire', tool: 'team_fire', routedBy: 'agent' },
  ),
  'teams/done': returning<TeamDone>()(
    "End a team's work as it stands, and stop its members. Without a wish, what is uncommitted is committed.",
    {
      team: ownTeam,
      message: z.string().optional().describe('Without a wish: the commit message for what is uncommitted'),
    },
    { agentVerb: 'team done', tool: 'team_done', routedBy: 'team' },
  ),
  'teams/disband': returning<TeamDisbanded>()(
    "End a team's agents and remove its worktrees. Its branch stays if it has commits.",
    {
      team: z.string(),
      /** Save unsaved work instead of refusing with `unsaved_work`. */
      force: z.boolean().optional(),
    },
    { routedBy: 'team' },
  ),
};
