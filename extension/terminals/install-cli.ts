import { lstatSync, mkdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { GenieError, messageOf } from '../../protocol/errors';
import { canonical, type GeniePaths } from '../../protocol/paths';

/** In the user's home, by preference. */
const FOLDERS = ['.local/bin', 'bin'];

export interface Installed {
  link: string;
  isOnPath: boolean;
  /** Another `genie` that a shell finds first. */
  shadowedBy: string | undefined;
}

/** Links `genie` to the shim, whose path outlasts updates. It replaces only a link to a shim that is gone. */
export function linkCli(paths: GeniePaths, home: string, searchPath: string): Installed {
  const shim = path.join(paths.bin, 'genie');
  const searched = searchPath
    .split(path.delimiter)
    .filter((entry) => path.isAbsolute(entry))
    .map(canonical);
  const candidates = FOLDERS.map((name) => path.join(home, name));
  const onPath = candidates.find((candidate) => searched.includes(canonical(candidate)));
  const folder = onPath ?? path.join(home, ...FOLDERS.slice(0, 1));
  const link = path.join(folder, 'genie');
  try {
    if (isDeadShim(link)) rmSync(link);
    if (!isThere(link)) {
      mkdirSync(folder, { recursive: true });
      symlinkSync(shim, link);
    }
  } catch (error) {
    throw new GenieError(
      'invalid_folder',
      `Cannot create ${link}: ${messageOf(error)}. Add ${paths.bin} to your PATH instead.`,
    );
  }
  const isOurs = (file: string): boolean => canonical(file) === canonical(shim);
  if (!isOurs(link)) {
    throw new GenieError(
      'already_exists',
      `${link} is another program, and was left alone. Remove it and try again, or add ${paths.bin} to your PATH.`,
    );
  }
  const first = searched.map((entry) => path.join(entry, 'genie')).find(isThere);
  return { link, isOnPath: onPath !== undefined, shadowedBy: first && !isOurs(first) ? first : undefined };
}

function isThere(file: string): boolean {
  try {
    return Boolean(lstatSync(file));
  } catch {
    return false;
  }
}

function isDeadShim(link: string): boolean {
  if (!isThere(link) || !lstatSync(link).isSymbolicLink()) return false;
  const target = readlinkSync(link);
  return target.endsWith('/controller/bin/genie') && !isThere(target);
}
