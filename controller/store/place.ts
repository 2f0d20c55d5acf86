import { hostname } from 'node:os';
import type { GeniePaths } from '../../protocol/paths';
import { readUserSettings } from '../settings/reader';

/** Which database a controller with this environment uses, and its name there. No URL means the embedded one. */
export function placeOf(paths: GeniePaths, env = process.env): { url: string | undefined; host: string } {
  const { database, host } = readUserSettings(paths).settings;
  return {
    url: env.GENIE_DATABASE_URL ? env.GENIE_DATABASE_URL : database.url,
    host: host.name ?? hostname(),
  };
}
