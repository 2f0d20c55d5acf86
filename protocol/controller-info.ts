import { readFileSync } from 'node:fs';
import type { GeniePaths } from './paths';

/** What `paths.info` holds. It is written before the controller listens, and outlives one that was killed. */
export interface ControllerInfo {
  pid: number;
  version: string;
  /** `embedded`, or the server's URL without its password. Missing until it is known. */
  database?: string;
  /** Files of its installation, without which it cannot start its own programs. */
  needs?: string[];
  /** What every command that a person runs should warn of. */
  warning?: string;
}

export function readControllerInfo(paths: GeniePaths): ControllerInfo | null {
  try {
    const { pid, version, database, needs, warning } = JSON.parse(
      readFileSync(paths.info, 'utf8'),
    ) as Partial<ControllerInfo>;
    return typeof pid === 'number' && typeof version === 'string'
      ? { pid, version, database, needs, warning }
      : null;
  } catch {
    return null;
  }
}

/** Names a database by user, host and name alone: a password can also hide in the query. */
export function databaseLabel(database: string): string {
  if (database === 'embedded') return database;
  const url = parseDatabaseUrl(database);
  if (!url) return 'an invalid URL';
  const { username, host, pathname, searchParams } = url;
  const socket = searchParams.get('host');
  return `postgres://${username ? `${username}@` : ''}${host}${pathname}${socket ? `?host=${socket}` : ''}`;
}

/** Null also where a bare `/`, `?` or `#` has ended a password early, so that its pieces pass for port and name. */
export function parseDatabaseUrl(text: string): URL | null {
  const url = /^postgres(ql)?:\/\//i.test(text) && !text.includes('#') ? URL.parse(text) : null;
  return url && !(url.pathname || url.search).includes('@') ? url : null;
}
