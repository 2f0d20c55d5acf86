import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { SpawnResult } from '../../../protocol/methods/agents';
import { canonical } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Asking } from '../../agents/approvals/decisions';
import type { Rights } from '../../agents/approvals/rights';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { Git } from '../../system/git/run';
import { tipsUnder } from '../../system/git/base';
import type { Call, Handlers } from '../../system/rpc/handlers';
import { checkName, freeName, sameName } from '../../support/names';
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
  const { teams, directory, spawner, creator } = deps;
  /** Names that a spawn under way has chosen. */
  const claimed = new Set<string>();

  async function claimName(wanted: string, git: Git): Promise<string> {
    const isTaken = await isTeamNameTaken(teams, git);
    const name = freeName(wanted, (each) => isTaken(each, claimed));
    claimed.add(name);
    return name;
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
    if (parent)
      await checkParentMaySetUp(deps, { agent: parent, requestId, signal }, params.name, workspace, start);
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
        apart: apartOf(team, start.local?.branch === null),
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

/** Git's hooks and the set-up run before the child's own rights are looked at, and on what its parent has committed. */
export async function checkParentMaySetUp(
  { teams, rights }: { teams: Teams; rights: Rights },
  asking: Asking,
  name: string,
  workspace: string,
  { local, team }: Pick<StartingPoint, 'local' | 'team'>,
): Promise<void> {
  const { settings } = teams.deps;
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

/** Tells whether a team has a name, or is about to. A disbanded team's name stays taken while its branch exists. */
export async function isTeamNameTaken(
  teams: Teams,
  git: Git,
): Promise<(name: string, claimed: Iterable<string>) => boolean> {
  const branches = [...(await tipsUnder(git, ['refs/heads/team/'])).keys()].map(
    (ref) => ref.split('/')[3] ?? '',
  );
  return (name, claimed) =>
    teams.find(name) !== undefined || [...branches, ...claimed].some((other) => sameName(other, name));
}

export function apartOf(
  { worktree, branch, base, baseCommit }: Team,
  isDetached: boolean,
): SpawnResult['apart'] {
  return { worktree, branch, base, baseCommit, isDetached };
}
