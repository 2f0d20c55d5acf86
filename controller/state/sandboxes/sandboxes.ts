import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { canonical, type GeniePaths } from '../../../protocol/paths';
import type { SettingsReader } from '../../config/settings/reader';
import { localPortOf, type SandboxPolicy } from '../../domain/sandbox';
import { providers, SETTINGS_NAMES } from '../../providers/providers';
import { derivedId } from '../../support/derived-id';
import { isWithin, readJson, replaceFileQuickly } from '../../support/files';
import { makePrivateFolder } from '../../support/folders';
import type { Environment } from '../../support/programs';
import { Git } from '../../system/git/run';
import type { Sandbox } from '../../system/sandbox/command';
import { credentialFiles, secretVariables } from '../../system/sandbox/credentials';
import { gitAccess } from '../../system/sandbox/git-access';
import { preludeScript } from '../../system/sandbox/prelude';

export interface SandboxRequest {
  /** Whose it is: an agent's id, or another text that stays the same for one user of a sandbox. */
  owner: string;
  workspace: string;
  cwd: string;
  env: Environment;
  /** Whether commits may move the branch that is checked out. */
  movesBranch: boolean;
}

/** Makes each sandbox's policy, and the files that go with it, from the settings as they are now. */
export class Sandboxes {
  constructor(
    private readonly paths: GeniePaths,
    private readonly settings: SettingsReader,
  ) {}

  /** May be called again for the same owner, which keeps its temporary folder. */
  async prepare({ owner, workspace, cwd, env, movesBranch }: SandboxRequest): Promise<Sandbox> {
    const { paths } = this;
    const settings = this.settings.forWorkspace(workspace).settings.sandbox;
    const home = env.HOME ?? homedir();
    const resolve = (file: string): string =>
      canonical(path.resolve(workspace, file.replace(/^~(?=\/|$)/, home)));
    const git = await gitAccess(new Git(cwd, env), { movesBranch });
    const root = git?.root ?? canonical(cwd);
    const { files, temp, policyFile } = this.placesOf(owner);
    makePrivateFolder(paths.sandboxTemp);
    mkdirSync(temp, { recursive: true });

    const visible = settings.read.filter((entry) => !entry.startsWith('$')).map(resolve);
    const credentials = [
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
    const domains = settings.domains.flatMap((domain) => {
      const port = localPortOf(domain);
      return port === null ? [domain] : [`127.0.0.1:${port}`];
    });
    const policy: SandboxPolicy = {
      write: [root, canonical(temp), ...(git?.write ?? []), ...settings.write.map(resolve)],
      readOnly: [...(git?.readOnly ?? []), ...settingsFiles.filter(existsSync)],
      hidden: [...new Set([...own, ...credentials])].filter(existsSync),
      hiddenGlobs: [],
      visible: visible.filter((file) => !own.some((folder) => isWithin(folder, file))),
      secretVariables: secretVariables(env).filter((name) => !settings.read.includes(`$${name}`)),
      domains,
      sockets: settings.sockets.map(resolve),
      temp: canonical(temp),
      prelude: path.join(files, 'prelude.sh'),
      commonDir: git?.commonDir ?? null,
    };
    const prelude = preludeScript({
      variables: { TMPDIR: policy.temp },
      // Tidying up needs all branches, which are read-only.
      gitConfig: { 'gc.auto': '0', 'maintenance.auto': 'false', 'core.fsmonitor': 'false' },
      localPorts: domains.flatMap((domain) => localPortOf(domain) ?? []),
    });
    replaceFileQuickly(policy.prelude, prelude);
    replaceFileQuickly(policyFile, JSON.stringify(policy));
    return { policy, policyFile };
  }

  /** The policy that was last prepared for this owner. */
  policyOf(owner: string): SandboxPolicy | undefined {
    return readJson(this.placesOf(owner).policyFile) as SandboxPolicy | undefined;
  }

  remove(owner: string): void {
    const { files, temp } = this.placesOf(owner);
    for (const folder of [files, temp]) rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }

  private placesOf(owner: string): { files: string; temp: string; policyFile: string } {
    // Short, because programs put sockets into their temporary folder.
    const name = derivedId(owner).slice(0, 8);
    const files = path.join(this.paths.sandboxes, name);
    return {
      files,
      temp: path.join(this.paths.sandboxTemp, name),
      policyFile: path.join(files, 'policy.json'),
    };
  }
}
