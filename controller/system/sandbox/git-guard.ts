// Genie's git runs outside the sandbox, where it can sign and push. This keeps it from starting anything there that an
// agent could have written, and from moving a branch that an agent has pointed it at.
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { oneLine, shellQuote } from '../../../protocol/text';
import type { Diagnosis } from '../../domain/sandbox';
import { isWithin } from '../../support/files';
import { namesIn } from '../../support/folders';
import { configOf, type GitConfig } from '../git/config';
import { hooksFolderOf } from '../git/hook-files';
import { linkedGitFolder, notLinked, removeLinks } from '../git/linked';
import { driversIn, withConfig, wrappedDriver } from '../git/programs';
import { CONFINED, NO_HOOKS, RUN_HOOK, type Git, type GitCall, type GitGuard } from '../git/run';
import { gitFoldersOf } from '../git/workspace';
import { amended } from './amend';
import { sandboxed, watched, type Sandbox } from './command';
import { withInnerGit } from './git-copy/script';
import { GitScripts } from './git-scripts';
import type { FailedCommand } from './refusals';

/** The commands that start no program. */
const PLAIN = new Set(['rev-parse', 'config', 'for-each-ref', 'rev-list', 'merge-base', 'ls-tree', 'reflog']);
/** The commands that run no hook. */
const READERS = new Set(['status', 'ls-files', 'diff', 'diff-index', 'diff-tree', 'log', 'grep', 'cat-file']);
/** Git LFS puts these into any folder of hooks that lacks them. */
const LFS_HOOKS = ['pre-push', 'post-checkout', 'post-commit', 'post-merge'];
/** These drivers need the user's credentials or keys, and run nothing from the worktree. */
const TRUSTED_DRIVER = /^"?(\/[\w./ -]+\/)?git[- ](lfs|crypt)"?( [\w%-]+)*$/;
const SIGNER = /^gpg\.(.+\.)?program$/;

const ALWAYS: [string, string][] = [
  ['core.fsmonitor', ''],
  // Tidying up writes every branch.
  ['gc.auto', '0'],
  ['maintenance.auto', 'false'],
];

/** Where git keeps its helpers, by the path of git. */
const execPaths = new Map<string, string>();

interface Checkout {
  path: string;
  branch: string | null;
}

/** A checkout, with its own git folder if it is a worktree of the team. */
type Place = Checkout & { gitDir: string | null };

export interface GuardedTeam {
  /** Unguarded git in the main checkout. */
  main: Git;
  /** The team's own worktree. */
  own: Checkout;
  others: () => Checkout[];
  /** A folder that sandboxes can read but not write. */
  scripts: string;
  sandboxIn: (checkout: string, options: { movesBranch: boolean }) => Promise<Sandbox>;
  /** One that may also write the git folders of the worktree's submodules. */
  moduleSandboxIn: (worktree: string) => Promise<Sandbox>;
  diagnose: (sandbox: Sandbox, failed: FailedCommand) => Promise<Diagnosis>;
}

export class TeamGuard implements GitGuard {
  private readonly scripts: GitScripts;
  private readonly sandboxes = new Map<string, Sandbox>();
  private readonly moduleSandboxes = new Map<string, Sandbox>();
  private common?: string;

  constructor(private readonly team: GuardedTeam) {
    this.scripts = new GitScripts(team.scripts);
  }

