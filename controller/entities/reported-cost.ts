import { Column, Entity, PrimaryColumn } from 'typeorm';

/** A provider's own running total for one model, and the tokens that it covers. */
@Entity('reported_costs')
export class ReportedCost {
  @PrimaryColumn('uuid') agentId!: string;
  @PrimaryColumn('text') reportId!: string;
  @Column('text') model!: string;
  @Column('float8') inputTokens!: number;
  @Column('float8') outputTokens!: number;
  @Column('float8') cacheReadTokens!: number;
  @Column('float8') cacheWriteTokens!: number;
  @Column('float8') costUsd!: number;
}
