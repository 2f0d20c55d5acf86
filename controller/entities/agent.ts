import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type {
  Activity,
  AgentStatus,
  Layout,
  NeedsYouReason,
  PermissionMode,
  Prompt,
  ProviderName,
} from '../../protocol/agents';

/** How an agent was asked for: all that is needed to launch it again, but for its environment. */
export interface LaunchOptions {
  model?: string;
  permissionMode?: PermissionMode;
  extraArgs: string[];
  autoResume: boolean;
  layout?: Layout;
  color?: string;
  newWindow?: boolean;
  window?: string;
  session?: string;
}

/** Where the conversation stands. Unlike `activity`, it outlasts dialogs and the process. */
export type Turn = 'none' | 'running' | 'ended';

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
  @Column('text', { nullable: true }) activity!: Activity | null;
  @Column('text', { nullable: true }) reason!: NeedsYouReason | null;
  @Column('json', { nullable: true }) prompt!: Prompt | null;
  @Column('text') turn!: Turn;
  @Column('timestamptz') since!: Date;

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
