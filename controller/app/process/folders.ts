import type { GeniePaths } from '../../../protocol/paths';
import { makePrivateFolder } from '../../support/folders';

/** Whoever can reach the sockets can run commands as this user, so the folders are the access control. */
export function makePrivateFolders(paths: GeniePaths): void {
  for (const folder of new Set([paths.controller, paths.sockets, paths.spool]))
    makePrivateFolder(folder, { mayBeLink: folder.startsWith(paths.controller) });
}
