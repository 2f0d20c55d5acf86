import { randomUUID } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SandboxOpening } from '../../../protocol/sandbox';
import type { SettingsReader } from '../../config/settings/reader';
import { addSandboxEntry } from '../../config/settings/user-file';
import type { Diagnosis } from '../../domain/sandbox';
import { replaceFileQuickly } from '../../support/files';
import { makePrivateFolder, namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';
import { Git } from '../../system/git/run';
import { makeChannel } from '../../system/rpc/channel-listener';
import type { Sandbox } from '../../system/sandbox/command';
import { gitAccess } from '../../system/sandbox/git-access';
import { packagesOf, type Packages } from '../../system/sandbox/package-managers';
import { probeSandbox, sandboxPrograms, trialPolicy } from '../../system/sandbox/probe';
import type { FailedCommand } from '../../system/sandbox/refusals';
import { diagnose, type SandboxedRun } from './diagnosis';
import { overlookTracked } from './file-rules';
import { placesOf, policyOf, removeSandbox } from './places';
import { refusePlanted } from './planted';
import { makePolicy } from './policy';
import { writePrelude } from './prelude';
import type { SandboxRequest } from './request';

const TRIAL_STANDS_MS = 600_000;

/** Makes each sandbox's policy, and the files that go with it, from the settings as they are now. */
export class Sandboxes {
  private lastTrial?: { programs: string; at: number };

  constructor(
    private readonly paths: GeniePaths,
    private readonly settings: SettingsReader,
  ) {}

  /** May be called again for the same owner, which keeps its temporary folder. */
  async prepare(request: SandboxRequest): Promise<Sandbox> {
    const { owner, workspace, cwd, env, movesBranch, isAgent } = request;
    const { paths } = this;
    const { settings } = this.settings.forWorkspace(workspace);
    const home = env.HOME ?? homedir();
    const lastBranch = policyOf(paths, owner)?.checkout?.branch ?? null;
    const [git, packages] = await Promise.all([
      gitAccess(new Git(cwd, env), { movesBranch, isAgent, lastBranch }),
      this.packagesOf(workspace, home, env),
    ]);
    const places = placesOf(paths, owner);
    makePrivateFolder(paths.sandboxTemp);
    mkdirSync(places.temp, { recursive: true });
    makeChannel(places.channel);

    const mainCheckout = this.settings.checkouts.mainOf(workspace);
    const plan = { ...request, paths, places, home, git, mainCheckout };
    await refusePlanted(plan);
    const policy = await makePolicy(plan, settings, packages);
    const isUsers = git && [mainCheckout, ...(request.checkouts ?? [])].includes(git.root);
    if (git && !isUsers) await overlookTracked(new Git(git.root, env), policy.hidden);
    await writePrelude(plan, policy);
    replaceFileQuickly(places.policyFile, JSON.stringify(policy));
    return { policy, policyFile: places.policyFile };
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

  diagnose(run: SandboxedRun, failed: FailedCommand): Promise<Diagnosis> {
    const workspace = this.settings.checkouts.mainOf(run.workspace);
    return diagnose(this.paths, { ...run, workspace }, failed);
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
    const main = this.settings.checkouts.mainOf(workspace);
    const files = await new Git(main, env).list(['ls-files', '-z']).catch(() => []);
    const isTrusted = this.settings.trust(workspace).state === 'trusted';
    const packages = await packagesOf({
      workspace: main,
      files: [...files, ...namesIn(main)],
      isTrusted,
      home,
      env,
    });
    // A sandbox can only open what exists.
    await Promise.allSettled(packages.caches.map((folder) => mkdir(folder, { recursive: true })));
    return packages;
  }
}
