import { z } from 'zod';
import type { GreenOutcome } from '../pull-requests';
import type { ActivityMark, RunDetails, TeamStatus } from '../runs';
import { fresh, requestId, returning, type Warnings } from './define';
import type { TrashFreed } from './rescue';

const team = z
  .string()
  .optional()
  .describe("By default the caller's team, or the workspace's only running wish");
export const groupReference = z.string().min(1).describe("A group's id, or <slug>#<group>");

export const allowFiles = z
  .array(z.string().min(1))
  .optional()
  .describe('For people only: files to let through in spite of a secret or their size');

export interface CleanedTeam {
  name: string;
  /** Its merged pull request. Null if it was merged without one. */
  pr: string | null;
  /** The branch that has its work. */
  mergedInto: string;
  /** Its agents, which end with it for good. */
  agents: string[];
  /** How to get back what was saved from its worktrees. */
  rescued: string[];
}

export interface CleanReport {
  teams: CleanedTeam[];
  agents: string[];
  /** Teams that are merged, but still hold something. */
  kept: { name: string; reason: string }[];
  /** Stopped agents that can be resumed. They go, with their merged teams, only with `force`. */
  resumable: string[];
  trash: TrashFreed;
  /** With the trash's. */
  freedBytes: number;
}

export const runMethods = {
  'runs/status': returning<TeamStatus>()(
    "Show a team's phase, and where each group of its wish stands.",
    { team, fresh },
    { agentVerb: 'status', tool: 'status' },
  ),
  'runs/details': returning<RunDetails & { wishFile: string | null }>()(
    "Show each group's summary and the output of its last validation.",
    {
      team,
    },
  ),
  'runs/timeline': returning<ActivityMark[]>()("List when a team's agents changed state, oldest first.", {
    team,
  }),
  'runs/wait': returning<{ status: TeamStatus; digest: string }>()(
    "Wait until a team's status differs from the one with that digest.",
    {
      team,
      digest: z.string().optional(),
    },
    { routedBy: 'team' },
  ),
  'runs/green': returning<{ status: TeamStatus; digest: string; outcome: GreenOutcome | null }>()(
    "Wait until a team's status differs from the one with that digest, or the wait for its checks is over.",
    { team, digest: z.string().optional() },
    { routedBy: 'team' },
  ),
  'runs/work': returning<TeamStatus>()(
    'Dispatch a group that is ready.',
    { group: groupReference, team },
    { agentVerb: 'work', tool: 'work', routedBy: 'team' },
  ),
  'runs/reset': returning<{ status: TeamStatus; rescue: string | null }>()(
    'Put a group back, to start afresh with a new agent. Its work so far is saved.',
    { group: groupReference, team },
    { agentVerb: 'reset', tool: 'reset', routedBy: 'team' },
  ),
  'runs/continue': returning<TeamStatus & Partial<Warnings>>()(
    'Go on after `blocked`, keeping what is merged.',
    {
      team,
      reloadWish: z.boolean().optional(),
      allowOutside: z.boolean().optional(),
      allowOmitted: z.boolean().optional(),
      skip: z.array(groupReference).optional(),
      open: z
        .array(z.string().min(1))
        .optional()
        .describe('For people only: what the sandbox refused, to open for this repository'),
      message: z.string().optional().describe('The commit message that the team waits for'),
      allowFiles,
    },
    { agentVerb: 'team continue', tool: 'team_continue', routedBy: 'team' },
  ),
  'runs/pr': returning<TeamStatus & Partial<Warnings>>()(
    "Open the team's pull request now, or bring it up to date.",
    {
      team,
      title: z.string().optional().describe("The pull request's title"),
      summary: z
        .string()
        .optional()
        .describe("Its description, under the headings of the repository's template if there is one"),
      draft: z.boolean().optional().describe('Make it a draft'),
      message: z.string().optional().describe('Without a wish: the commit message for what is uncommitted'),
      newFiles: z
        .boolean()
        .optional()
        .describe('Only for people: also commit the new files that would be left out'),
      allowFiles,
    },
    { agentVerb: 'team pr', tool: 'team_pr', routedBy: 'team' },
  ),
  'runs/revise': returning<TeamStatus & Partial<Warnings>>()(
    "Reopen a team with requested changes, or its pull request's failed checks.",
    {
      requestId,
      team,
      text: z.string().optional(),
      ci: z.boolean().optional(),
    },
    { routedBy: 'team' },
  ),
  'runs/clean': returning<CleanReport>()(
    'Disband merged teams, kill long-stopped agents, and free the trash. Only with `force` does it end an agent that can be resumed.',
    {
      dryRun: z.boolean().optional(),
      force: z.boolean().optional(),
      /** Also delete the trash's unsaved work. */
      unsaved: z.boolean().optional(),
    },
  ),
};
