import { Column, Entity, Index, PrimaryGeneratedColumn } from 'typeorm';
import type { Entry } from '../../protocol/transcripts';

/** A transcript entry, or a piece of a long one, as `search` finds it. It outlives the provider's log. */
@Entity('passages')
@Index('passages_once', ['agentId', 'fingerprint'], { unique: true })
@Index('passages_words', ['words'], { type: 'gin' })
export class Passage {
  @PrimaryGeneratedColumn('increment', { type: 'bigint' }) id!: string;
  @Column('uuid') agentId!: string;
  /** A hash of its content and time, so that reading a log twice adds nothing. */
  @Column('uuid') fingerprint!: string;
  @Column('text') role!: Entry['role'];
  @Column('timestamptz', { nullable: true }) at!: Date | null;
  @Column('text') text!: string;
  @Column('tsvector') words!: string;
}
