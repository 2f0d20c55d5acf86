import { Column, Entity, PrimaryColumn } from 'typeorm';

/** What became of a request to another host. The request itself travels as a job. */
@Entity('remote_calls')
export class RemoteCall {
  @PrimaryColumn('uuid') id!: string;
  /** The host that is to carry it out. */
  @Column('text') host!: string;
  @Column('text') state!: 'sent' | 'started' | 'answered';
  /** By the database's clock. A request that has not started by then never does. */
  @Column('timestamptz') startBy!: Date;
  /** As JSON. */
  @Column('text', { nullable: true }) reply!: string | null;
}
