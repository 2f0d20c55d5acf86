import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A controller that shares the database server, and holds this name. Times are the database's. */
@Entity('hosts')
export class Host {
  @PrimaryColumn('text') name!: string;
  /** The id of its GENIE_HOME. */
  @Column('uuid') home!: string;
  /** The id of its running process, new at each start. */
  @Column('uuid') instance!: string;
  /** The server's process for its listening connection; null after a clean exit. */
  @Column('integer', { nullable: true }) backend!: number | null;
  @Column('text') version!: string;
  @Column('boolean') acceptsRemote!: boolean;
  @Column('timestamptz') seenAt!: Date;
}
