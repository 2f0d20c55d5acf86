import { Column, Entity, Generated, Index, PrimaryColumn } from 'typeorm';

/** `agents/messages/delivery.ts` says what each means. Clients see `pasted` and `withdrawn` as `queued`, and `confirmed` as `delivered`. */
export type DeliveryState = 'queued' | 'pasted' | 'sent' | 'confirmed' | 'withdrawn' | 'delivered' | 'failed';

/** A file that comes with a message. The recipient's host keeps a copy. */
export interface Attachment {
  /** As its sender named it. */
  name: string;
  /** The name of the copy. */
  copy: string;
  bytes: number;
  isImage: boolean;
  /** A short text file is also quoted in the prompt. */
  text?: string | undefined;
}

@Entity('messages')
@Index('messages_open', ['recipientId', 'position'], {
  where: "state IN ('queued', 'pasted', 'sent', 'confirmed', 'withdrawn')",
})
@Index('messages_by_recipient', ['recipientId', 'position'])
@Index('messages_by_sender', ['senderId', 'createdAt'])
export class Message {
  @PrimaryColumn('uuid') id!: string;
  /** The order of delivery. A bigint, which `pg` returns as text. */
  @Column('bigint') @Generated('increment') position!: string;
  /** The recipient's host. Null only on some mail to the user from before there were several hosts. */
  @Column('text', { nullable: true }) host!: string | null;
  /** The other host that it comes from, until the recipient's has taken it in. It stays on a refusal. */
  @Column('text', { nullable: true }) offeredBy!: string | null;
  @Column('text') workspace!: string;
  /** Null for a person, and for genie itself. */
  @Column('uuid', { nullable: true }) senderId!: string | null;
  @Column('text') sender!: string;
  /** Null for the person. */
  @Column('uuid', { nullable: true }) recipientId!: string | null;
  @Column('text') recipient!: string;
  @Column('text') body!: string;
  /**
   * `typed` mail goes in as a user's would, where it can; `raw` is typed without its prefix, as a command.
   * `chat` is a member's copy of team chat; so is an `aside`, which starts no turn.
   */
  @Column('text') mode!: 'mail' | 'typed' | 'raw' | 'chat' | 'aside';
  /** It interrupts the recipient's turn, and goes ahead of mail that waits. */
  @Column('boolean', { default: false }) isUrgent!: boolean;
  @Column('json', { nullable: true }) files!: Attachment[] | null;
  /** Those files as base64, only until the recipient's host has taken them in from another. */
  @Column('json', { nullable: true, select: false }) contents?: string[] | null;
  @Column('text') state!: DeliveryState;
  @Column('text', { nullable: true }) detail!: string | null;
  /** The recipient's launch that it was pasted into or sent to. */
  @Column('integer', { nullable: true }) sentToLaunch!: number | null;
  @Column('timestamptz') createdAt!: Date;
  @Column('timestamptz', { nullable: true }) deliveredAt!: Date | null;
}
