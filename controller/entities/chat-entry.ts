import { Column, Entity, Generated, Index, PrimaryColumn } from 'typeorm';

@Entity('team_chat')
@Index('team_chat_by_team', ['teamId', 'position'])
@Index('team_chat_by_sender', ['senderId', 'createdAt'])
@Index('team_chat_undistributed', ['host'], { where: 'NOT distributed' })
export class ChatEntry {
  @PrimaryColumn('uuid') id!: string;
  /** A bigint, which `pg` returns as text. */
  @Column('bigint') @Generated('increment') position!: string;
  @Column('text') host!: string;
  @Column('text') workspace!: string;
  @Column('uuid') teamId!: string;
  @Column('text') team!: string;
  /** Null for a person. */
  @Column('uuid', { nullable: true }) senderId!: string | null;
  @Column('text') sender!: string;
  @Column('text') body!: string;
  /** Whether it starts a turn for a member at rest. */
  @Column('boolean') wakes!: boolean;
  /** The members when it was written. */
  @Column('json') recipientIds!: string[];
  /** Whether each of them has a copy in its mail, and the mirror has its line. */
  @Column('boolean') distributed!: boolean;
  @Column('timestamptz') createdAt!: Date;
}
