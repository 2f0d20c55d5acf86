// Runs the repository's pre-push hook in a checkout of exactly what is pushed, in which nobody works.
import { GenieError } from '../../../protocol/errors';
import { shellQuote } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import type { Environment } from '../../support/programs';
import { hookFor, mayCheck, placeOfHook } from '../../system/git/pre-push-hook';
import type { Git } from '../../system/git/run';
import { prePushInput, type Update } from '../../system/git/transfer';
import { watched } from '../../system/sandbox/command';
import { PUSH } from '../teams/worktrees';
import type { StepContext } from './context';
import { masked } from './publish-guard';
import { CheckTree } from './steps/check-tree';
import { venvIn } from './steps/checkout';
import { checkSandbox, validate, type Outcome } from './validation';

export type PushContext = Pick<StepContext, 'teams' | 'worktrees' | 'settings' | 'clock' | 'signal'>;

/** Throws if the hook refuses the push. */
export async function runPrePush(context: PushContext, git: Git, team: Team, update: Update): Promise<void> {
  const { teams, worktrees } = context;
  const place = await placeOfHook(git);
  if (!(await mayCheck(git, place, update.commit))) return;

  // It has a branch, because many hooks ask for the current one's name.
  const row = await worktrees.ensure(team, PUSH, { from: update.commit, branch: true });
  const there = git.at(row.path);
  const tree = await CheckTree.open(there);
  async function checkOut(): Promise<void> {
    await tree.moveTo(update.commit);
    await there.run(['checkout', '--quiet', '--no-track', '-B', row.branch ?? '']);
  }
  await checkOut();
  await tree.setUp((force) => worktrees.refresh(team, PUSH, { force }));
  const outcome = await tree.withoutTrace(async () => {
    const hook = hookFor(place, row.path);
    return hook === null ? null : run(context, team, row, hook, update);
  });
  // A commit that the hook made is not pushed, and must not pass for somebody's work.
  if ((await there.run(['rev-parse', 'HEAD'])) !== update.commit) await checkOut();
  if (!outcome?.failure) return;
  const { failure, output, refusals } = outcome;
  const printed = await masked(teams, team, output.slice(output.indexOf('\n') + 1));
  throw new GenieError(
    'git_failed',
    `Nothing was pushed, because the pre-push hook ${failure} on ${update.commit.slice(0, 8)}. It ran in ${row.path}, and printed:\n${printed}`,
    { bySandbox: refusals },
  );
}

async function run(
  { teams, settings, clock, signal }: PushContext,
  team: Team,
  { path: cwd, portBase }: Worktree,
  hook: string,
  update: Update,
): Promise<Outcome> {
  // Outside a sandbox the hook may fetch, so it has the login with which genie pushes.
  const env: Environment =
    (!team.isSandboxed && teams.environments.readForGit(team)) || teams.environmentOf(team);
  const words = [hook, update.remote.via, update.remote.pushUrl.used.replace(/(?<=^https?:\/\/)[^/]*@/, '')];
  const command = `exec ${words.map(shellQuote).join(' ')} <<<${shellQuote(prePushInput(update))}`;
  const box = await teams.sandboxIn(team, cwd);
  const sandbox = box && checkSandbox(teams.deps.sandboxes, watched(box), team.workspace, env, 'a git hook');
  // The upload needs the user's login, which a sandbox hides, so it follows with the push.
  const variables = { ...venvIn(cwd, env), GENIE_PORT_BASE: String(portBase), GIT_LFS_SKIP_PUSH: '1' };
  const timeoutMs = settings.forWorkspace(team.workspace).settings.wishes.validationTimeout * 1000;
  const request = { team, command, cwd, env, variables, sandbox, timeoutMs, signal };
  return validate({ ...request, isBaseline: false, isHook: true }, clock);
}
