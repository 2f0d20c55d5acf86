import { hostname } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import type { GeniePaths } from '../../protocol/paths';
import { readUserSettings } from './settings/reader';
import { kept } from './home-id';

export { homeIdOf } from './home-id';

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
    host: host.name ?? kept(path.join(paths.controller, 'first-host-name.json'), z.string().min(1), hostname),
  };
}
