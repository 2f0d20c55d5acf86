import type { Exported, Loaded } from '../../protocol/methods/data';
import { plural } from '../../protocol/text';
import { textArgument } from '../arguments';
import { command, group, type Family } from '../command';
import type { Line } from '../output';
import type { Session } from '../session';

export const register: Family = (program, session) => {
  const { out } = session;
  const databaseUrl = process.env.GENIE_DATABASE_URL;
  const db = group(
    program,
    'db',
    'export, import, back up and move the database',
    'db export genie.jsonl.gz',
  );

  command(db, 'export <file>', 'write everything to a file; .gz compresses it', 'db export genie.jsonl.gz')
    .option('--force', 'replace the file')
    .action(async (file: string, { force }: { force?: boolean }) => {
      const exported = await session.request('db/export', { file, force });
      out.result({ ok: true, ...exported }, () => [`Exported ${contentsOf(exported)} to ${exported.file}.`]);
    });

  command(
    db,
    'import <file>',
    'add an export to the database that the settings name; all or nothing',
    'db import genie.jsonl.gz',
  ).action(async (file: string) => {
    const loaded = await thenRestart(session, session.request('db/import', { file, databaseUrl }));
    show(session, loaded, `Imported ${contentsOf(loaded)} into ${nameOf(loaded)}.`);
  });

  command(
    db,
    'move <to>',
    'move everything to a server (its URL, or - for stdin) or to "embedded"',
    'db move postgres://me@db.example.com/genie',
    'db move embedded',
  ).action(async (given: string) => {
    const to = (await textArgument(given)).trim();
    const loaded = await thenRestart(session, session.request('db/move', { to, databaseUrl }));
    show(session, loaded, `Moved ${contentsOf(loaded)} to ${nameOf(loaded)}, which genie now uses.`);
  });

  command(db, 'backup', 'back the embedded database up now', 'db backup').action(async () => {
    const backup = await session.request('db/backup', {});
    out.result({ ok: true, ...backup }, () => [`Backed up ${contentsOf(backup)} to ${backup.file}.`]);
  });

  command(
    db,
    'restore [file]',
    'set the embedded database aside; start from the last backup, or from a file',
    'db restore',
  )
    .option('--force', 'although the database opens')
    .action(async (file: string | undefined, { force }: { force?: boolean }) => {
      const loaded = await thenRestart(session, session.request('db/restore', { file, force, databaseUrl }));
      show(session, loaded, `Restored ${contentsOf(loaded)} from ${loaded.file ?? ''}.`);
    });
};

/** The controller exits after such work, whether that went well or not, and agents need one. */
async function thenRestart(session: Session, work: Promise<Loaded>): Promise<Loaded> {
  const failure = await work.then(
    () => null,
    (error: unknown) => ({ error }),
  );
  session.close();
  await session.request('controller/status', {}).catch((error: unknown) => {
    if (!failure) throw error;
  });
  return work;
}

function show({ out }: Session, loaded: Loaded, headline: string): void {
  for (const warning of loaded.warnings) out.warn(warning);
  out.result({ ok: true, ...loaded }, (): Line[] => [
    headline,
    ...(loaded.adopted.length > 0 ? [`Took back in: ${loaded.adopted.join(', ')}`] : []),
    ...(loaded.keptAt ? [`The embedded database as it was is kept in ${loaded.keptAt}.`] : []),
  ]);
}

function contentsOf({ tables }: Exported | Loaded): string {
  const rows = Object.values(tables).reduce((sum, count) => sum + count, 0);
  const kinds = ['agent', 'team', 'message'].map((noun) => plural(tables[`${noun}s`] ?? 0, noun));
  return `${plural(rows, 'row')} (${kinds.join(', ')})`;
}

function nameOf({ database }: Loaded): string {
  return database === 'embedded' ? 'the embedded database' : database;
}
