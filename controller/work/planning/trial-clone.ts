// The throw-away checkout in which a planner's checks are tried. It has what a team's worktree would have.
import { existsSync, mkdirSync } from 'node:fs';
import path from 'node:path';
import { commitOf } from '../../system/git/changes';
import { configOf } from '../../system/git/config';
import { copyIncluded } from '../../system/git/local-files';
import type { Git } from '../../system/git/run';
import { isUnwanted, submodulesOf } from '../../system/git/submodules/declared';

/** `checkout` is the user's. Returns the submodules that stay empty because it lacks them: nothing is fetched. */
export async function cloneForTrial(checkout: Git, commit: string, folder: string): Promise<string[]> {
  mkdirSync(path.dirname(folder), { recursive: true });
  const lacking = await clone(checkout, commit, folder);
  await copyIncluded([checkout.cwd], checkout.at(folder));
  return lacking;
}

/** Not a worktree, which would share the user's branches and settings. */
async function clone(source: Git, commit: string, folder: string): Promise<string[]> {
  await source.run([
    'clone',
    '--quiet',
    '--shared',
    '--no-checkout',
    '--template=',
    '--',
    source.cwd,
    folder,
  ]);
  await source.at(folder).run(['checkout', '--quiet', '--detach', commit]);
  const lacking: string[] = [];
  for (const submodule of await submodulesOf(source, commit)) {
    if (isUnwanted(submodule, await configOf(source))) continue;
    const own = source.at(path.join(source.cwd, submodule.folder));
    const isThere =
      existsSync(path.join(own.cwd, '.git')) && (await commitOf(own, submodule.commit)) !== null;
    const inner = isThere ? await clone(own, submodule.commit, path.join(folder, submodule.folder)) : ['.'];
    lacking.push(...inner.map((name) => path.join(submodule.folder, name)));
  }
  return lacking;
}
