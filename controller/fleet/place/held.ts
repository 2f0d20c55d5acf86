import { rmSync } from 'node:fs';
import { z } from 'zod';
import type { GeniePaths } from '../../../protocol/paths';
import { databaseTargetOf, type DatabaseTarget } from '../../config/database-target';
import { readJson, replaceFile } from '../../support/files';

const record = z.object({ url: z.string().optional(), host: z.string() });

/** Reads the held or the former database target from its file. */
export function readTarget(file: string): DatabaseTarget | undefined {
  const target = record.safeParse(readJson(file)).data;
  const variable = process.env.GENIE_DATABASE_URL;
  return target && { url: variable?.length ? variable : target.url, host: target.host };
}

/** Records the database in use, so that the next controller opens it whatever the settings say. */
export function writeHeld(paths: GeniePaths, { url, host }: DatabaseTarget): void {
  // A URL from GENIE_DATABASE_URL is not stored, because it may hold a password.
  const stored = process.env.GENIE_DATABASE_URL ? databaseTargetOf(paths, {}).url : url;
  replaceFile(paths.heldPlace, JSON.stringify({ url: stored, host }));
  rmSync(paths.formerPlace, { force: true });
}

export function isSameTarget(one: DatabaseTarget, other: DatabaseTarget): boolean {
  return one.host === other.host && one.url === other.url;
}
