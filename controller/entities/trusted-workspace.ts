import { Column, Entity, PrimaryColumn } from 'typeorm';

@Entity('trusted_workspaces')
export class TrustedWorkspace {
  @PrimaryColumn('text') host!: string;
  @PrimaryColumn('text') workspace!: string;
  /** A digest of each guarded value that the user was shown. */
  @Column('json') digests!: string[];
  @Column('timestamptz') grantedAt!: Date;
}
