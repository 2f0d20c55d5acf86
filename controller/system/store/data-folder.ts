import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { GenieError, messageOf } from '../../../protocol/errors';
import { timeStamp } from '../../support/times';
import { runSideProgram } from './side-program';

/** That of the pinned PGlite. Postgres cannot open the files of another major version. */
const POSTGRES_MAJOR = 19;
/** The build makes it, so it is in dist/ also for code that runs from the sources. */
const EMPTY_DATABASE = path.join(
  __dirname,
  __filename.endsWith('.ts') ? '../../../dist' : '',
  'empty-database.br',
);

/** Makes sure that `folder` holds a database that this release can open. */
export async function prepareDataFolder(folder: string): Promise<void> {
  mkdirSync(path.dirname(folder), { recursive: true, mode: 0o700 });
  await removeDrafts(folder);
  if (existsSync(successorOf(folder))) promote(folder);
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

/** A new, empty folder for work on a database. The next start removes it, if a kill leaves it behind. */
export function draftBeside(folder: string): string {
  return mkdtempSync(draftPrefix(folder));
}

/** Returns where the old one is kept. After the first step, the next start finishes what a kill cuts short. */
export function replaceDataFolder(folder: string, draft: string): string | null {
  renameSync(draft, successorOf(folder));
  return promote(folder);
}

/** Nothing ever removes such a folder. Null when there was none. */
export function setAside(folder: string): string | null {
  if (!existsSync(folder)) return null;
  const kept = `${folder}.kept-${timeStamp()}`;
  renameSync(folder, kept);
  return kept;
}

function promote(folder: string): string | null {
  const kept = setAside(folder);
  renameSync(successorOf(folder), folder);
  return kept;
}

/** It gets its name only when it is whole, so a kill leaves nothing but a draft. */
async function create(folder: string): Promise<void> {
  const draft = draftBeside(folder);
  try {
    await runSideProgram('create-database', [EMPTY_DATABASE, draft]);
    renameSync(draft, folder);
  } catch (error) {
    await removeDrafts(folder);
    throw new GenieError(
      'database_unavailable',
      `Could not create the database in ${folder}: ${messageOf(error)}. It needs 100 MB of disk.`,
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

function successorOf(folder: string): string {
  return `${folder}.next`;
}
