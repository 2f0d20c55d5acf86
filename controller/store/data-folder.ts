import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { GenieError } from '../../protocol/errors';
import { oneLine } from '../../protocol/text';
import { runProgram } from '../support/programs';

/** That of the pinned PGlite. Postgres cannot open the files of another major version. */
export const POSTGRES_MAJOR = 19;

/** Makes sure that `folder` holds a database that this release can open. */
export async function prepareDataFolder(folder: string): Promise<void> {
  mkdirSync(path.dirname(folder), { recursive: true, mode: 0o700 });
  await removeDrafts(folder);
  if (!existsSync(folder) || readdirSync(folder).length === 0) await create(folder);
  const major = Number.parseInt(readFileSync(path.join(folder, 'PG_VERSION'), 'utf8'), 10);
  if (major > POSTGRES_MAJOR) {
    throw new GenieError(
      'database_too_new',
      `The database in ${folder} was written by a newer Genie Teams (Postgres ${major}; this one has ${POSTGRES_MAJOR}), and is left as it is. Update Genie Teams.`,
    );
  }
  if (major !== POSTGRES_MAJOR) throw new Error(`it is not a Postgres ${POSTGRES_MAJOR} database`);
}

/** It gets its name only when it is whole, so a kill leaves nothing but a draft. */
async function create(folder: string): Promise<void> {
  const draft = mkdtempSync(draftPrefix(folder));
  const extension = path.extname(__filename);
  const loader = extension === '.ts' ? ['--require', 'tsx/cjs'] : [];
  try {
    await runProgram(
      process.execPath,
      [...loader, path.join(__dirname, `create-database${extension}`), draft],
      {
        cwd: __dirname,
        env: { ELECTRON_RUN_AS_NODE: '1' },
      },
    );
    renameSync(draft, folder);
  } catch (error) {
    await removeDrafts(folder);
    const { stderr, signal, code } = error as { stderr?: string; signal?: string | null; code?: unknown };
    throw new GenieError(
      'database_unavailable',
      `Could not create the database in ${folder}: ${oneLine(stderr ?? '', 300) || (signal ?? String(code))}. It needs 100 MB of disk and, for a few seconds, 1 GB of memory.`,
    );
  }
}

async function removeDrafts(folder: string): Promise<void> {
  const parent = path.dirname(folder);
  for (const entry of readdirSync(parent).map((name) => path.join(parent, name))) {
    if (!entry.startsWith(draftPrefix(folder))) continue;
    // A killed controller's child may still be writing there; then the next start removes it.
    await rm(entry, { recursive: true, force: true }).catch(() => undefined);
  }
}

function draftPrefix(folder: string): string {
  return `${folder}.draft-`;
}
