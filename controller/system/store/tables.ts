import { getMetadataArgsStorage } from 'typeorm';
import { entities, transientEntities } from '../../entities';
import { MIGRATIONS_TABLE } from './catalog';

function tablesOf(classes: unknown[]): string[] {
  return getMetadataArgsStorage().tables.flatMap(({ target, name }) =>
    name !== undefined && classes.includes(target) ? [name] : [],
  );
}

/** These tables describe one database or who uses it now, so they are not exported. */
export const TRANSIENT_TABLES = [MIGRATIONS_TABLE, ...tablesOf(transientEntities)];

export const EXPORTED_TABLES = tablesOf(entities).filter((table) => !TRANSIENT_TABLES.includes(table));
