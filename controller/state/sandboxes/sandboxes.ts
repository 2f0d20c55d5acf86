import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SandboxOpening, SandboxRefusal } from '../../../protocol/sandbox';
import type { SettingsReader } from '../../config/settings/reader';
import { addSandboxEntry } from '../../config/settings/user-file';
import { localPortOf, type SandboxPolicy } from '../../domain/sandbox';
import { providers, SETTINGS_NAMES } from '../../providers/providers';
import { isWithin, replaceFileQuickly } from '../../support/files';
import { makePrivateFolder, namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';
import { Git } from '../../system/git/run';
import { makeChannel } from '../../system/rpc/channel-listener';
import type { Sandbox } from '../../system/sandbox/command';
import { credentialFiles, secretVariables, userNpmrc, withoutLogins } from '../../system/sandbox/credentials';
import { gitAccess } from '../../system/sandbox/git-access';
import { GitScripts } from '../../system/sandbox/git-scripts';
import { packagesOf, type Packages } from '../../system/sandbox/package-managers';
import { preludeScript, zshStartup } from '../../system/sandbox/prelude';
import { probeSandbox, sandboxPrograms, trialPolicy } from '../../system/sandbox/probe';
import type { Refusal } from '../../system/sandbox/refusals';
import { closedByRules, overlookTracked } from './file-rules';
import { explained } from './openings';
import { signingConfig } from '../../system/sandbox/signing-config';
import { placesOf, removeSandbox } from './places';

const TRIAL_STANDS_MS = 600_000;

export interface SandboxRequest {
  /** Whose it is: an agent's id, or another text that stays the same for one user of a sandbox. */
  owner: string;
  workspace: string;
  cwd: string;
  env: Environment;
  /** Whether commits may move the branch that is checked out. */
  movesBranch: boolean;
  /** It may write nothing but its temporary folder. */
  isReadOnly?: boolean | undefined;
  /** The owner is an agent's id. Its commands get a channel to the controller, on which they are that agent. */
  isAgent?: boolean;
  /** By default those of the settings. A rule against edits binds only an agent, since a build may write such files. */
  deny?: string[];
}

/** Makes each sandbox's policy, and the files that go with it, from the settings as they are now. */
export class Sandboxes {
  private lastTrial?: { programs: string; at: number };

  constructor(
    private readonly paths: GeniePaths,
    private readonly settings: SettingsReader,
  ) {}

  /** May be called again for the same owner, which keeps its temporary folder. */
  async prepare({
    owner,
    workspace,
    cwd,
    env,
    movesBranch,
    isReadOnly,
    isAgent,
    deny,
  }: SandboxRequest): Promise<Sandbox> {
    const { paths } = this;
    const { sandbox: settings, permissions } = this.settings.forWorkspace(workspace).settings;
    const home = env.HOME ?? homedir();
    const resolve = (file: string): string =>
      canonical(path.resolve(workspace, file.replace(/^~(?=\/|$)/, home)));
    const [git, packages] = await Promise.all([
      gitAccess(new Git(cwd, env), { movesBranch }),
      this.packagesOf(workspace, home, env),
    ]);
    const root = git?.root ?? canonical(cwd);
    const { files, temp, channel, policyFile } = placesOf(paths, owner);
    makePrivateFolder(paths.sandboxTemp);
    mkdirSync(temp, { recursive: true });
    if (isAgent) makeChannel(channel);

    // A sandbox can only open what exists, and a program's cache is made on its first run.
    const caches = settings.write.filter((entry) => entry.startsWith('~/')).map(resolve);
    await Promise.allSettled(caches.map((folder) => mkdir(folder, { recursive: true })));
    const visible = settings.read.filter((entry) => !entry.startsWith('$')).map(resolve);
    const checkouts = [...new Set([root, workspace])].map((folder) => new Git(folder, env));
    const closed = await closedByRules(deny ?? permissions.deny, checkouts, home);
    const credentials = [
      ...closed.hidden,
      ...credentialFiles(home, env),
      ...Object.values(providers).flatMap((provider) => provider.files?.credentials?.(env) ?? []),
    ]
      .map(canonical)
      .filter((file) => !visible.some((opened) => isWithin(opened, file)));
    const own = [paths.controller, paths.sockets, paths.settings, paths.rescue, paths.sandboxTemp].map(
      canonical,
    );
    const settingsFiles = SETTINGS_NAMES.filter((name) => name !== '.git').map((name) =>
      path.join(root, name),
    );
    // An agent must not make these folders, whose hooks another provider would run outside. Closing a path that is
    // missing makes Codex's sandbox fail at random, so they are made first. Git ignores an empty folder.
    const settingsFolders = settingsFiles.filter((file) => path.extname(file) === '');
    if (isAgent && !isReadOnly) await Promise.allSettled(settingsFolders.map((folder) => mkdir(folder)));
    const domains = [...packages.registries, ...settings.domains].flatMap((domain) => {
      const port = localPortOf(domain);
      return port === null ? [domain] : [`127.0.0.1:${port}`];
    });
    const policy: SandboxPolicy = {
      write: [
        ...(isReadOnly
          ? []
          : [root, ...(git?.write ?? []), ...packages.caches, ...settings.write.map(resolve)]),
        temp,
        ...(isAgent ? [channel] : []),
      ].filter(existsSync),
      readOnly: [
        ...(git?.readOnly ?? []),
        ...settingsFiles.filter(existsSync),
        ...(isAgent ? closed.readOnly : []),
      ],
      hidden: [...new Set([...own, ...credentials])].filter(existsSync),
      hiddenGlobs: closed.hiddenGlobs,
      settingsNames: SETTINGS_NAMES,
      visible: visible.filter((file) => !own.some((folder) => isWithin(folder, file))),
      secretVariables: secretVariables(env).filter((name) => !settings.read.includes(`$${name}`)),
      domains,
      sockets: settings.sockets.map(resolve),
      temp,
      prelude: path.join(files, 'prelude.sh'),
      commonDir: git?.commonDir ?? null,
    };
    if (git && root !== workspace) await overlookTracked(new Git(root, env), policy.hidden);
    // npm's look for a newer npm would be refused, and Codex then ends the whole command.
    const variables: Environment = { TMPDIR: policy.temp, npm_config_update_notifier: 'false' };
    if (isAgent) variables.GENIE_CHANNEL = channel;
    const npmrc = canonical(userNpmrc(home, env));
    if (policy.hidden.includes(npmrc)) {
      variables.NPM_CONFIG_USERCONFIG = variables.npm_config_userconfig = path.join(files, 'npmrc');
      replaceFileQuickly(variables.npm_config_userconfig, withoutLogins(readFileSync(npmrc, 'utf8')));
    }
    const signing = await signingConfig(
      new Git(git?.root ?? path.sep, env),
      paths,
      isAgent && git ? { commonDir: git.commonDir, files } : null,
    );
    const prelude = preludeScript({
      file: policy.prelude,
      variables,
      programs: [...(isAgent ? [paths.sandboxBin] : []), new GitScripts(paths.sandboxes).inner()],
      withheld: policy.secretVariables,
      checkout: git,
      // Tidying up needs all branches, which are read-only.
      gitConfig: { 'gc.auto': '0', 'maintenance.auto': 'false', 'core.fsmonitor': 'false', ...signing },
      localPorts: domains.flatMap((domain) => localPortOf(domain) ?? []),
    });
    replaceFileQuickly(policy.prelude, prelude);
    replaceFileQuickly(path.join(files, '.zshenv'), zshStartup(policy.prelude));
    replaceFileQuickly(policyFile, JSON.stringify(policy));
    return { policy, policyFile };
  }

  /** Throws `sandbox_unavailable`, with `otherwise` after the remedy, unless a real command runs in a sandbox. */
  async check(env: Environment, otherwise = ''): Promise<void> {
    const owner = randomUUID();
    const { files, temp, policyFile } = placesOf(this.paths, owner);
    makePrivateFolder(this.paths.sandboxTemp);
    mkdirSync(temp);
    const policy = trialPolicy(canonical(temp), path.join(files, 'prelude.sh'));
    try {
      replaceFileQuickly(policy.prelude, '');
      replaceFileQuickly(policyFile, JSON.stringify(policy));
      await probeSandbox({ policy, policyFile }, env, otherwise);
      this.lastTrial = { programs: sandboxPrograms(env), at: performance.now() };
    } finally {
      this.remove(owner);
    }
  }

  /** As `check`, but a trial that the same programs have just passed stands. */
  async checkUnlessKnown(env: Environment): Promise<void> {
    const { lastTrial } = this;
    const isKnown =
      lastTrial?.programs === sandboxPrograms(env) && performance.now() - lastTrial.at < TRIAL_STANDS_MS;
    if (!isKnown) await this.check(env);
  }

  /** A refusal in words, with the setting that opens it. */
  explain(refusal: Refusal, workspace: string, env: Environment, policy: SandboxPolicy): SandboxRefusal {
    return explained(refusal, {
      paths: this.paths,
      workspace,
      home: canonical(env.HOME ?? homedir()),
      env,
      policy,
    });
  }

  /** Adds to the user's own settings for this repository, which need no trust and are on no branch. */
  open(workspace: string, env: Environment, openings: SandboxOpening[]): void {
    for (const { setting, value } of openings) {
      // A sandbox can only open what exists.
      if (setting === 'write')
        mkdirSync(
          value.replace(/^~/, () => env.HOME ?? homedir()),
          { recursive: true },
        );
      addSandboxEntry(this.paths, workspace, { setting, value });
    }
  }

  remove(owner: string): void {
    removeSandbox(this.paths, owner);
  }

  private async packagesOf(workspace: string, home: string, env: Environment): Promise<Packages> {
    const files = await new Git(workspace, env).list(['ls-files', '-z']).catch(() => []);
    const isTrusted = this.settings.trust(workspace).state === 'trusted';
    const packages = await packagesOf({
      workspace,
      files: [...files, ...namesIn(workspace)],
      isTrusted,
      home,
      env,
    });
    // A sandbox can only open what exists.
    await Promise.allSettled(packages.caches.map((folder) => mkdir(folder, { recursive: true })));
    return packages;
  }
}
