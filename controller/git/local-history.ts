import { copiedFiles } from './local-files';
import type { Git } from './run';

/** The copied or set-up files whose local content is in any commit of `HEAD --not except`. */
export async function historyHoldsLocalFiles(git: Git, except: string[]): Promise<string[]> {
  const copied = await copiedFiles(git);
  if (copied.size === 0) return [];
  const files = await git.list(['log', '--format=', '--name-only', '-z', 'HEAD', '--not', ...except, '--']);
  return [...copied].filter((file) => files.includes(file));
}
