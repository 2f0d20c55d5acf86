// The steps that move the team's branch, and publish it.
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { commitAll } from '../../git/commit';
import { OWN } from '../../teams/worktrees';
import { isPassing } from '../../store/outage';
import { gitOf, setUpAgain, tipOf, worktreeLabelOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { openPullRequest } from '../pull-request';
import { nameOf, type Task } from '../run';
import { freshBase, isPartOf, pushedByOthers } from '../upstream';
import { mergeInto, stageMarkedConflicts } from './conflicts';
import { land } from './landing';

export async function merge(context: StepContext, task: Task): Promise<Fact[]> {
  const { teams, worktrees, current } = context;
  const about = { task: task.id, submission: task.submission };
  const git = await gitOf(teams, current.team);
  const worktree = worktrees.find(current.team, worktreeLabelOf(task));
  if (!worktree) return [{ ...about, type: 'failed', output: 'There is no worktree for it yet.' }];
  const own = git.at(worktree.path);
  const subject = oneLine(task.title || nameOf(task), 72);
  let commit;
  try {
    await stageMarkedConflicts(own);
    commit = await commitAll(own, [subject, task.summary].filter(Boolean).join('\n\n'));
  } catch (error) {
    if (isPassing(error)) throw error;
    if (error instanceof GenieError && error.code === 'conflict_markers')
      return [{ ...about, type: 'unresolved', output: error.message }];
    // Whatever else is wrong in its own worktree is this task's trouble, not the team's.
    return [{ ...about, type: 'failed', output: messageOf(error) }];
  }

  const landing = await land(context, git, commit, `Merge ${nameOf(task)}: ${subject}`, task);
  switch (landing.type) {
    case 'landed':
      await setUpAgain(context, OWN);
      return [{ ...about, type: 'merged' }];
    case 'failed':
      return [{ ...about, ...landing }];
    case 'conflict':
      try {
        await mergeInto(own, landing.tip);
        await setUpAgain(context, worktree.label);
        return [{ ...about, ...landing, type: 'conflicted' }];
      } catch (error) {
        if (isPassing(error)) throw error;
        const output = `It conflicts with ${current.team.branch}. ${messageOf(error)}`;
        return [{ ...about, type: 'unresolved', output }];
      }
    case 'overtaken':
      return [];
  }
}

/** The final check: the fresh base merged in, after what others pushed to the pull request, and every validation on the result. */
export async function integrate(context: StepContext, epoch: number): Promise<Fact[]> {
  const { teams, current } = context;
  const { team } = current;
  const git = await gitOf(teams, team);
  const base = await freshBase(teams, git, team);
  if ((await git.ask(['diff', '--quiet', `${base}...refs/heads/${team.branch}`])) !== null) {
    const reason = `${team.branch} changes nothing against ${team.base}, so there is nothing to ship. Say what is missing with 'genie team revise ${team.name} "<text>"'.`;
    return [{ type: 'team-blocked', reason }];
  }
  const pushed = await pushedByOthers(teams, git, team);
  const [commit, source] = pushed ? [pushed, 'what was pushed to the pull request'] : [base, team.base];
  const landing = await land(context, git, commit, `Merge ${source} into ${team.branch}`);
  if (landing.type === 'overtaken' || (landing.type === 'landed' && pushed)) return [];
  if (landing.type === 'landed') {
    await setUpAgain(context, OWN);
    return [{ type: 'integrated', epoch, commit: landing.commit, baseCommit: base }];
  }
  const findings =
    landing.type === 'failed'
      ? `With all groups merged, the final check fails. ${landing.output}`
      : `The team's work conflicts with ${source} in: ${landing.files.join(', ')}.`;
  return [
    {
      type: 'integration-failed',
      epoch,
      findings,
      mergeFirst: (await isPartOf(git, team, commit)) ? null : commit,
    },
  ];
}

export async function publish(context: StepContext, epoch: number): Promise<Fact[]> {
  const { teams, current } = context;
  const git = await gitOf(teams, current.team);
  const tip = await tipOf(git, current.team);
  if (tip !== current.run.validated || (await pushedByOthers(teams, git, current.team)))
    return [{ type: 'branch-moved', epoch }];
  return [
    { type: 'ended', epoch, outcome: (await openPullRequest(context, current.team, current, tip)) ?? '' },
  ];
}
