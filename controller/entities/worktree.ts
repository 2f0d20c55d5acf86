import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A worktree's states, in order. Each is stored before the step that it names, or after the one that it follows. */
export type WorktreeState = 'adding' | 'preparing' | 'ready' | 'removing' | 'removed';

/** A worktree of a team: its own, whose label is empty, or a further one. */
@Entity('worktrees')
export class Worktree {
  @PrimaryColumn('uuid') id!: string;
  @Column('uuid') teamId!: string;
  /** The team's name. */
  @Column('text') team!: string;
  @Column('text') label!: string;
  @Column('text') path!: string;
  /** Null for a detached HEAD. */
  @Column('text', { nullable: true }) branch!: string | null;
  @Column('text') baseCommit!: string;
  /** The first of the ports that are its own. */
  @Column('integer') portBase!: number;
  @Column('text') state!: WorktreeState;
  /** Counts the runs of the set-up that have ended. */
  @Column('integer') setups!: number;
  /** A digest of its lockfiles at the last set-up; null unless that passed. */
  @Column('text', { nullable: true }) lockfiles!: string | null;
  /** How to get back what its removal saved. */
  @Column('text', { nullable: true }) rescue!: string | null;
}
