import { Column, Entity, Index, PrimaryColumn } from 'typeorm';
import type { LeftOut } from '../../protocol/checkpoints';
import type { ChangedFile } from '../../protocol/review';

/** An agent's checkout and conversation at one moment. The files are in a store of snapshots on its host. */
@Entity('checkpoints')
@Index('checkpoints_agent', ['agentId', 'position'])
export class Checkpoint {
  /** People see its first eight characters. */
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') agentId!: string;
  /** Counts the agent's checkpoints, since a clock can go back. */
  @Column('integer') position!: number;
  @Column('timestamptz') createdAt!: Date;
  /** What began the turn that follows, as its sender wrote it. Empty where there is a `reason`. */
  @Column('json') prompt!: { text: string; messageId: string | null };
  /** Why it was taken, if no turn follows. */
  @Column('text', { nullable: true }) reason!: string | null;

  @Column('text', { nullable: true }) session!: string | null;
  @Column('text', { nullable: true }) transcript!: string | null;
  /** The transcript's length when the prompt was reported. Lines of the turn before may still have been on their way. */
  @Column('double precision') transcriptOffset!: number;
  /** The provider's id of the turn that follows: Claude Code's `promptId`, Codex's `turn_id`. */
  @Column('text', { nullable: true }) turn!: string | null;

  /** The name of the store that has its snapshots. */
  @Column('text') store!: string;
  /** The files, index, HEAD and branch. Null if `missed` says why. */
  @Column('text', { nullable: true }) snapshot!: string | null;
  @Column('text', { nullable: true }) missed!: string | null;
  /** Null before the first commit. */
  @Column('text', { nullable: true }) head!: string | null;
  /** A full ref; null on a detached HEAD. */
  @Column('text', { nullable: true }) branch!: string | null;
  @Column('json') leftOut!: LeftOut[];

  /** Its turn has not been seen to end. */
  @Column('boolean') isOpen!: boolean;
  /** The snapshot from the turn's end, so that a person's later edits are not taken for the turn's. */
  @Column('text', { nullable: true }) endSnapshot!: string | null;
  @Column('json') changes!: ChangedFile[];
}
