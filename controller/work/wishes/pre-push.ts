// Runs the repository's pre-push hook in a checkout of exactly what is pushed, in which nobody works.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { shellQuote } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import type { Worktree } from '../../entities/worktree';
import { isWithin } from '../../support/files';
import { findProgram, type Environment } from '../../support/programs';
import type { Git } from '../../system/git/run';
import { prePushInput, type Update } from '../../system/git/transfer';
import { gitFoldersOf } from '../../system/git/workspace';
import { watched } from '../../system/sandbox/command';
import { PUSH } from '../teams/worktrees';
import type { StepContext } from './context';
import { masked } from './publish-guard';
import { CheckTree } from './steps/check-tree';
import { venvIn } from './steps/checkout';
import { checkSandbox, validate, type Outcome } from './validation';

export type PushContext = Pick<StepContext, 'teams' | 'worktrees' | 'settings' | 'clock' | 'signal'>;

/** The lines of the hook that Git LFS installs. It reads no files, and the push does its upload anyway. */
const LFS_LINE = /^(#.*|command -v git-lfs .*exit 2; \}|git lfs pre-push "\$@"|)$/;
const HUSKY_FOLDER = '.husky/_';

/** Where a hook is: by its path within each checkout, if it has one, and as the main checkout has it. */
interface HookPlace {
  inCheckout: string | null;
  inMain: string;
}

/** Throws if the hook refuses the push. */
export async function runPrePush(context: PushContext, git: Git, team: Team, update: Update): Promise<void> {
  const { teams, worktrees } = context;
  const place = await placeOfHook(git);
  if (!(await mayCheck(git, place, update.commit))) return;

  // It has a branch, because many hooks ask for the current one's name.
  const row = await worktrees.ensure(team, PUSH, { from: update.commit, branch: true });
  const there = git.at(row.path);
  const tree = await CheckTree.open(there);
  await tree.moveTo(update.commit);
  await there.run(['checkout', '--quiet', '--no-track', '-B', row.branch ?? '']);
  await tree.setUp((force) => worktrees.refresh(team, PUSH, { force }));

  // The checkout's own copy comes first, since a hook may find the files to check by its own path.
  const own = place.inCheckout === null ? null : findProgram(path.join(row.path, place.inCheckout), '');
  const hook = own ?? findProgram(place.inMain, '');
  if (hook === null) return;
  const { failure, output, refusals } = await tree.withoutTrace(() => run(context, team, row, hook, update));
  // A commit that the hook made is not pushed, and must not pass for somebody's work.
  await there.run(['reset', '--quiet', '--keep', update.commit]);
  if (failure === null) return;
  const printed = await masked(teams, team, output.slice(output.indexOf('\n') + 1));
  throw new GenieError(
    'git_failed',
    `Nothing was pushed, because the pre-push hook ${failure} on ${update.commit.slice(0, 8)}. It ran in ${row.path}, and printed:\n${printed}`,
    { bySandbox: refusals },
  );
}

async function placeOfHook(git: Git): Promise<HookPlace> {
  const root = canonical(git.cwd);
  const folder = canonical(path.resolve(root, await git.run(['rev-parse', '--git-path', 'hooks'])));
  const inMain = path.join(folder, 'pre-push');
  const isAmongFiles = isWithin(root, folder) && !isWithin((await gitFoldersOf(git)).commonDir, folder);
  return { inCheckout: isAmongFiles ? path.relative(root, inMain) : null, inMain };
}

/** False where no hook would look at the files, which saves a checkout and its set-up. */
async function mayCheck(git: Git, { inCheckout, inMain }: HookPlace, commit: string): Promise<boolean> {
  const isCommitted = async (file: string): Promise<boolean> =>
    (await git.run(['ls-tree', '--name-only', commit, '--', file])) !== '';
  // Husky has a stub for every hook, which looks for the script beside its folder.
  if (inCheckout?.endsWith(`${HUSKY_FOLDER}/pre-push`)) {
    const script = (stub: string): string => path.join(stub, '../../pre-push');
    return existsSync(script(inMain)) || isCommitted(script(inCheckout));
  }
  if (inCheckout !== null && (await isCommitted(inCheckout))) return true;
  if (findProgram(inMain, '') === null) return false;
  return !readFileSync(inMain, 'utf8')
    .split('\n')
    .every((line) => LFS_LINE.test(line));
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
