import { chmodSync, lstatSync, mkdirSync, statSync } from 'node:fs';
import { GenieError } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';

const PRIVATE = 0o700;

/** Whoever can reach the sockets can run commands as this user, so the folders are the access control. */
export function makePrivateFolders(paths: GeniePaths): void {
  for (const folder of new Set([paths.controller, paths.sockets, paths.spool])) {
    mkdirSync(folder, { recursive: true, mode: PRIVATE });
    // A link under the home is the user's own doing; one in /tmp may be anybody's.
    const found = folder.startsWith(paths.controller) ? statSync(folder) : lstatSync(folder);
    if (!found.isDirectory() || found.uid !== process.getuid?.()) {
      throw new GenieError(
        'controller_failed',
        `${folder} is not a folder of yours. Run genie as its owner, or choose another GENIE_HOME.`,
      );
    }
    if ((found.mode & 0o777) !== PRIVATE) chmodSync(folder, PRIVATE);
  }
}
