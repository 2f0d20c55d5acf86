import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A host's workspace, with what tells which project it is a checkout of. */
@Entity('checkouts')
export class Checkout {
  @PrimaryColumn('text') host!: string;
  @PrimaryColumn('text') workspace!: string;
  /** Without scheme, user or password. */
  @Column('text', { nullable: true }) origin!: string | null;
  @Column('text', { nullable: true }) rootCommit!: string | null;
}
