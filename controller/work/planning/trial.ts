// Finds out which of a wish's checks pass before any work. A model that may have been misled wrote them, and no person
// has seen them. So they run only in a sandbox, without a network, on a clone that is thrown away.
import { rm } from 'node:fs/promises';
import path from 'node:path';
import { messageOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine, plural } from '../../../protocol/text';
import { installsAt, valueOf } from '../../config/installs/detect';
import type { SettingsReader } from '../../config/settings/reader';
import type { Trial } from '../../domain/planning';
import type { Sandboxes } from '../../state/sandboxes/sandboxes';
import type { AwakeClock } from '../../support/clock';
import { isWithin } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';
import { commitOf, someOf } from '../../system/git/changes';
import { Git, NO_HOOKS } from '../../system/git/run';
import { amended } from '../../system/sandbox/amend';
import type { Sandbox } from '../../system/sandbox/command';
import { venvIn } from '../wishes/steps/checkout';
import { checkSandbox, endValidations, validate, type Outcome } from '../wishes/validation';
import { cloneForTrial } from './trial-clone';

/** The person waits for the plan, and a run measures every check again. */
const CHECK_MS = 120_000;
const ALL_CHECKS_MS = 300_000;
const SETUP_MS = 300_000;

export interface TrialDependencies {
  paths: GeniePaths;
  settings: SettingsReader;
  sandboxes: Sandboxes;
  clock: AwakeClock;
}

export interface TrialRequest {
  /** The planner's. */
  id: string;
  workspace: string;
  checkout: string;
  env: Environment;
  commands: string[];
  signal: AbortSignal;
}

/** Rejects only when it is aborted. */
export async function tryChecks(deps: TrialDependencies, request: TrialRequest): Promise<Trial> {
  const notRun = (why: string, error: unknown): Trial => {
    request.signal.throwIfAborted();
    const obstacle = `Genie has not run its checks, because ${why}, so some may pass already. ${oneLine(messageOf(error), 400)}`;
    return { passing: [], obstacle };
  };
  try {
    await deps.sandboxes.checkUnlessKnown(request.env);
  } catch (error) {
    return notRun('no sandbox can start here', error);
  }
  try {
    return await tryInClone(deps, request);
  } catch (error) {
    return notRun('it could not make a checkout for them', error);
  } finally {
    await clearTrial(deps, request.id);
  }
}

/** Ends and removes what a killed controller's trials have left. */
export async function clearTrials(deps: TrialDependencies): Promise<void> {
  for (const id of namesIn(cloneOf(deps.paths, ''))) await clearTrial(deps, id);
}

function cloneOf({ home }: GeniePaths, id: string): string {
  return path.join(home, 'trials', id);
}

async function clearTrial({ paths, sandboxes }: TrialDependencies, id: string): Promise<void> {
  await endValidations({ id });
  sandboxes.remove(cloneOf(paths, id));
  // A check may have left a read-only folder, which must not hold up the plan.
  await rm(cloneOf(paths, id), { recursive: true, force: true, maxRetries: 3 }).catch(() => undefined);
}

async function tryInClone(deps: TrialDependencies, request: TrialRequest): Promise<Trial> {
  const { paths, settings, sandboxes, clock } = deps;
  const { id, workspace, checkout, env, commands, signal } = request;
  const cwd = cloneOf(paths, id);
  const git = new Git(checkout, env, { GIT_CONFIG_PARAMETERS: `'${NO_HOOKS}'`, GIT_LFS_SKIP_SMUDGE: '1' });
  const commit = await commitOf(git, 'HEAD');
  if (commit === null) throw new Error('The repository has no commit yet.');
  const lacking = await cloneForTrial(git, commit, cwd);

  const run = (box: Sandbox, command: string, timeoutMs: number): Promise<Outcome> => {
    const sandbox = checkSandbox(sandboxes, box, workspace, env);
    const variables = venvIn(cwd, env);
    return validate(
      { team: { id }, command, isBaseline: true, cwd, env, variables, sandbox, timeoutMs, signal },
      clock,
    );
  };
  const setup = await trustedSetup(settings, workspace, git, commit);
  const usual = await sandboxes.prepare({
    owner: cwd,
    workspace,
    checkouts: [checkout],
    cwd,
    env,
    movesBranch: false,
  });
  const setupFailure = setup ? (await run(usual, setup, SETUP_MS)).failure : null;

  const { write, temp, channel } = usual.policy;
  const own = write.filter((folder) => [cwd, temp, channel].some((place) => isWithin(place, folder)));
  const strict = amended(usual, { write: own, visible: [], domains: [], sockets: [] });
  const outcomes: Outcome[] = [];
  const deadline = clock.now() + ALL_CHECKS_MS;
  const limitMs = settings.forWorkspace(workspace).settings.wishes.validationTimeout * 1000 || Infinity;
  for (const command of commands)
    if (clock.now() < deadline) outcomes.push(await run(strict, command, Math.min(CHECK_MS, limitMs)));

  const open =
    commands.length - outcomes.filter(({ hasTimedOut, refusals }) => !hasTimedOut && !refusals).length;
  const obstacles = [
    lacking.length > 0 &&
      `Your checkout lacks the submodule ${someOf(lacking)}, so more of its checks may pass already.`,
    setupFailure &&
      `The set-up ${setupFailure} where genie tried its checks, so more of them may pass already.`,
    open > 0 &&
      `Genie could not try ${plural(open, 'check')} in the time and the sandbox that it allows for that.`,
  ];
  return {
    passing: outcomes.filter(({ failure }) => failure === null).map(({ command }) => command),
    obstacle: obstacles.filter(Boolean).join(' ') || null,
  };
}

/** The set-up that a team would get. Empty if there is none. */
async function trustedSetup(
  settings: SettingsReader,
  workspace: string,
  git: Git,
  commit: string,
): Promise<string> {
  const { setup } = settings.forWorkspace(workspace).settings.teams;
  if (!settings.detectsSetup(workspace)) return typeof setup === 'string' ? setup : '';
  if (settings.trust(workspace).state !== 'trusted') return '';
  const granted = (await installsAt(git, commit)).filter((install) =>
    settings.isGranted(workspace, valueOf(install)),
  );
  return granted.map(({ command }) => command).join(' && ');
}
