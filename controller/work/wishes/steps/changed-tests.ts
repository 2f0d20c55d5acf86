// Whether work passes its checks only because it changed the tests.
import { GenieError } from '../../../../protocol/errors';
import { commitOf } from '../../../system/git/changes';
import { mergeHeadsOf } from '../../../system/git/commit';
import type { Git } from '../../../system/git/run';
import { formerTests } from '../checks/former-tests';
import { withoutInspections } from '../checks/inspections';
import type { StepContext } from '../context';
import { suitesOf, type Run, type Suite, type Task, type TestChange } from '../../../domain/run';
import type { CheckRunner } from './checkout';
import { mergeInto } from './conflicts';
import type { Candidate } from './landing';

const MAX_DIFF_LENGTH = 20_000;
const MAX_FILES = 200;
const PLAIN_DIFF = ['--literal-pathspecs', 'diff', '--no-color', '--no-ext-diff', '--no-textconv'];

/**
 * Finds a change to the tests without which a check fails. It tries every group's checks, since one group
 * can weaken another's test.
 */
export async function testChangeIn(
  { current: { run } }: StepContext,
  task: Task,
  candidate: Candidate,
  pulled: string[],
): Promise<TestChange | null> {
  const suites = suitesOf([task, ...run.tasks]);
  if (suites.length === 0) return null;
  const { checkout, merged } = candidate;
  const before = await withoutTheWork(candidate, pulled);
  const change = { before, after: merged, checks: suites.flat(), assignment: task.text };
  const former = await formerTests(checkout.git, change);
  if (!former) return null;
  const restored = await restoredIn(checkout.git, run, merged);
  if (former.files.every((file) => restored.some(({ testChange }) => testChange?.files.includes(file))))
    return null;

  let check: string | undefined;
  for (const suite of suites) {
    const asked = suite.map((command) => withoutInspections(command, former.files));
    const passedThen = await passingOn(checkout, former.commit, asked);
    const failedThen = suite.filter(
      (command, index) => !passedThen.has(asked[index] ?? '') && !former.excused.includes(command),
    );
    if (failedThen.length === 0) continue;
    // Count only a check that passes with the changed tests. That of a group still to come fails either way.
    const passesNow = await passingOn(checkout, merged, suite);
    check = failedThen.find((command) => passesNow.has(command));
    if (check !== undefined) break;
  }
  await checkout.moveTo(merged);
  if (check === undefined) return null;
  const files = former.files.slice(0, MAX_FILES);
  const diff = await checkout.git.run([...PLAIN_DIFF, former.commit, merged, '--', ...files]);
  const shown = diff.length > MAX_DIFF_LENGTH ? `${diff.slice(0, MAX_DIFF_LENGTH)}\n[cut here]` : diff;
  return { files, check, from: before, diff: shown };
}

/**
 * The commit to compare the work with: the team's branch plus what the agent pulled from the
 * base, which is not its work.
 */
async function withoutTheWork({ checkout, tip, merged }: Candidate, pulled: string[]): Promise<string> {
  if (pulled.length === 0) return tip;
  const { git } = checkout;
  await checkout.moveTo(tip);
  for (const commit of pulled) {
    const conflicts = await mergeInto(git, commit, ['--no-commit', '--strategy-option=theirs']);
    if ((await mergeHeadsOf(git)).length === 0) continue;
    const add = ['--literal-pathspecs', 'add', '--pathspec-from-file=-', '--pathspec-file-nul'];
    if (conflicts.length > 0) await git.feed(add, conflicts);
    // This commit is only compared with, and reaches no branch.
    await git.run(['-c', 'core.hooksPath=/dev/null', 'commit', '--quiet', '--no-gpg-sign', '--no-edit']);
  }
  const before = await git.run(['rev-parse', 'HEAD']);
  await checkout.moveTo(merged);
  return before;
}

async function passingOn(checkout: CheckRunner, commit: string, suite: Suite): Promise<Set<string>> {
  await checkout.moveTo(commit);
  try {
    const outcomes = await checkout.check(suite);
    return new Set(outcomes.filter(({ failure }) => failure === null).map(({ command }) => command));
  } catch (error) {
    // Old tests may need a runner that the work has replaced.
    if (error instanceof GenieError && error.code === 'setup_failed') return new Set();
    throw error;
  }
}

/** The tasks whose changes to the tests are undone in `commit`, as a fix may do. */
export async function restoredIn(git: Git, run: Run, commit: string): Promise<Task[]> {
  const restored: Task[] = [];
  for (const task of run.tasks) {
    if (task.state !== 'merged' || !task.testChange) continue;
    const { from, files } = task.testChange;
    // The commit may have been on no branch, so git may have garbage-collected it.
    if ((await commitOf(git, from)) === null) continue;
    if ((await git.ask([...PLAIN_DIFF, '--quiet', from, commit, '--', ...files])) !== null)
      restored.push(task);
  }
  return restored;
}
