import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { LogPosition } from '../domain/log-reader';

/** How far the indexer has read one of an agent's log files. */
@Entity('log_cursors')
export class LogCursor {
  @PrimaryColumn('uuid') agentId!: string;
  @PrimaryColumn('text') file!: string;
  @Column('json') position!: LogPosition;
  /** Lines before `position` that could not be read. */
  @Column('integer') unreadable!: number;
}
