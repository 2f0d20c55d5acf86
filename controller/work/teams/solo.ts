import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { SpawnResult } from '../../../protocol/methods/agents';
import { canonical } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Asking } from '../../agents/approvals/decisions';
import type { Rights } from '../../agents/approvals/rights';
import { Git } from '../../system/git/run';
import { tipsUnder } from '../../system/git/base';
import type { Call, Handlers } from '../../system/rpc/handlers';
import { checkName, freeName, nameKey } from '../../support/names';
import type { TeamCreator } from './creator';
import { checkCreated, restoreWorktree, type MembersDeps } from './members';
import { hasTrustedInstall } from './setup-command';
import { folderIn, startingPointOf, type StartingPoint } from './starting-point';

type Params = ParsedParams<'agents/spawn'>;

/** Handles `agents/spawn`: `worktree` makes a team of one, and no agent joins a team before it is set up. */
export function spawnHandler(
  deps: Pick<MembersDeps, 'teams' | 'worktrees' | 'directory' | 'spawner'> & {
    creator: TeamCreator;
    rights: Rights;
  },
): Handlers['agents/spawn'] {
  const { teams, directory, spawner, creator, rights } = deps;
  /** Names that a spawn under way has chosen. */
  const claimed = new Set<string>();

  /** Picks a free team name. A disbanded team's name stays taken while its branch exists. */
  async function claimName(wanted: string, git: Git): Promise<string> {
    const branches = [...(await tipsUnder(git, ['refs/heads/team/'])).keys()];
    const taken = [...branches.map((ref) => ref.split('/')[3] ?? ''), ...claimed].map(nameKey);
    const name = freeName(wanted, (each) => teams.find(each) !== undefined || taken.includes(nameKey(each)));
    claimed.add(name);
    return name;
  }

  /** Git's hooks and the set-up run before the child's own rights are looked at, and on what its parent has committed. */
  async function checkParent(
    asking: Asking,
    name: string,
    workspace: string,
    start: StartingPoint,
  ): Promise<void> {
    const { settings } = teams.deps;
    const { local, team } = start;
    const hasSetup =
      typeof settings.forWorkspace(workspace).settings.teams.setup === 'string' ||
      (settings.detectsSetup(workspace) &&
        local !== undefined &&
        (await hasTrustedInstall(teams, workspace, local.commit)));
    const mayBeOwnCode = local !== undefined && local.commit !== team?.baseCommit;
    if (!asking.agent.options.sandbox && !(hasSetup && mayBeOwnCode)) return;
    const from = local ? ` at ${local.commit.slice(0, 7)}` : '';
    await rights.consent(
      asking,
      `Make a worktree of ${workspace}${from} for "${name}", and set it up outside the sandbox`,
    );
  }

  async function spawnApart({ cwd, branch, ...params }: Params, call: Call): Promise<SpawnResult> {
    if (params.team !== undefined) {
      throw new GenieError(
        'usage',
        '--worktree makes a team of its own, and --team joins one. Give one of them.',
      );
    }
    checkName('agent', params.name);
    const { caller, signal } = call;
    const { requestId, env } = params;
    const workspace = await directory.workspaceOf(caller, cwd);
    const parent = directory.agentOf(caller);
    const mayBeRigged = parent?.options.sandbox === true;
    const start = await startingPointOf(teams, {
      workspace,
      cwd: path.resolve(caller.cwd, cwd ?? '.'),
      branch,
      mayBeRigged,
    });
    if (parent) await checkParent({ agent: parent, requestId, signal }, params.name, workspace, start);
    const earlier = teams.all().find((team) => team.requestId === requestId);
    const git = new Git(workspace, await spawner.environmentFor(caller, env));
    const name = earlier?.name ?? (await claimName(params.name, git));
    // Code from a sandboxed team stays in a sandbox.
    const sandbox = parent?.options.sandbox ?? params.sandbox ?? start.team?.isSandboxed;
    let spawned: SpawnResult | undefined;
    const join = async (): Promise<SpawnResult> => {
      const folder = folderIn(teams.get(name).worktree, start.folder);
      return (spawned = await spawner.spawn({ ...params, team: name, cwd: folder }, call));
    };
    try {
      const { warnings } = await creator.create(
        { requestId, name, repo: cwd, base: branch, spawn: false, sandbox, env, local: start.local },
        workspace,
        call,
        join,
      );
      const result = spawned ?? (await join());
      const team = teams.get(name);
      const isMoved = result.agent.cwd !== path.join(canonical(team.worktree), start.folder);
      const moved = `The base has no folder ${oneLine(start.folder, 200)}, so the agent starts in ${result.agent.cwd}.`;
      return {
        ...result,
        apart: {
          worktree: team.worktree,
          branch: team.branch,
          base: team.base,
          baseCommit: team.baseCommit,
          isDetached: start.local?.branch === null,
        },
        warnings: [...warnings, ...(isMoved ? [moved] : [])],
      };
    } finally {
      claimed.delete(name);
    }
  }

  return async (params, call) => {
    if (params.worktree) return spawnApart(params, call);
    if (params.branch !== undefined)
      throw new GenieError('usage', '--branch names the base of a new worktree. Add --worktree.');
    if (params.team !== undefined) {
      const team = teams.get(params.team);
      checkCreated(team);
      await restoreWorktree(deps, team);
    }
    return spawner.spawn(params, call);
  };
}