  async admit(call: GitCall): Promise<GitCall> {
    const [program, ...given] = call.words;
    const skipsHooks = given[1] === NO_HOOKS;
    const args = skipsHooks ? given.slice(2) : given;
    const command = args.find((arg, at) => !arg.startsWith('-') && args[at - 1] !== '-c') ?? '';
    const place = await this.placeOf(call);
    if (call.env[CONFINED]) return this.confined(place, command, call);
    if (isInNested(place, call.cwd)) return command === 'rev-parse' ? call : this.inside(place, call);
    if (PLAIN.has(command)) return { ...call, env: withConfig(call.env, ALWAYS) };

    if (place.gitDir !== null && !READERS.has(command)) removeLinks(place.gitDir);
    const movesBranch = command === 'commit' && (await this.isOnOwnBranch(place));
    const there = this.team.main.at(place.path);
    const config = await configOf(there);
    const runsHooks = !skipsHooks && !READERS.has(command);
    const hooks = runsHooks ? await hooksFolderOf(command === RUN_HOOK ? this.team.main : there) : '';
    const names = runsHooks ? hooksIn(hooks, place, command) : [];
    const drivers = driversIn(config).filter(([, driver]) => !TRUSTED_DRIVER.test(driver));
    const hasLfs = config.has('filter.lfs.clean') || config.has('filter.lfs.process');
    const wrappers = this.scripts.hooks([...names, 'reference-transaction', ...(hasLfs ? LFS_HOOKS : [])]);
    const env = withConfig(call.env, [
      ...ALWAYS,
      ['core.hooksPath', wrappers],
      ...drivers.map(([key, driver]): [string, string] => [
        key,
        wrappedDriver(key, driver, this.scripts.enter()),
      ]),
      ...this.signersIn(config),
    ]);
    Object.assign(env, await this.searchPaths(program, place, call.env), {
      GENIE_GIT_HOOKS: names.length > 0 ? hooks : '/dev/null',
      GENIE_GIT_BRANCH: place.branch ?? '',
      GENIE_GIT_DIR: place.gitDir ?? '',
      GENIE_GIT_PARAMETERS: call.env.GIT_CONFIG_PARAMETERS ?? '',
    });
    const words: GitCall['words'] =
      command === RUN_HOOK
        ? [path.join(this.scripts.hooks(args.slice(1, 2)), args[1] ?? ''), ...args.slice(2)]
        : [program, ...args];
    if (names.length + drivers.length === 0) return { words, cwd: call.cwd, env };

    const sandbox = watched(await this.sandboxIn(place, movesBranch));
    const entry = sandboxed(sandbox, place.path, withInnerGit(sandbox, call.env.PATH));
    env.GENIE_GIT_SANDBOX = entry.map(shellQuote).join(' ');
    return { words, cwd: call.cwd, env, diagnose: (printed) => this.diagnose(sandbox, printed) };
  }

  /** Without a report, nothing failed in the sandbox: git itself did, as when it can't reach the remote. */
  private async diagnose(sandbox: Sandbox, printed: string): Promise<Diagnosis | null> {
    if (!existsSync(sandbox.report ?? '')) return null;
    return this.team.diagnose(sandbox, { command: '', status: null, printed });
  }

  private mainPlace(): Place {
    return { path: this.team.main.cwd, branch: this.team.own.branch, gitDir: null };
  }

  private async commonDir(): Promise<string> {
    return (this.common ??= (await gitFoldersOf(this.team.main)).commonDir);
  }

  /** The worktree that a command works on, else the main checkout. */
  private async placeOf({ cwd, env }: GitCall): Promise<Place> {
    const checkouts = [this.team.own, ...this.team.others()];
    const around = checkouts.find((checkout) => isWithin(checkout.path, cwd));
    if (!around && env.GIT_DIR === undefined) return this.mainPlace();
    const commonDir = await this.commonDir();
    for (const { path: folder, branch } of around ? [around] : checkouts) {
      const gitDir = linkedGitFolder(folder, commonDir);
      if (gitDir !== null && (around ?? gitDir === canonical(env.GIT_DIR ?? '')))
        return { path: folder, branch, gitDir };
    }
    throw notLinked(around?.path ?? cwd, this.team.main.cwd);
  }

  /** A nested repository's settings and hooks are all an agent's, so there git itself runs in the sandbox. */
  private async inside(place: Place, { words, cwd, env }: GitCall): Promise<GitCall> {
    const sandbox = await this.sandboxIn(place, false);
    return { words: sandboxed(sandbox, cwd, words), cwd: '/', env };
  }

