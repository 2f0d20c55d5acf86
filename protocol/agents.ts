import type { Presence } from './hosts';
import type { PlanView } from './plans';

/** Those that run in their own terminal programs. */
export const AGENT_PROVIDERS = ['claude', 'codex'] as const;
/** All that hold a conversation and need no settings. The last three speak the Agent Client Protocol. */
export const KNOWN_PROVIDERS = [...AGENT_PROVIDERS, 'gemini', 'opencode', 'copilot'] as const;
/** One of the above, or any name that the user has given an agent in `providers.<name>.acp`. */
export type ProviderName = string;

/** Claude Code's names; each provider maps them to its own flags. */
export const PERMISSION_MODES = [
  'plan',
  'manual',
  'default',
  'dontAsk',
  'acceptEdits',
  'auto',
  'bypassPermissions',
] as const;
export type PermissionMode = (typeof PERMISSION_MODES)[number];

/** Whether an agent's identity is added to the provider's system prompt, or replaces it. */
export const PROMPT_MODES = ['append', 'system'] as const;
export type PromptMode = (typeof PROMPT_MODES)[number];

export const LAYOUTS = ['mosaic', 'vertical'] as const;
export type Layout = (typeof LAYOUTS)[number];

export const LEAD_ROLE = 'team-lead';

/** The `source` of the pane in which a team's set-up runs. */
export const SETUP_SOURCE = 'setup';

export type AgentStatus = 'running' | 'suspended' | 'stopped' | 'killed' | 'failed';
export type Activity = 'starting' | 'idle' | 'working' | 'done' | 'needs-you';
export type NeedsYouReason = 'approval' | 'question' | 'dialog' | 'error' | 'limit' | 'budget';

/** What an agent waits for. The id lasts as long as that dialog or error does. */
export interface Prompt {
  id: string;
  /** A whole plan, question or command. Only a provider's own dialog is read from its screen. */
  text: string;
  /** The labels in screen order: option 1 is `options[0]`. */
  options: string[];
  /** What a question says about each of its options, in that order. */
  descriptions?: string[];
  /** Such as `Plan`, or `Question 1 of 2: Store`. */
  title?: string;
  /** The id of the approval that the dialog is for. */
  approval?: string;
}

/** A prompt's options as a numbered list, each with its description. */
export function optionLines({ options, descriptions }: Prompt): string[] {
  return options.map((label, index) => {
    const description = descriptions?.[index]?.replaceAll('\n', '\n     ');
    return `${index + 1}. ${label}${description ? ` — ${description}` : ''}`;
  });
}

/** What an agent has used, its subagents included, and what it is at. */
export interface Readout {
  tokens: number;
  /** Null before the first response, and on a killed agent's row that an earlier release left without a cost. */
  costUsd: number | null;
  /** Some of the cost is at a comparable model's price, for want of the model's own. */
  costIsEstimate?: boolean;
  /** Its provider may have used more than it has told. */
  usageIsLowerBound?: true;
  /** One short line, such as `Running npm test`. Null unless it is working. */
  action: string | null;
  /** Its budget or its team's is nearly used up. */
  budgetWarning: string | null;
}

export interface AgentView extends Readout {
  id: string;
  name: string;
  role: string | null;
  team: string | null;
  status: AgentStatus;
  /** Why a stopped, suspended or failed agent is so. */
  statusDetail: string | null;
  /** Null unless running. */
  activity: Activity | null;
  /** When the status or activity last changed, as an ISO time. */
  since: string;
  reason: NeedsYouReason | null;
  prompt: Prompt | null;
  /** At a usage limit: another installed provider, to which the agent can be forked. */
  forkOffer?: ProviderName;
  /** The evidence, while a working agent shows no progress. */
  stalled: string | null;
  /** Set if its last turn did not finish, because genie interrupted it. */
  interrupted?: true;
  /** Set if its commands run in a sandbox. */
  sandboxed?: true;
  /** Set for a planner: the wish that it writes. */
  plan?: PlanView;
  /** The agent that spawned it; null for one that a person did. */
  parent: string | null;
  pane: string | null;
  pid: number | null;
  provider: ProviderName;
  model: string | null;
  cwd: string;
  workspace: string;
  host: string;
  /** Set only where that is another host. */
  remote?: Presence;
  /** The other host from which it was spawned, if any; and whether that is the one that was asked. */
  spawnedFrom?: string;
  startedHere?: boolean;
  source: string | null;
  transcript: string | null;
  /** The provider's own id for the conversation. */
  session: string | null;
  /** How often it was rewound, if ever. */
  rewinds?: number;
  link: string;
  createdAt: string;
}

/** What the table of `genie ls` shows of an agent: a third of its view, which counts with a thousand rows. */
export interface AgentLine extends Pick<
  AgentView,
  'name' | 'status' | 'activity' | 'pane' | 'provider' | 'model' | 'team' | 'host' | 'remote' | 'workspace'
> {
  /** What it waits for, why it failed, or its budget's warning. */
  detail?: string;
  /** The command of `offeredFork`. */
  offer?: string | undefined;
}

/** At a usage limit, the command that goes on with another provider. An id finds its agent from any folder. */
export function offeredFork({ id, forkOffer }: AgentView): string | undefined {
  return forkOffer && `genie fork ${id.slice(0, 8)} --provider ${forkOffer}`;
}

export const LINK_PREFIX = 'genie://session/';

/** The command that shows a tmux view in a terminal. Run it without `TMUX` in its environment. */
export interface AttachCommand {
  command: string;
  args: string[];
}
