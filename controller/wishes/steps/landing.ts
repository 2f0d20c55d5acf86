import { createHash } from 'node:crypto';
import { GenieError } from '../../../protocol/errors';
import { unlockRefs, unlockWorktree } from '../../git/locks';
import type { Git } from '../../git/run';
import { isFolder } from '../../support/files';
import { tipOf, type StepContext } from '../context';
import { validationsOf, type Task } from '../run';
import { TAIL_LENGTH, validate, type Outcome } from '../validation';
import { CheckTree } from './check-tree';
import { mergeInto } from './conflicts';
import { filesInTheWay, pastHalfWritten } from './half-written';

/** The label of the checkout that no agent works in. */
export const CHECK = 'check';

export type Landing =
  | { type: 'landed'; commit: string }
  | { type: 'conflict'; tip: string; files: string[] }
  | { type: 'failed'; output: string }
  /** Someone committed to the team's branch meanwhile, so it is all to be done again. */
  | { type: 'overtaken' };

/**
 * Merges `commit` with the team's branch, validates the result, and moves the branch to exactly what passed.
 * Without a task, this is the final check.
 */
export async function land(
  context: StepContext,
  git: Git,
  commit: string,
  message: string,
  task?: Task,
): Promise<Landing> {
  const { worktrees, signal, current } = context;
  const { team } = current;
  const validations = validationsOf(current.run, task);
  const tip = await tipOf(git, team);
  const check = await worktrees.ensure(team, CHECK, { from: tip, branch: false });
  const there = git.at(check.path);
  const checkTree = await CheckTree.open(there);
  await there.run(['checkout', '--quiet', '--force', '--detach', tip]);
  const files = await mergeInto(there, commit, ['-m', message]);
  let hasLanded = false;
  try {
    if (files.length > 0) return { type: 'conflict', tip, files };
    const [merged = '', tree = ''] = (await there.run(['rev-parse', 'HEAD', 'HEAD^{tree}'])).split('\n');
    const outputs: string[] = [];
    for (const { script } of validations) {
      const digest = createHash('sha256').update(`${tree}\0${script}`).digest('base64url').slice(0, 22);
      if (current.run.passed.includes(digest)) continue;
      const { output, complaint } = await runTwiceIfNeeded(context, checkTree, script, check);
      outputs.push(output);
      await context.report({
        type: 'checked',
        of: task?.id ?? null,
        check: {
          passed: complaint === null,
          output: outputs.join('\n\n').slice(-2 * TAIL_LENGTH),
          at: new Date().toISOString(),
        },
      });
      if (complaint !== null) return { type: 'failed', output: complaint };
      await context.report({ type: 'passed', digest });
    }
    signal.throwIfAborted();
    hasLanded = await fastForward(context, git, tip, merged);
    return hasLanded ? { type: 'landed', commit: merged } : { type: 'overtaken' };
  } finally {
    // A merge that was turned down is nobody's work, and must not look like some when the team is disbanded.
    if (!hasLanded) await there.run(['reset', '--quiet', '--hard', tip]).catch(() => undefined);
  }
}

/** One free rerun, since a flaky test is no fault of the work. */
async function runTwiceIfNeeded(
  context: StepContext,
  checkTree: CheckTree,
  script: string,
  { path: cwd, portBase }: { path: string; portBase: number },
): Promise<Outcome> {
  const { worktrees, teams, settings, clock, signal, current } = context;
  const { team } = current;
  try {
    await worktrees.refresh(team, CHECK);
  } catch (error) {
    if (error instanceof GenieError && error.code === 'setup_failed')
      return { output: error.message, complaint: error.message };
    throw error;
  }
  const timeoutMs = settings.forWorkspace(team.workspace).settings.wishes.validationTimeout * 1000;
  const env = { ...teams.environmentOf(team), GENIE_PORT_BASE: String(portBase) };
  const attempt = (): Promise<Outcome> =>
    checkTree.withoutTrace(() => validate({ team, script, cwd, env, timeoutMs, signal }, clock));
  const first = await attempt();
  return first.complaint === null ? first : attempt();
}

async function fastForward(
  { current: { team } }: StepContext,
  git: Git,
  tip: string,
  commit: string,
): Promise<boolean> {
  if ((await tipOf(git, team)) !== tip) return false;
  if (commit === tip) return true;
  const reference = `refs/heads/${team.branch}`;
  const checkout = await git.run(['for-each-ref', '--format=%(worktreepath)', reference]);
  if (checkout !== team.worktree && isFolder(checkout)) {
    throw new GenieError(
      'invalid_state',
      `${team.branch} is checked out in ${checkout}, which genie leaves alone. Switch that to another branch.`,
    );
  }
  const there = git.at(checkout);
  await (isFolder(checkout) ? unlockWorktree(there) : unlockRefs(git, [reference]));
  try {
    // Where the branch is checked out, its files move with it.
    const merge = ['merge', '--quiet', '--ff-only', '--no-overwrite-ignore', '--no-autostash', commit];
    if (isFolder(checkout)) await pastHalfWritten(there, commit, () => there.run(merge));
    else await git.run(['update-ref', reference, commit, tip]);
    return true;
  } catch (error) {
    if ((await tipOf(git, team)) !== tip) return false;
    const files = filesInTheWay(error).join(', ');
    if (files === '') throw error;
    throw new GenieError(
      'invalid_state',
      `Uncommitted changes in ${team.worktree} are in the way: ${files}. Commit or stash them.`,
    );
  }
}
