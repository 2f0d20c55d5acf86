import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { ApprovalKind, Decision, Outcome } from '../../protocol/approvals';
import type { ToolUse } from '../domain/tool-use';

export interface ApprovalVerdict {
  decision: Decision;
  by: string;
  reason?: string | undefined;
  rule?: string | undefined;
}

/** What the audit trail says of a request. */
export type ApprovalOutcome = Omit<ApprovalVerdict, 'decision'> & { decision: Outcome };

@Entity('approvals')
@Index('approvals_by_workspace', ['workspace', 'createdAt'])
@Index('approvals_pending', ['host'], { where: 'decision IS NULL' })
export class Approval {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') host!: string;
  @Column('text') workspace!: string;
  @Column('text') kind!: ApprovalKind;
  @Column('uuid', { nullable: true }) agentId!: string | null;
  @Column('text') agentName!: string;
  /** The agent that made a `request`, which may be in another's name. */
  @Column('uuid', { nullable: true }) requesterId!: string | null;
  /** For a `permission`: the launch whose dialog it is. */
  @Column('integer', { nullable: true }) launch!: number | null;
  @Column('json') call!: ToolUse;
  @Column('json') always!: string[];
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) timeoutAt!: Date | null;
  @Column('text') defaultAction!: Decision;
  /** A verdict on its way to the dialog, in case the controller dies before it knows that it took effect. */
  @Column('json', { nullable: true }) answer!: ApprovalVerdict | null;

  @Column('text', { nullable: true }) decision!: Outcome | null;
  @Column('text', { nullable: true }) decidedBy!: string | null;
  @Column('timestamptz', { nullable: true }) decidedAt!: Date | null;
  @Column('text', { nullable: true }) reason!: string | null;
  /** While it is pending: the ask or deny rule for which only a person may allow it. */
  @Column('text', { nullable: true }) rule!: string | null;
}
