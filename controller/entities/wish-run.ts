import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { ProviderName } from '../../protocol/agents';
import type { Run } from '../domain/run';

/** The wish as it read when the team was created: editing the file changes nothing. */
export interface FrozenWish {
  slug: string;
  file: string;
  title: string;
  summary: string;
  context: string;
  text: string;
}

@Entity('wish_runs')
export class WishRun {
  /** The id of the request that created its team, or else the team's. */
  @PrimaryColumn('uuid') id!: string;
  @Column('text') host!: string;
  /** Null while the team is being created. */
  @Column('uuid', { nullable: true }) teamId!: string | null;
  /** Null for a team without a wish that was asked to revise its work. */
  @Column('json', { nullable: true }) wish!: FrozenWish | null;
  /** What `--provider` said, for every member. */
  @Column('text', { nullable: true }) provider!: ProviderName | null;
  @Column('json') state!: Omit<Run, 'tasks'>;
}
