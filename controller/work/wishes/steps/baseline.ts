// The steps that run checks on the code as it was before the work.
import { isFolder } from '../../../support/files';
import { BASELINE } from '../../teams/worktrees';
import { mayLackDependencies } from '../checks/dependencies';
import { resultsOf } from '../checks/outcomes';
import { gitOf, tipOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { suiteOf, suitesOf, unmeasured, type Task } from '../../../domain/run';
import { CheckRunner } from './checkout';

/** How long each check is tried. One that lacks a dependency fails at once, so a long one need not finish. */
const PROBE_CHECK_MS = 10_000;
const PROBE_MS = 30_000;

/** Blocks the team before any agent is prompted, if the checks can't run in genie's checkouts. */
export async function probe(context: StepContext): Promise<Fact[]> {
  const { teams, clock, current } = context;
  const { team } = current;
  const suites = suitesOf(current.run.tasks);
  const git = teams.gitOf(team);
  if (
    suites.length > 0 &&
    isFolder(team.worktree) &&
    (await mayLackDependencies(git.at(team.worktree), teams.checkoutsOf(team)[0], {
      checks: suites.flat(),
      path: git.env.PATH,
    }))
  ) {
    const checkout = await CheckRunner.open(context, git, BASELINE, await tipOf(git, team));
    const deadline = clock.now() + PROBE_MS;
    for (const suite of suites) {
      if (clock.now() < deadline) await checkout.attempt(suite, PROBE_CHECK_MS, { isRerunFree: false });
    }
  }
  return [{ type: 'probed' }];
}

/** Finds out which of a group's checks failed before its work. */
export async function measure(context: StepContext, task: Task): Promise<Fact[]> {
  const { teams, current } = context;
  const [commit, suite] = [task.startCommit ?? '', suiteOf(task)];
  const checkout = await CheckRunner.open(context, await gitOf(teams, current.team), BASELINE, commit);
  // A time-out is not counted as a failure, because these checks run at low priority and may only have been slow.
  // Nor is a failure that the sandbox caused, which says nothing about the code.
  const outcomes = await checkout.check(suite);
  const results = resultsOf(outcomes.filter(({ hasTimedOut, refusals }) => !hasTimedOut && !refusals));
  const twins = current.run.tasks.filter(
    ({ startCommit, isMeasured }) => startCommit === commit && !isMeasured,
  );
  return twins.map(({ id }) => ({ type: 'measured', task: id, commit, suite, results }));
}

export async function awaitEvidence(
  { bus, current, signal }: StepContext,
  patienceMs: number,
): Promise<void> {
  const isMeasured = (): boolean => unmeasured(current.run).length === 0;
  if (!isMeasured()) await bus.first(isMeasured, signal, patienceMs);
}
