import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import type { GeniePaths } from '../../protocol/paths';
import { readUserSettings } from './settings/reader';
import { readJson, replaceFile } from '../support/files';

/** A database, and this host's name there. No URL means the embedded one. */
export interface DatabaseTarget {
  url: string | undefined;
  host: string;
}

/** What the settings and this environment ask for. */
export function databaseTargetOf(paths: GeniePaths, env = process.env): DatabaseTarget {
  const { database, host } = readUserSettings(paths).settings;
  return {
    url: env.GENIE_DATABASE_URL ? env.GENIE_DATABASE_URL : database.url,
    // A machine's name changes with the network on macOS, and with each rebuild of a container.
    host: host.name ?? kept(paths, 'first-host-name.json', z.string().min(1), hostname),
  };
}

/** Tells this `GENIE_HOME` from any other, whatever their host names. */
export function homeIdOf(paths: GeniePaths): string {
  return kept(paths, 'home-id.json', z.uuid(), randomUUID);
}

function kept(paths: GeniePaths, name: string, schema: z.ZodType<string>, make: () => string): string {
  const file = path.join(paths.controller, name);
  const known = schema.safeParse(readJson(file)).data;
  if (known) return known;
  const value = make();
  replaceFile(file, JSON.stringify(value));
  return value;
}
