// Read before the controller listens, so it loads nothing of the settings.
import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { GeniePaths } from '../../protocol/paths';
import { readJson, replaceFile } from '../support/files';

/** Tells this `GENIE_HOME` from any other, whatever their host names. */
export function homeIdOf(paths: GeniePaths): string {
  return kept(paths.homeId, z.uuid(), randomUUID);
}

/** Makes none, so it can be asked of another home, or of one that may be gone. */
export function storedHomeId(paths: GeniePaths): unknown {
  return readJson(paths.homeId);
}

/** The value in that file, which is made the first time. */
export function kept(file: string, schema: z.ZodType<string>, make: () => string): string {
  const known = schema.safeParse(readJson(file)).data;
  if (known) return known;
  const value = make();
  replaceFile(file, JSON.stringify(value));
  return value;
}
