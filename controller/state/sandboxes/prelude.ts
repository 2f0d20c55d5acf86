import { readFileSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { localPortOf, type SandboxPolicy } from '../../domain/sandbox';
import { replaceFileQuickly } from '../../support/files';
import type { Environment } from '../../support/programs';
import { Git } from '../../system/git/run';
import { userNpmrc, withoutLogins } from '../../system/sandbox/credentials';
import { storesIn } from '../../system/sandbox/git-copy/changes';
import { writeInnerGit } from '../../system/sandbox/git-copy/script';
import { includedIn, quoted } from '../../system/sandbox/included-config';
import { preludeScript, zshStartup } from '../../system/sandbox/prelude';
import { signingConfig } from '../../system/sandbox/signing-config';
import { tunnelScript } from '../../system/sandbox/tunnel';
import type { SandboxPlan } from './request';

/** Writes the script that runs before each of a sandbox's commands, and the files to which it points. */
export async function writePrelude(plan: SandboxPlan, policy: SandboxPolicy): Promise<void> {
  const { env, isAgent, paths, places, home, git } = plan;
  const { files, channel } = places;
  // npm's look for a newer npm would be refused, and Codex then ends the whole command.
  const variables: Environment = { TMPDIR: policy.temp, npm_config_update_notifier: 'false' };
  if (isAgent) variables.GENIE_CHANNEL = channel;
  const npmrc = canonical(userNpmrc(home, env));
  if (policy.hidden.includes(npmrc)) {
    variables.NPM_CONFIG_USERCONFIG = variables.npm_config_userconfig = path.join(files, 'npmrc');
    replaceFileQuickly(variables.npm_config_userconfig, withoutLogins(readFileSync(npmrc, 'utf8')));
  }
  const { home: copies, lfs } = storesIn(policy.temp);
  const signing = await signingConfig(new Git(git?.root ?? path.sep, env), paths, isAgent === true);
  // Even `git status` has Git LFS store files.
  const settings = `${signing.inRepository}[lfs]\nstorage = ${quoted(lfs)}\n`;
  const ofRepository = git && includedIn(git.commonDir, copies, path.join(files, 'gitconfig'), settings);
  const tunnel = path.join(files, 'tunnel');
  if (isAgent) replaceFileQuickly(tunnel, tunnelScript(channel), 0o700);
  const prelude = preludeScript({
    file: policy.prelude,
    variables,
    programs: [
      ...(isAgent ? [paths.sandboxBin] : []),
      writeInnerGit(paths.sandboxes, { policy, policyFile: places.policyFile }),
    ],
    withheld: policy.secretVariables,
    checkout: git,
    // Tidying up needs all branches, which are read-only.
    gitConfig: {
      'gc.auto': '0',
      'maintenance.auto': 'false',
      'core.fsmonitor': 'false',
      ...signing.everywhere,
      ...ofRepository,
    },
    localPorts: policy.domains.flatMap((domain) => localPortOf(domain) ?? []),
    tunnel,
  });
  replaceFileQuickly(policy.prelude, prelude);
  replaceFileQuickly(path.join(files, '.zshenv'), zshStartup(policy.prelude));
}
