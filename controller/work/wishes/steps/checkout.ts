import { createHash } from 'node:crypto';
import path from 'node:path';
import { GenieError } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import type { Worktree } from '../../../entities/worktree';
import { notingCheck } from '../../../system/git/trash/times';
import type { Git } from '../../../system/git/run';
import { watched } from '../../../system/sandbox/command';
import { isFolder } from '../../../support/files';
import type { Environment } from '../../../support/programs';
import { BASELINE } from '../../teams/worktrees';
import { setupCommandOf, type SetupCommand } from '../../teams/setup-command';
import { lackingDependency } from '../checks/dependencies';
import type { StepContext } from '../context';
import type { Run, Suite } from '../../../domain/run';
import { isForPerson } from '../sandbox-refusals';
import { checkSandbox, validate, type Outcome } from '../validation';
import { CheckTree } from './check-tree';

/** A check can't run until a person fixes the set-up. No agent is to blame. */
class MissingDependency extends GenieError {
  constructor(message: string) {
    super('setup_failed', message);
  }
}

/** Whether the set-up command itself failed, which the merged work may have caused. What the sandbox refused it is for a person. */
export function isFailedSetUp(run: Run, error: unknown): error is GenieError {
  return (
    error instanceof GenieError &&
    error.code === 'setup_failed' &&
    !(error instanceof MissingDependency) &&
    !isForPerson(run, error)
  );
}

function hasPassed(outcomes: Outcome[]): boolean {
  return outcomes.every(({ failure }) => failure === null);
}

/** All that checks need, which a team without a wish has too. */
export interface CheckContext extends Pick<
  StepContext,
  'teams' | 'worktrees' | 'settings' | 'clock' | 'signal'
> {
  current: Pick<StepContext['current'], 'team'>;
}

/** A checkout that no agent works in, and the checks that run there. */
export class CheckRunner<Context extends CheckContext = StepContext> {
  private constructor(
    private readonly context: Context,
    private readonly worktree: Worktree,
    private readonly tree: CheckTree,
    readonly git: Git,
  ) {}

  static async open<Context extends CheckContext>(
    context: Context,
    git: Git,
    label: string,
    commit: string,
    { onlyFiles = false } = {},
  ): Promise<CheckRunner<Context>> {
    const worktree = await context.worktrees.ensure(context.current.team, label, {
      from: commit,
      branch: false,
      onlyFiles,
    });
    const there = git.at(worktree.path);
    const checkout = new CheckRunner(context, worktree, await CheckTree.open(there), there);
    await checkout.moveTo(commit);
    return checkout;
  }

  moveTo(commit: string): Promise<void> {
    return this.tree.moveTo(commit);
  }

  /** Runs the set-up again, if the files of HEAD call for it. */
  setUp(): Promise<void> {
    const { worktrees, current } = this.context;
    return this.tree.setUp((force) => worktrees.refresh(current.team, this.worktree.label, { force }));
  }

  async checkAll(this: CheckRunner, suites: Suite[]): Promise<Outcome[]> {
    const outcomes: Outcome[] = [];
    for (const suite of suites) {
      if (!outcomes.at(-1)?.hasTimedOut) outcomes.push(...(await this.check(suite)));
    }
    return outcomes;
  }

  /** Runs a suite on HEAD, unless it has passed on the same files. A flaky test is no fault of the work, so a failure gets one rerun. */
  async check(this: CheckRunner, suite: Suite): Promise<Outcome[]> {
    const { current, report } = this.context;
    const tree = await this.tree.id();
    const digest = createHash('sha256')
      .update(JSON.stringify([tree, suite]))
      .digest('base64url')
      .slice(0, 22);
    if (current.run.passed.includes(digest)) return suite.map(passedEarlier);
    const outcomes = await this.attempt(suite, this.timeoutMs(), { isRerunFree: true });
    if (hasPassed(outcomes)) await report({ type: 'passed', digest });
    return outcomes;
  }

