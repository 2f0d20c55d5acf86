import { Column, Entity, Generated, Index, PrimaryColumn } from 'typeorm';
import type { MessageState } from '../../protocol/messages';

@Entity('messages')
@Index('messages_open', ['recipientId', 'position'], { where: "state IN ('queued', 'sent')" })
export class Message {
  @PrimaryColumn('uuid') id!: string;
  /** The order of delivery. A bigint, which `pg` returns as text. */
  @Column('bigint') @Generated('increment') position!: string;
  @Column('text') workspace!: string;
  /** Null for a person, and for genie itself. */
  @Column('uuid', { nullable: true }) senderId!: string | null;
  @Column('text') sender!: string;
  /** Null for the person. */
  @Column('uuid', { nullable: true }) recipientId!: string | null;
  @Column('text') recipient!: string;
  @Column('text') body!: string;
  @Column('text') state!: MessageState;
  @Column('text', { nullable: true }) detail!: string | null;
  /** The recipient's launch that it was sent to: that process never gets it again. */
  @Column('integer', { nullable: true }) sentToLaunch!: number | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) deliveredAt!: Date | null;
}
