import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { AgentStatus, Layout, PermissionMode, ProviderName, Readout } from '../../protocol/agents';
import type { ForkResult } from '../../protocol/methods/forks';
import type { Announced, DialogSubject } from '../domain/dialog-subject';
import type { Planning } from '../domain/planning';
import type { Dialog, TurnFailure } from '../domain/provider-signals';
import type { PastRewind, Rewinding } from '../domain/rewinds';
import type { ToolLimits } from '../domain/rules/tool-limits';

/** What a wish's agent may do unasked. Nobody watches it, so its other prompts time out. */
export interface Grants {
  allow: string[];
  /** Whole scripts that it may run, since no permission rule could cover them. */
  commands: string[];
  /** Its checkout is on no branch, and is thrown away. */
  isScratch?: boolean;
}

/** What a person may choose anew for an agent, or for all of a team's. */
export type Choices = Pick<LaunchOptions, 'model' | 'permissionMode'>;

/** The agent that another was forked from, and what came along. */
export interface ForkOrigin extends Pick<ForkResult, 'conversation'> {
  source: ForkResult['forkedFrom'];
  /** The top of the source's checkout, followed by those of its own sources. */
  checkouts: [string, ...string[]];
}

/** How an agent was asked for: all that is needed to launch it again, but for its environment. */
export interface LaunchOptions {
  model?: string;
  permissionMode?: PermissionMode;
  extraArgs: string[];
  autoResume: boolean;
  /** It can only read, whatever the user's own rules allow. */
  readOnly?: boolean;
  /** It is a planner, which can write nothing but this wish. */
  planning?: Planning | undefined;
  /** Its commands run in a sandbox, unasked, and only leaving it needs an approval. */
  sandbox?: true | undefined;
  /** The words that run a shell's first command in a sandbox. */
  runner?: string[];
  layout?: Layout;
  color?: string;
  newWindow?: boolean;
  window?: string;
  session?: string;
  grants?: Grants;
  /** The other host from which it was spawned. */
  spawnedFrom?: string;
  /** Only on another host's agent that calls here, and never stored: the deny rules that it has on its own host. */
  homeDeny?: string[];
  /** What a shell runs first. */
  command?: string;
  /** The ids of the agents that it descends from, kept although they may be killed. */
  ancestors?: string[];
  /** The user's linked worktrees from which it, its parent or its team was started. Their deny rules bind it. */
  checkouts?: string[] | undefined;
  /** The names whose identity files lie over its role's. */
  personas?: string[];
  /** Its role's limits on tools, as they were at spawn. */
  toolLimits?: ToolLimits | undefined;
  /** When its present process was started, in epoch milliseconds, unless that is its first. */
  resumedAt?: number;
  /** Its conversation began outside genie. What was spent before its row was made is not its own. */
  isAdopted?: true | undefined;
  /** Of an adopted agent: when it had no process, in epoch milliseconds. What was spent then is its user's. */
  absences?: { from: number; to?: number }[] | undefined;
  /** The ids of the teams that it was forked or spawned from. Their budgets cover it, besides its own team's. */
  paidBy?: string[] | undefined;
  forkOf?: ForkOrigin | undefined;
  /** The provider that it could be forked to, as of its last usage limit. */
  forkOffer?: ProviderName | undefined;
  /** It has signalled `done`, and is stopped when its turn ends. */
  leaving?: true | undefined;
  rewinding?: Rewinding | undefined;
  /** Oldest first. */
  rewinds?: PastRewind[] | undefined;
}

/** Whether its conversation may have begun with another's identity, or with none. */
export function hasForeignStart({ isAdopted, forkOf }: LaunchOptions): boolean {
  return isAdopted === true || forkOf !== undefined;
}

/** The agent's budget, or its team's, is used up. */
export interface BudgetHold {
  /** Tells this hold from earlier ones, and from the agent's other prompts. */
  id: string;
  text: string;
  /** Set once a turn was cut short: the id of the message that will tell the agent to go on. */
  goOnId: string | null;
}

/** A working agent has shown no progress for long. */
export interface Stall {
  evidence: string;
  /** The agent's `since` in epoch milliseconds. Once that has changed, the stall is over. */
  since: number;
}

/** The stored state of the activity machine, in `agents/activity/`. Nothing else changes it. */
export interface Progress {
  /** Whether this launch has got through start-up. */
  booted: boolean;
  turn: 'none' | 'running' | 'ended';
  background: boolean;
  dialog: Dialog | null;
  /** What the dialog is about. It outlasts the dialog, which is gone for a moment while a screen is redrawn. */
  subject?: DialogSubject | undefined;
  /** The questions and plans that may have a dialog now, oldest first. */
  announced?: Announced[] | undefined;
  /** Counts their announcements, to give each a key. */
  announcements?: number;
  /** Why the last turn failed. */
  failure: TurnFailure | null;
  /** Its permission mode now, where its hooks tell. */
  mode?: PermissionMode;
  /** Whether its conversation has had a whole turn, so that there must be a transcript. Older rows lack it. */
  hasReplied?: boolean;
  /** No prompt began this turn: its background work makes it look busy, as Claude Code's subagents do. */
  isUnprompted?: true;
  /** Genie has interrupted its last turn, or is doing so. */
  interrupted?: true | undefined;
  /** What was chosen since its last whole turn, so that its conversation does not record it yet. */
  chosen?: Choices | undefined;
  /** Turns that have failed in a row. */
  failures?: number;
  /** It will start turns by itself, as after `/loop`, for as long as its process lives. */
  hasScheduledJobs?: boolean;
  /** How a shell's first command ended. */
  exitCode?: number;
  /** Counts dialogs and failures, to give each prompt an id. */
  prompts: number;
}

@Entity('agents')
@Index('agents_live_name', ['host', 'workspace', 'name'], { unique: true, where: "status <> 'killed'" })
export class Agent {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') host!: string;
  @Column('text') workspace!: string;
  @Column('text') name!: string;
  @Column('text', { nullable: true }) role!: string | null;
  @Column('text', { nullable: true }) team!: string | null;
  /** The agent that spawned this one. */
  @Column('uuid', { nullable: true }) parentId!: string | null;
  @Column('text', { nullable: true }) source!: string | null;
  @Column('text') provider!: ProviderName;
  /** The model in use, as far as it is known. */
  @Column('text', { nullable: true }) model!: string | null;
  @Column('text') cwd!: string;
  @Column('json') options!: LaunchOptions;

  @Column('text') status!: AgentStatus;
  @Column('text', { nullable: true }) statusDetail!: string | null;
  /** It is stopped here because its row came from another home, which has its process. */
  @Column('boolean', { default: false }) isImported!: boolean;
  @Column('json') progress!: Progress;
  @Column('timestamptz') since!: Date;
  @Column('json') readout!: Readout;
  @Column('json', { nullable: true }) hold!: BudgetHold | null;
  @Column('json', { nullable: true }) stall!: Stall | null;
  /** It was killed, and its logs have since been read to their end. */
  @Column('boolean', { default: false }) isFullyRead!: boolean;

  /** Counts its processes: hooks, panes and mail of an earlier launch are told apart by it. */
  @Column('integer') launch!: number;
  /** Unasked deaths in a row. */
  @Column('integer') crashes!: number;
  @Column('text', { nullable: true }) pane!: string | null;
  @Column('integer', { nullable: true }) pid!: number | null;
  @Column('text', { nullable: true }) session!: string | null;
  @Column('text', { nullable: true }) transcript!: string | null;
  @Column('text', { nullable: true }) lastScreen!: string | null;
  @Column('timestamptz') createdAt!: Date;
}
