// A program of its own, because PGlite blocks its process, and the controller's must keep answering hooks.
import { messageOf } from '../../../protocol/errors';
import type { Query } from './catalog';
import { exportRows } from './export';
import { startPglite } from './pglite';

async function exportSnapshot([folder, file, ...leftOut]: string[]): Promise<string> {
  if (!folder || !file) throw new Error('a folder and a file must be named');
  const pglite = await startPglite(folder, { durable: false });
  const counts = await pglite.transaction((transaction) => {
    const query: Query = async (sql, values) => (await transaction.query<never>(sql, values)).rows;
    return exportRows(query, file, (table) => !leftOut.includes(table));
  });
  return JSON.stringify(counts);
}

exportSnapshot(process.argv.slice(2)).then(
  (counts) => process.stdout.write(counts, () => process.exit(0)),
  (error: unknown) => {
    console.error(messageOf(error));
    process.exit(1);
  },
);
