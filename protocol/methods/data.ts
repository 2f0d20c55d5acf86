import { z } from 'zod';
import { returning, type Warnings } from './define';

/** The number of rows, by table. */
export type TableCounts = Record<string, number>;

export interface Backup {
  file: string;
  kind: 'daily' | 'upgrade' | 'manual';
  createdAt: string;
}

export interface Exported {
  file: string;
  /** `embedded`, or the server's URL without its password. */
  database: string;
  tables: TableCounts;
}

export interface Loaded extends Warnings {
  /** Null for a move. */
  file: string | null;
  database: string;
  tables: TableCounts;
  /** Where the embedded database that was there before is kept. */
  keptAt: string | null;
  /** Agents that the file did not know, and that were taken back in. */
  adopted: string[];
}

const file = z.string().min(1);
/** The caller's `GENIE_DATABASE_URL`, since the next controller is the caller's. */
const databaseUrl = z.string().optional();

/** After `import`, `restore` and `move` the controller exits, and the next one opens the result. */
export const dataMethods = {
  'db/export': returning<Exported>()('Write the whole database to a file.', {
    file,
    /** Replace the file. */
    force: z.boolean().optional(),
  }),
  'db/backup': returning<Exported>()('Back the embedded database up now.', {}),
  'db/import': returning<Loaded>()("Add an export's rows to the database that the settings name.", {
    file,
    databaseUrl,
  }),
  'db/restore': returning<Loaded>()(
    'Set the embedded database aside, and start from a backup or an export.',
    {
      /** By default, the last backup that is whole. */
      file: file.optional(),
      /** Although the database opens. */
      force: z.boolean().optional(),
      databaseUrl,
    },
  ),
  'db/move': returning<Loaded>()('Move everything to another database, and use that from now on.', {
    /** A server's URL, or `embedded`. */
    to: z.string().min(1),
    databaseUrl,
  }),
};
