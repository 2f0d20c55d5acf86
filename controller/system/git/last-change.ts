import { lstatSync } from 'node:fs';
import path from 'node:path';
import { inertGit } from './inert';
import { statusOf } from './status';

/** When a file in the checkout last changed or a commit was made, in epoch milliseconds; 0 outside git. */
export async function lastChangeIn(folder: string): Promise<number> {
  try {
    const git = inertGit(folder);
    const [top = '', gitFolder = ''] = (
      await git.run(['rev-parse', '--show-toplevel', '--absolute-git-dir'])
    ).split('\n');
    const changed = (await statusOf(git)).map(({ file }) => path.join(top, file));
    return [path.join(gitFolder, 'logs', 'HEAD'), ...changed].reduce(
      (latest, file) => Math.max(latest, changeTime(file)),
      0,
    );
  } catch {
    return 0;
  }
}

/** For a deleted file, gives its folder's time, which the deletion updated. */
function changeTime(file: string): number {
  return lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? changeTime(path.dirname(file));
}
