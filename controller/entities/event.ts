import { Column, Entity, Index, PrimaryGeneratedColumn } from 'typeorm';

/** History only: no state is ever rebuilt from these rows. */
@Entity('events')
@Index('events_by_host', ['host', 'id'])
@Index('events_by_age', ['createdAt'])
export class LoggedEvent {
  /** A bigint, which `pg` returns as text. */
  @PrimaryGeneratedColumn('increment', { type: 'bigint' }) id!: string;
  @Column('text') workspace!: string;
  @Column('text') host!: string;
  @Column('text') type!: string;
  /** The id of the agent, team or message. */
  @Column('text') subjectId!: string;
  @Column('json') data!: Record<string, string | number | null>;
  @Column('timestamptz') createdAt!: Date;
}
