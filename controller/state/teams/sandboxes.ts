import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import type { Diagnosis } from '../../domain/sandbox';
import type { Team } from '../../entities/team';
import type { Environment } from '../../support/programs';
import { hookVariables } from '../../system/git/hook-redirect';
import { Git } from '../../system/git/run';
import { gitFoldersOf } from '../../system/git/workspace';
import { amended } from '../../system/sandbox/amend';
import { watched, type Sandbox } from '../../system/sandbox/command';
import { TeamGuard } from '../../system/sandbox/git-guard';
import type { FailedCommand } from '../../system/sandbox/refusals';
import { placesOf, policyOf } from '../sandboxes/places';
import type { Sandboxes } from '../sandboxes/sandboxes';
import type { WorktreeRows } from './worktree-rows';

/** A worktree has one set-up at a time, so its report needs no name of its own. */
const SETUP_RUN = 'setup';

export interface TeamSandboxesDeps {
  paths: GeniePaths;
  worktreeRows: WorktreeRows;
  sandboxes: Sandboxes;
  denyRulesOf: (team: Team) => string[];
}

/** The sandboxes in which genie itself runs a team's code: its checks, its set-up and its git hooks. */
export class TeamSandboxes {
  constructor(private readonly deps: TeamSandboxesDeps) {}

  guardOf(team: Team, mainCheckout: string, env: Environment): TeamGuard {
    const { paths, sandboxes, worktreeRows } = this.deps;
    const { workspace } = team;
    return new TeamGuard({
      main: new Git(mainCheckout, env, hookVariables(workspace)),
      own: { path: team.worktree, branch: team.branch },
      others: () => worktreeRows.of(team),
      scripts: paths.sandboxes,
      sandboxIn: (cwd, { movesBranch }) => {
        const owner = cwd === mainCheckout ? team.id : movesBranch ? committerIn(cwd) : cwd;
        return sandboxes.prepare({ owner, workspace, cwd, env, movesBranch });
      },
      moduleSandboxIn: (cwd) => this.withModules(team, new Git(cwd, env), env),
      diagnose: (sandbox, failed) =>
        sandboxes.diagnose({ subject: 'a git hook', sandbox, workspace, env }, failed),
    });
  }

  forCommands(team: Team, cwd: string, env: Environment): Promise<Sandbox> {
    const { workspace } = team;
    const deny = this.deps.denyRulesOf(team);
    const checkouts = team.origin === null ? [] : [team.origin];
    return this.deps.sandboxes.prepare({
      owner: cwd,
      workspace,
      checkouts,
      cwd,
      env,
      movesBranch: false,
      deny,
    });
  }

  /** The set-up may also update the worktree's own clones of its submodules. */
  async forSetup(team: Team, git: Git, env: Environment): Promise<Sandbox> {
    return watched(await this.withModules(team, git, env), SETUP_RUN);
  }

  private async withModules({ workspace }: Team, git: Git, env: Environment): Promise<Sandbox> {
    const { cwd } = git;
    const modules = path.join((await gitFoldersOf(git)).gitDir, 'modules');
    const owner = setupIn(cwd);
    const sandbox = await this.deps.sandboxes.prepare({ owner, workspace, cwd, env, movesBranch: false });
    const readOnly = sandbox.policy.readOnly.filter((folder) => folder !== modules);
    return amended(sandbox, { readOnly });
  }

  /** Goes by the sandbox's files, since a set-up outlives the controller. */
  async diagnoseSetup(
    { workspace }: Team,
    cwd: string,
    env: Environment,
    failed: FailedCommand,
  ): Promise<Diagnosis> {
    const { paths, sandboxes } = this.deps;
    const policy = policyOf(paths, setupIn(cwd));
    if (!policy) return { notes: [] };
    const sandbox = watched({ policy, policyFile: placesOf(paths, setupIn(cwd)).policyFile }, SETUP_RUN);
    return sandboxes.diagnose({ subject: 'the set-up', sandbox, workspace, env }, failed);
  }

  removeIn(worktree: string): void {
    for (const owner of [worktree, committerIn(worktree), setupIn(worktree)])
      this.deps.sandboxes.remove(owner);
  }

  /** That of the hooks which run in the main checkout. */
  removeInMain(team: Team): void {
    this.deps.sandboxes.remove(team.id);
  }
}

/** The owner of the sandbox for a commit's hooks, which unlike others may move the worktree's branch. */
function committerIn(worktree: string): string {
  return `commit in ${worktree}`;
}

function setupIn(worktree: string): string {
  return `set-up in ${worktree}`;
}