  /** The same for a command that makes or moves the worktree's clones of its submodules. */
  private async confined(place: Place, command: string, { words, cwd, env }: GitCall): Promise<GitCall> {
    const sandbox = this.moduleSandboxes.get(place.path) ?? (await this.team.moduleSandboxIn(place.path));
    this.moduleSandboxes.set(place.path, sandbox);
    // In a sandbox, only its own git finds the repository's LFS files.
    const inner = command === 'lfs' ? [...withInnerGit(sandbox, env.PATH), 'git', ...words.slice(1)] : words;
    return { words: sandboxed(sandbox, cwd, inner), cwd: '/', env };
  }

  /** False on a detached HEAD. Throws on another branch. */
  private async isOnOwnBranch({ path: folder, branch }: Place): Promise<boolean> {
    const ref = await this.team.main.at(folder).ask(['symbolic-ref', '--quiet', 'HEAD']);
    if (ref === null || ref === `refs/heads/${branch ?? ''}`) return ref !== null;
    const back =
      branch === null
        ? 'git checkout --detach'
        : `git symbolic-ref HEAD ${shellQuote(`refs/heads/${branch}`)}`;
    throw new GenieError(
      'invalid_state',
      `${folder} is on ${oneLine(ref, 100)}, and genie commits only to the worktree's own branch. Go back, keeping the files as they are, with: ${back}`,
    );
  }

  private async sandboxIn(place: Place, movesBranch: boolean): Promise<Sandbox> {
    if (movesBranch) return this.team.sandboxIn(place.path, { movesBranch });
    const known = this.sandboxes.get(place.path);
    if (known && existsSync(known.policyFile)) return known;
    let sandbox = await this.team.sandboxIn(place.path, { movesBranch });
    if (place.gitDir === null) {
      const [root, commonDir] = [canonical(place.path), await this.commonDir()];
      const write = sandbox.policy.write.filter((folder) => folder !== root && !isWithin(commonDir, folder));
      sandbox = amended(sandbox, { write });
    }
    this.sandboxes.set(place.path, sandbox);
    return sandbox;
  }

  /** A signing program that is named by a relative path is taken from the main checkout. */
  private signersIn(config: GitConfig): [string, string][] {
    return [...config]
      .filter(([key, program]) => SIGNER.test(key) && /^[^/~].*\//.test(program))
      .map(([key, program]) => [key, path.resolve(this.team.main.cwd, program)]);
  }

  /** In a worktree, git finds no program through a relative folder on PATH, and starts no git in a nested repository. */
  private async searchPaths(
    program: string,
    place: Place,
    env: NodeJS.ProcessEnv,
  ): Promise<NodeJS.ProcessEnv> {
    if (place.gitDir === null) return {};
    const helpers = execPaths.get(program) ?? (await this.team.main.run(['--exec-path']));
    execPaths.set(program, helpers);
    const folders = (env.PATH ?? '').split(path.delimiter).filter((folder) => path.isAbsolute(folder));
    return {
      PATH: [helpers, ...folders].join(path.delimiter),
      GIT_EXEC_PATH: this.scripts.execPath(),
      GENIE_GIT_PROGRAM: program,
    };
  }
}

function isInNested(place: Place, cwd: string): boolean {
  return place.gitDir !== null && cwd !== place.path && isWithin(place.path, cwd);
}

function hooksIn(folder: string, place: Place, command: string): string[] {
  const names = namesIn(folder).filter(
    (name) => /^[a-z]+(-[a-z]+)+$/.test(name) && isProgram(path.join(folder, name)),
  );
  // Where the hooks are files of the worktree, the command may bring the one that follows it.
  const mayBring =
    ['merge', 'checkout'].includes(command) && place.gitDir !== null && isWithin(place.path, folder);
  return mayBring ? [...names, `post-${command}`] : names;
}

function isProgram(file: string): boolean {
  return existsSync(file) && (statSync(file).mode & 0o111) !== 0;
}
