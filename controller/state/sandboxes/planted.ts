import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { accessTo } from '../../domain/sandbox';
import { isBare } from '../../system/git/checkouts';
import { Git } from '../../system/git/run';
import { policyOf } from './places';
import { foldersDown } from './policy';
import type { SandboxPlan } from './request';

/**
 * A sandbox closes a file of settings only if it exists at the start. So a command can make one, and the program that
 * starts next would run its plugins and servers outside. Throws for a file that the user is not known to have too.
 */
export async function refusePlanted(plan: SandboxPlan): Promise<void> {
  const { owner, cwd, env, git, paths, mainCheckout, checkouts = [], readsSettings } = plan;
  if (!readsSettings) return;
  const root = git?.root ?? canonical(cwd);
  const policies = [owner, ...readsSettings.after].flatMap((id) => policyOf(paths, id) ?? []);
  const isUsers = (file: string): boolean =>
    existsSync(file) && policies.every((policy) => accessTo(policy, canonical(file)) !== 'write');
  const found = foldersDown(root, canonical(cwd))
    .flatMap((folder) => readsSettings.names.map((name) => path.join(folder, name)))
    .filter((file) => path.extname(file) !== '' && statSync(file, { throwIfNoEntry: false })?.size);
  for (const file of found) {
    const name = path.relative(root, file);
    if ((git ? [mainCheckout, ...checkouts] : [root]).some((top) => isUsers(path.join(top, name)))) continue;
    const inBare = new Git(mainCheckout, env);
    if (isBare(mainCheckout) && (await inBare.ask(['rev-parse', '-q', '--verify', `HEAD:${name}`]))) continue;
    throw new GenieError(
      'forbidden',
      `A sandboxed command may have written ${file}, and what it names would run outside the sandbox. Remove it. Or read it, put it in your own checkout, and start a new agent.`,
    );
  }
}
