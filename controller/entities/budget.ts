import { Column, Entity, PrimaryColumn } from 'typeorm';
import type { Limits } from '../../protocol/usage';

/** What a person set with `genie budget`. */
@Entity('budgets')
export class Budget {
  /** The id of an agent or of a team. */
  @PrimaryColumn('uuid') ownerId!: string;
  /** A limit that is left out comes from the settings. */
  @Column('json') limits!: Partial<Limits>;
}
