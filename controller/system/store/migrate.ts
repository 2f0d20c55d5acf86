import { MigrationExecutor, type EntityManager } from 'typeorm';
import { GenieError, messageOf } from '../../../protocol/errors';
import { MIGRATIONS_TABLE } from './catalog';
import { migrations } from '../../entities/migrations';
import type { Database } from './database';

/** "genie" in ASCII. */
export const MIGRATION_LOCK = 0x67656e6965;

/** All or nothing, and one controller at a time. */
export async function migrate({ db, description }: Database): Promise<void> {
  const known = migrations.map((migration) => migration.name);
  try {
    await db.transaction(async (manager) => {
      await manager.query(`SELECT pg_advisory_xact_lock(${MIGRATION_LOCK})`);
      const applied = await appliedMigrations(manager);
      const unknown = applied.find((name) => !known.includes(name));
      if (unknown) {
        throw new GenieError(
          'database_too_new',
          `The database (${description}) was written by a newer Genie Teams, with the migration ${unknown}, and is left as it is. Update Genie Teams.`,
        );
      }
      if (applied.length < known.length) {
        await new MigrationExecutor(db, manager.queryRunner).executePendingMigrations();
      }
    });
  } catch (error) {
    if (error instanceof GenieError) throw error;
    throw new GenieError(
      'database_unavailable',
      `Could not set up the tables of the database (${description}): ${messageOf(error)}. Nothing was changed. Genie needs a database of its own, in which it may create tables.`,
    );
  }
}

/** Whether an older release left tables here, which `migrate` is about to change. */
export async function needsUpgrade({ db }: Database): Promise<boolean> {
  const applied = await appliedMigrations(db.manager);
  const pending = migrations.filter(({ name }) => !applied.includes(name));
  return applied.length > 0 && pending.length > 0 && applied.length + pending.length === migrations.length;
}

async function appliedMigrations(manager: EntityManager): Promise<string[]> {
  const [table] = await manager.query<{ id: unknown }[]>('SELECT to_regclass($1) AS id', [MIGRATIONS_TABLE]);
  const rows = table?.id
    ? await manager.query<{ name: string }[]>(`SELECT name FROM ${MIGRATIONS_TABLE}`)
    : [];
  return rows.map(({ name }) => name);
}
