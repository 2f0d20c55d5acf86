import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { TeamPhase } from '../../protocol/teams';

@Entity('teams')
@Index('teams_live_name', ['host', 'name'], { unique: true, where: "phase <> 'disbanded'" })
export class Team {
  @PrimaryColumn('uuid') id!: string;
  @Column('text') host!: string;
  @Column('text') workspace!: string;
  @Column('text') name!: string;
  @Column('text') phase!: TeamPhase;
  @Column('text') worktree!: string;
  @Column('text') branch!: string;
  /** The branch that its own was cut from, and the commit that this was at. */
  @Column('text') base!: string;
  @Column('text') baseCommit!: string;
  /** False while its branch and worktree are being made or taken back. */
  @Column('boolean') ready!: boolean;
  /** The request that created it. */
  @Column('uuid', { nullable: true }) requestId!: string | null;
  @Column('timestamptz') createdAt!: Date;
}
