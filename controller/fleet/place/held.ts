import { rmSync } from 'node:fs';
import { z } from 'zod';
import type { GeniePaths } from '../../../protocol/paths';
import { databaseTargetOf, type DatabaseTarget } from '../../config/database-target';
import { readJson, replaceFile } from '../../support/files';

const record = z.object({ url: z.string().optional(), host: z.string() });

/** `file` is the held place or the former one. */
export function readPlace(file: string): DatabaseTarget | undefined {
  const place = record.safeParse(readJson(file)).data;
  const variable = process.env.GENIE_DATABASE_URL;
  return place && { url: variable?.length ? variable : place.url, host: place.host };
}

/** A new controller goes on there, whatever the settings say. */
export function writeHeld(paths: GeniePaths, { url, host }: DatabaseTarget): void {
  // The variable's password is stored nowhere.
  const stored = process.env.GENIE_DATABASE_URL ? databaseTargetOf(paths, {}).url : url;
  replaceFile(paths.heldPlace, JSON.stringify({ url: stored, host }));
  rmSync(paths.formerPlace, { force: true });
}

export function isSamePlace(one: DatabaseTarget, other: DatabaseTarget): boolean {
  return one.host === other.host && one.url === other.url;
}
