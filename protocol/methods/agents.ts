import { z } from 'zod';
import { LAYOUTS, PERMISSION_MODES, type AgentLine, type AgentView, type AttachCommand } from '../agents';
import { providerName, agentTarget, environment, requestId, returning, type Warnings } from './define';

export interface SpawnResult extends Warnings {
  agent: AgentView;
  /** The id of the message that carries the first prompt. */
  message: string | null;
  /** With `worktree`: where it works, and what it starts from. Its pull request goes to `base`. */
  apart?: { worktree: string; branch: string; base: string; baseCommit: string; isDetached: boolean };
}

/** What became of a team of one when its agent was killed or fired. */
export interface TeamLeft {
  name: string;
  worktree: string;
  /** Null if it was deleted, because it had no commits of its own. */
  branch: string | null;
  /** The work for which the team is kept, as done. Null if it was disbanded. */
  holds: string | null;
  /** How to get back what the disband saved. */
  rescued: string[];
}

export interface AgentChange {
  agent: AgentView;
  /** False when the agent was already in that state. */
  changed: boolean;
  /** The pane that it had before. */
  previousPane: string | null;
  /** It was started in a new conversation, because its own is gone. */
  isFresh?: true;
  /** It was running, and was started again in its conversation to take another model or mode. */
  isRestarted?: true;
  teamLeft?: TeamLeft;
}

export interface Interruption {
  agent: AgentView;
  /** False when it was in no turn, so that nothing was done. */
  interrupted: boolean;
}

export interface ResumeAllResult {
  resumed: AgentView[];
  failures: { name: string; message: string }[];
}

const listing = { all: z.boolean().optional(), team: z.string().optional(), source: z.string().optional() };

export const agentMethods = {
  'agents/list': returning<AgentView[]>()("List the workspace's agents, oldest first.", listing, {
    agentVerb: 'ls',
    tool: 'ls',
  }),
  'agents/lines': returning<AgentLine[]>()('List the same agents, with only what a table shows.', listing),
  'agents/spawn': returning<SpawnResult>()(
    'Start an agent. Returns once its pane exists.',
    {
      requestId,
      name: z.string(),
      prompt: z.string().optional(),
      provider: providerName.optional(),
      model: z.string().min(1).optional(),
      role: z.string().optional(),
      skill: z.string().min(1).optional(),
      cwd: z.string().optional(),
      team: z.string().optional(),
      /** Work apart: in a new team of one, with a worktree and no lead. */
      worktree: z.boolean().optional(),
      /** The branch that the worktree starts from. By default, what the caller has checked out. */
      branch: z.string().min(1).optional(),
      /** Run its commands in a sandbox, where they need no approval. */
      sandbox: z.boolean().optional(),
      planMode: z.boolean().optional(),
      permissionMode: z.enum(PERMISSION_MODES).optional(),
      layout: z.enum(LAYOUTS).optional(),
      color: z.string().optional(),
      newWindow: z.boolean().optional(),
      window: z.string().min(1).optional(),
      session: z.string().min(1).optional(),
      extraArgs: z.array(z.string()).optional(),
      autoResume: z.boolean().optional(),
      source: z.string().min(1).optional(),
      /** Start it on another host, in that host's checkout of this project. */
      host: z.string().min(1).optional(),
      env: environment,
    },
    { agentVerb: 'spawn', tool: 'spawn', routedBy: 'host' },
  ),
  'agents/stop': returning<AgentChange>()('Stop an agent and keep its conversation.', agentTarget, {
    agentVerb: 'stop',
    tool: 'stop',
    routedBy: 'agent',
  }),
  'agents/interrupt': returning<Interruption>()(
    "End an agent's turn and keep the agent. Returns once the turn has ended.",
    agentTarget,
    { agentVerb: 'interrupt', tool: 'interrupt', routedBy: 'agent' },
  ),
  'agents/resume': returning<AgentChange>()(
    'Resume a stopped, suspended or failed agent. With `fresh`, one whose conversation is gone starts a new one. `model` and `permissionMode` change those for good, also for a running agent.',
    {
      ...agentTarget,
      fresh: z.boolean().optional(),
      model: z.string().min(1).optional(),
      permissionMode: z.enum(PERMISSION_MODES).optional(),
    },
    {
      agentVerb: 'resume',
      tool: 'resume',
      routedBy: 'agent',
    },
  ),
  'agents/resumeAll': returning<ResumeAllResult>()(
    "Resume the workspace's agents.",
    { team: z.string().optional() },
    { routedBy: 'team' },
  ),
  'agents/kill': returning<AgentChange>()('End an agent for good.', agentTarget, {
    agentVerb: 'kill',
    tool: 'kill',
    routedBy: 'agent',
  }),
  'agents/screen': returning<{ agent: AgentView; screen: string }>()(
    "Read an agent's pane, or the last screen of one that is not running.",
    { ...agentTarget, lines: z.int().positive().optional() },
    { routedBy: 'agent' },
  ),
  'agents/attach': returning<AttachCommand>()(
    "Get the command that shows one agent's pane alone or, without an agent, the workspace's tmux session.",
    {
      agent: agentTarget.agent.optional(),
      team: agentTarget.team,
      /** No status line and no prefix key: for a terminal whose tab is the way out. */
      bare: z.boolean().optional(),
    },
  ),
};
