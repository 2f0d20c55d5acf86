import { GenieError } from '../../../protocol/errors';
import type { ParsedParams } from '../../../protocol/methods';
import type { SpawnResult } from '../../../protocol/methods/agents';
import type { Rights } from '../../agents/approvals/rights';
import { Git } from '../../system/git/run';
import { tipsUnder } from '../../system/git/base';
import type { Call, Handlers } from '../../system/rpc/handlers';
import { checkName, freeName, nameKey } from '../../support/names';
import type { TeamCreator } from './creator';
import { checkCreated, restoreWorktree, type MembersDeps } from './members';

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

  async function spawnApart({ cwd, ...params }: Params, call: Call): Promise<SpawnResult> {
    if (params.team !== undefined) {
      throw new GenieError(
        'usage',
        '--worktree makes a team of its own, and --team joins one. Give one of them.',
      );
    }
    checkName('agent', params.name);
    const { caller } = call;
    const { requestId, env } = params;
    const workspace = await directory.workspaceOf(caller, cwd);
    const parent = directory.agentOf(caller);
    // Git's hooks and the set-up run before the child's own rights are looked at.
    if (parent?.options.sandbox) {
      const action = `Make a worktree of ${workspace} for "${params.name}", and set it up outside the sandbox`;
      await rights.consent({ agent: parent, requestId, signal: call.signal }, action);
    }
    const earlier = teams.all().find((team) => team.requestId === requestId);
    const git = new Git(workspace, await spawner.environmentFor(caller, env));
    const name = earlier?.name ?? (await claimName(params.name, git));
    let spawned: SpawnResult | undefined;
    const join = async (): Promise<SpawnResult> =>
      (spawned = await spawner.spawn({ ...params, team: name }, call));
    try {
      const { warnings } = await creator.create(
        { requestId, name, repo: cwd, spawn: false, sandbox: parent?.options.sandbox ?? params.sandbox, env },
        workspace,
        call,
        join,
      );
      return { ...(spawned ?? (await join())), warnings };
    } finally {
      claimed.delete(name);
    }
  }

  return async (params, call) => {
    if (params.worktree) return spawnApart(params, call);
    if (params.team !== undefined) {
      const team = teams.get(params.team);
      checkCreated(team);
      await restoreWorktree(deps, team);
    }
    return spawner.spawn(params, call);
  };
}
