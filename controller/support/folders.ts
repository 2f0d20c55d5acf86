import { chmodSync, existsSync, lstatSync, mkdirSync, readdirSync, statSync } from 'node:fs';
import { GenieError } from '../../protocol/errors';

const PRIVATE = 0o700;

/** The sorted names in a folder; none where it can't be read. */
export function namesIn(folder: string, options: { recursive?: boolean } = {}): string[] {
  try {
    // Most of the folders that are looked for don't exist, and an exception is slow.
    if (!existsSync(folder)) return [];
    return readdirSync(folder, { encoding: 'utf8', ...options }).sort();
  } catch {
    return [];
  }
}

/** A link under the home is the user's own doing; one in /tmp may be anybody's. */
export function makePrivateFolder(folder: string, { mayBeLink = false } = {}): void {
  mkdirSync(folder, { recursive: true, mode: PRIVATE });
  const found = mayBeLink ? statSync(folder) : lstatSync(folder);
  if (!found.isDirectory() || found.uid !== process.getuid?.()) {
    throw new GenieError(
      'controller_failed',
      `${folder} is not a folder of yours. Run genie as its owner, or choose another GENIE_HOME.`,
    );
  }
  if ((found.mode & 0o777) !== PRIVATE) chmodSync(folder, PRIVATE);
}