  /** Runs a suite. Throws `MissingDependency` if a check still lacks a dependency after the set-up has run again. */
  async attempt(
    suite: Suite,
    timeoutMs: number,
    { isRerunFree }: { isRerunFree: boolean },
  ): Promise<Outcome[]> {
    const { worktrees, current } = this.context;
    await this.setUp();
    // Watching for refusals slows a check, so it is left for the rerun.
    const first = await this.run(suite, timeoutMs, { isWatched: false });
    // Force the set-up to run, because a manifest can change without its lockfile.
    if (await this.lackIn(first)) await worktrees.refresh(current.team, this.worktree.label, { force: true });
    else if (hasPassed(first) || !isRerunFree) return first;
    const second = await this.run(suite, timeoutMs, { isWatched: true });
    const lack = await this.lackIn(second);
    if (lack) throw new MissingDependency(lack);
    return second;
  }

  /** Every check runs, so that all failures show at once, until one runs out of time. */
  private async run(
    suite: Suite,
    timeoutMs: number,
    { isWatched }: { isWatched: boolean },
  ): Promise<Outcome[]> {
    const { teams, clock, signal, current } = this.context;
    const { team } = current;
    const { path: cwd, portBase, label } = this.worktree;
    const env = teams.environmentOf(team);
    const variables = { ...venvIn(cwd, env), GENIE_PORT_BASE: String(portBase) };
    const box = await teams.sandboxIn(team, cwd);
    const sandbox =
      box && checkSandbox(teams.deps.sandboxes, isWatched ? watched(box) : box, team.workspace, env);
    const request = { team, isBaseline: label === BASELINE, cwd, env, variables, sandbox, timeoutMs, signal };
    const runAll = async (): Promise<Outcome[]> => {
      const outcomes: Outcome[] = [];
      for (const command of suite) {
        if (outcomes.at(-1)?.hasTimedOut) break;
        outcomes.push(await validate({ ...request, command }, clock));
      }
      return outcomes;
    };
    return notingCheck(this.git, () => this.tree.withoutTrace(runAll));
  }

  timeoutMs(): number {
    const { settings, current } = this.context;
    return settings.forWorkspace(current.team.workspace).settings.wishes.validationTimeout * 1000;
  }

  /** If a check failed for a missing dependency, a message with the cause and the remedy. Otherwise null. */
  private async lackIn(outcomes: Outcome[]): Promise<string | null> {
    const { teams, current } = this.context;
    const [own] = teams.checkoutsOf(current.team);
    const setup = await setupCommandOf(teams, current.team);
    const hasSetup = setup.command !== undefined;
    for (const { command, output } of outcomes.filter(
      ({ failure, refusals }) => failure !== null && !refusals,
    )) {
      const lack = await lackingDependency(this.git, own, output, { hasSetup, check: command });
      if (!lack) continue;
      const cause = `The check "${oneLine(command, 100)}" can't run, because ${oneLine(lack.missing, 100)} is not installed in genie's checkout.`;
      return `${cause} ${this.remedy(lack.setup, setup)}`;
    }
    return null;
  }

  private remedy(installer: string | null, setup: SetupCommand): string {
    if (setup.omissions.length > 0) return setup.omissions.join('\n');
    const { settings, current } = this.context;
    const { workspace } = current.team;
    const { state, values } = settings.trust(workspace);
    if (state !== 'trusted' && values.some(({ key }) => key === 'teams.setup'))
      return "The repository's teams.setup waits for your trust: run 'genie trust'.";
    const command = JSON.stringify(installer ?? '<the command that installs it>');
    if (setup.isDetected && setup.command !== undefined)
      return `The detected set-up, ${JSON.stringify(setup.command)}, does not install it. Put that and ${command} in the setting teams.setup, and run 'genie trust'.`;
    return setup.command === undefined
      ? `Add a set-up: put "teams": {"setup": ${command}} in .genie/workspace.json, and run 'genie trust'.`
      : `The set-up does not install it: add ${command} to the setting teams.setup.`;
  }
}

/**
 * The variables that activate the checkout's Python virtual environment. The user's own would import the code
 * of their checkout instead.
 */
export function venvIn(cwd: string, env: Environment): Environment {
  const venv = ['.venv', 'venv']
    .map((name) => path.join(cwd, name))
    .find((folder) => isFolder(path.join(folder, 'bin')));
  if (venv === undefined) return {};
  return {
    VIRTUAL_ENV: venv,
    PATH: [path.join(venv, 'bin'), env.PATH].filter(Boolean).join(path.delimiter),
  };
}

function passedEarlier(command: string): Outcome {
  const output = `$ ${command.trim()}\n(passed earlier on the same files)`;
  return { command, output, failure: null, hasTimedOut: false };
}
