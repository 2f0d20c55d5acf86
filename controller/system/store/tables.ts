import { getMetadataArgsStorage } from 'typeorm';
import { entities, transientEntities } from '../../entities';
import { MIGRATIONS_TABLE } from './catalog';

function tablesOf(classes: unknown[]): string[] {
  return getMetadataArgsStorage().tables.flatMap(({ target, name }) =>
    name !== undefined && classes.includes(target) ? [name] : [],
  );
}

/** They describe one database, or who uses it now. */
export const TRANSIENT_TABLES = [MIGRATIONS_TABLE, ...tablesOf(transientEntities)];

export const EXPORTED_TABLES = tablesOf(entities).filter((table) => !TRANSIENT_TABLES.includes(table));
