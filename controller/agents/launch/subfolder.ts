import { mkdirSync } from 'node:fs';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import type { Agent } from '../../entities/agent';
import { isFolder, isWithin } from '../../support/files';
import { checkoutTop } from '../../system/git/checkouts';

/**
 * Readies the folder of an agent that has worked below the top of a worktree. A commit may have removed it, but the
 * provider finds the conversation by that path, so it is made again.
 */
export function restoreSubfolder({ cwd, name, options }: Agent, worktree: string): void {
  const [top, folder] = [canonical(worktree), canonical(cwd)];
  if (folder === top || !isFolder(top)) return;
  // A sandbox opens the checkout that the folder is in, so that must still be the worktree.
  if (!isWithin(top, folder) || (options.sandbox && checkoutTop(folder) !== top)) {
    throw new GenieError(
      'invalid_folder',
      `The folder of "${name}", ${cwd}, has become a link or another repository. Make it a plain folder of ${worktree} again.`,
    );
  }
  mkdirSync(folder, { recursive: true });
}
