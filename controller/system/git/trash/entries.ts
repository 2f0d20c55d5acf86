// The trash is a private folder with one folder for each removed worktree. It needs no database to be read.
import { mkdirSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { readJson, replaceFile } from '../../../support/files';
import { makePrivateFolder, namesIn } from '../../../support/folders';

const schema = z.object({
  team: z.string(),
  label: z.string(),
  /** The id of the worktree's row, by which a repeated removal finds this entry. */
  key: z.string().nullable(),
  workspace: z.string(),
  /** Where the worktree and its git folder were. */
  worktree: z.string(),
  gitDir: z.string().nullable(),
  /** The branch that was checked out, or was being rebased, and the worktree's own, which may go with it. */
  branches: z.array(
    z.object({ name: z.string(), tip: z.string().nullable(), isOwn: z.boolean(), isDeleted: z.boolean() }),
  ),
  /** The ref that keeps the history on which the entry's own objects build. */
  anchor: z.object({ ref: z.string(), commit: z.string() }).nullable(),
  removedAt: z.number(),
  unsaved: z.string().nullable(),
  /** In order. Each is stored before the step that it names. */
  state: z.enum(['moving', 'slimming', 'kept']),
  /** What was left out, since it can be made again. */
  lacksTracked: z.boolean(),
  lacksSetup: z.boolean(),
  bytes: z.number().nullable(),
});

export type Entry = z.output<typeof schema> & { name: string; folder: string };

/** What an entry's folder holds. */
export function partsOf(folder: string): Record<Part, string> {
  return {
    record: path.join(folder, 'entry.json'),
    files: path.join(folder, 'files'),
    git: path.join(folder, 'git'),
    objects: path.join(folder, 'objects'),
    largeFiles: path.join(folder, 'lfs'),
    branchLog: path.join(folder, 'branch.log'),
    spare: path.join(folder, 'spare.json'),
  };
}
type Part = 'record' | 'files' | 'git' | 'objects' | 'largeFiles' | 'branchLog' | 'spare';

/** Newest first. */
export function entriesIn(trash: string): Entry[] {
  return namesIn(trash)
    .flatMap((name) => entryAt(path.join(trash, name)) ?? [])
    .sort((one, other) => other.removedAt - one.removedAt);
}

export function entryAt(folder: string): Entry | undefined {
  const record = schema.safeParse(readJson(partsOf(folder).record)).data;
  return record && { ...record, name: path.basename(folder), folder };
}

export function saveEntry(entry: Entry): Entry {
  replaceFile(partsOf(entry.folder).record, `${JSON.stringify(schema.parse(entry), null, 2)}\n`);
  return entry;
}

/** Makes the folder of a new entry, which takes the team's name and the next number. */
export function newEntryFolder(trash: string, team: string): string {
  makePrivateFolder(trash, { mayBeLink: true });
  const prefix = `${team.toLowerCase()}-`;
  const numbers = namesIn(trash)
    .filter((name) => name.toLowerCase().startsWith(prefix))
    .map((name) => name.slice(prefix.length))
    .filter((rest) => /^\d+$/.test(rest))
    .map(Number);
  const folder = path.join(trash, `${team}-${Math.max(0, ...numbers) + 1}`);
  mkdirSync(folder, { mode: 0o700 });
  return folder;
}
