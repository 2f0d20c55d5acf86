import { Column, Entity, PrimaryColumn } from 'typeorm';

/** The tokens of one model response. Its key is what makes reading a log twice harmless. */
@Entity('model_responses')
export class ModelResponse {
  @PrimaryColumn('uuid') agentId!: string;
  @PrimaryColumn('text') responseId!: string;
  @Column('text', { nullable: true }) model!: string | null;
  @Column('timestamptz') at!: Date;
  // Doubles hold any count that a log can name, and `pg` returns them and their sums as numbers.
  @Column('float8') inputTokens!: number;
  @Column('float8') outputTokens!: number;
  @Column('float8') cacheReadTokens!: number;
  @Column('float8') cacheWriteTokens!: number;
  /** The part of `cacheWriteTokens` that is kept for an hour. */
  @Column('float8') hourCacheWriteTokens!: number;
  /** By the catalog as it was then. The user's own prices are applied when totals are read. */
  @Column('float8', { nullable: true }) listCostUsd!: number | null;
}
