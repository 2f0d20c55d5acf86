import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import type { Settings } from '../../config/settings/schema';
import { localPortOf, type SandboxPolicy } from '../../domain/sandbox';
import { providers, SETTINGS_NAMES } from '../../providers/providers';
import { isWithin } from '../../support/files';
import type { Environment } from '../../support/programs';
import { settingsPathsIn } from '../../support/settings-paths';
import { Git } from '../../system/git/run';
import { credentialFiles, secretVariables } from '../../system/sandbox/credentials';
import type { Packages } from '../../system/sandbox/package-managers';
import { closedByRules } from './file-rules';
import type { SandboxPlan } from './request';

/** Decides what a sandbox opens and closes. It makes the folders that must exist for that. */
export async function makePolicy(
  plan: SandboxPlan,
  { sandbox: settings, permissions }: Settings,
  packages: Packages,
): Promise<SandboxPolicy> {
  const { mainCheckout, cwd, env, isReadOnly, isAgent, deny, paths, places, home, git } = plan;
  const root = git?.root ?? canonical(cwd);
  const resolve = (file: string): string =>
    canonical(path.resolve(mainCheckout, file.replace(/^~(?=\/|$)/, home)));

  // A sandbox can only open what exists, and a program's cache is made on its first run.
  const caches = settings.write.filter((entry) => entry.startsWith('~/')).map(resolve);
  await Promise.allSettled(caches.map((folder) => mkdir(folder, { recursive: true })));
  // A provider also reads its settings in the folders down to its own. One that is opened by itself can't be renamed.
  const way = isAgent ? foldersDown(root, canonical(cwd)) : [root];
  const writable = [...way, ...(git?.write ?? []), ...packages.caches, ...settings.write.map(resolve)].filter(
    (folder) => !git?.readOnly.some((closed) => isWithin(closed, folder)),
  );

  const visible = settings.read.filter((entry) => !entry.startsWith('$')).map(resolve);
  const checkouts = [...new Set([root, mainCheckout, ...(plan.checkouts ?? [])])].map(
    (folder) => new Git(folder, env),
  );
  const closed = await closedByRules(deny ?? permissions.deny, checkouts, home);
  const secrets = [...closed.hidden.map(canonical), ...credentialsOf(home, env)].filter(
    (file) => !visible.some((opened) => isWithin(opened, file)),
  );
  const own = [
    paths.controller,
    paths.sockets,
    paths.settings,
    paths.trash,
    paths.rescue,
    paths.sandboxTemp,
  ].map(canonical);
  const settingsFiles = (await Promise.all(way.map((folder) => settingsFilesIn(folder, plan)))).flat();

  return {
    write: [...(isReadOnly ? [] : writable), places.temp, places.channel].filter(existsSync),
    readOnly: [...(git?.readOnly ?? []), ...settingsFiles, ...(isAgent ? closed.readOnly : [])],
    hidden: [...new Set([...own, ...secrets])].filter(existsSync),
    hiddenGlobs: closed.hiddenGlobs,
    settingsNames: SETTINGS_NAMES,
    visible: visible.filter((file) => !own.some((folder) => isWithin(folder, file))),
    secretVariables: secretVariables(env).filter((name) => !settings.read.includes(`$${name}`)),
    domains: [...packages.registries, ...settings.domains].map((domain) => {
      const port = localPortOf(domain);
      return port === null ? domain : `127.0.0.1:${port}`;
    }),
    sockets: settings.sockets.map(resolve),
    temp: places.temp,
    prelude: path.join(places.files, 'prelude.sh'),
    commonDir: git?.commonDir ?? null,
    checkout: git && {
      root,
      gitDir: git.gitDir,
      branch: git.branch,
      movesBranch: git.movesBranch,
      lfs: git.lfs,
    },
    channel: places.channel,
    isAgent: isAgent === true,
  };
}

/** The real paths of the user's logins, those of the providers included. */
export function credentialsOf(home: string, env: Environment): string[] {
  const ofProviders = Object.values(providers).flatMap(
    (provider) => provider.files?.credentials?.(env) ?? [],
  );
  return [...credentialFiles(home, env), ...ofProviders].map(canonical);
}

export function foldersDown(root: string, folder: string): string[] {
  return folder === root || !isWithin(root, folder)
    ? [root]
    : [...foldersDown(root, path.dirname(folder)), folder];
}

/** The providers' settings in a folder of a checkout. */
async function settingsFilesIn(root: string, { isAgent, isReadOnly }: SandboxPlan): Promise<string[]> {
  const files = settingsPathsIn(root, SETTINGS_NAMES);
  // An agent must not make these folders, whose hooks another provider would run outside. Closing a path that is
  // missing makes Codex's sandbox fail at random, so they are made first. Git ignores an empty folder.
  const folders = files.filter((file) => path.extname(file) === '');
  if (isAgent && !isReadOnly)
    await Promise.allSettled(folders.map((folder) => mkdir(folder, { recursive: true })));
  return files.filter(existsSync);
}
