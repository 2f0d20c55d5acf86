// The steps that move the team's branch, and publish it.
import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { resolveBase } from '../../git/base';
import { commitAll } from '../../git/commit';
import { gitOf, tipOf, worktreeLabelOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { openPullRequest } from '../pull-request';
import { nameOf, validationsOf, type Task } from '../run';
import { land, mergeInto } from './landing';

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
    // A conflict that was resolved but not staged counts as resolved; its markers would still be found.
    await own.run(['add', '--update']);
    commit = await commitAll(own, [subject, task.summary].filter(Boolean).join('\n\n'));
  } catch (error) {
    if (!(error instanceof GenieError) || !['conflict_markers', 'commit_hook_failed'].includes(error.code))
      throw error;
    return [{ ...about, type: 'failed', output: error.message }];
  }

  const landing = await land(
    context,
    git,
    commit,
    `Merge ${nameOf(task)}: ${subject}`,
    validationsOf(current.run, task),
  );
  switch (landing.type) {
    case 'landed':
      return [{ ...about, type: 'merged' }];
    case 'failed':
      return [{ ...about, ...landing }];
    case 'conflict':
      await mergeInto(own, landing.tip);
      return [{ ...about, ...landing, type: 'conflicted' }];
    case 'overtaken':
      return [];
  }
}

/** The final check: the fresh base merged in, and every validation on the result. */
export async function integrate(context: StepContext): Promise<Fact[]> {
  const { teams, worktrees, current } = context;
  const { team } = current;
  const git = await gitOf(teams, team);
  const base = (await teams.repositories.run(team.workspace, () => resolveBase(git, team.base))).commit;
  if ((await git.ask(['diff', '--quiet', `${base}...refs/heads/${team.branch}`])) !== null) {
    const reason = `${team.branch} changes nothing against ${team.base}, so there is nothing to ship. Say what is missing with 'genie team revise ${team.name} "<text>"'.`;
    return [{ type: 'team-blocked', reason }];
  }
  const landing = await land(
    context,
    git,
    base,
    `Merge ${team.base} into ${team.branch}`,
    validationsOf(current.run),
  );
  if (landing.type === 'overtaken') return [];
  if (landing.type === 'landed') {
    // The reviewers work there; should its set-up fail, they can still read.
    await worktrees.refresh(team, '').catch(() => undefined);
    return [{ type: 'integrated', commit: landing.commit, baseCommit: base }];
  }
  const hasBase =
    (await git.ask(['merge-base', '--is-ancestor', base, `refs/heads/${team.branch}`])) !== null;
  const findings =
    landing.type === 'failed'
      ? `With all groups merged, the final check fails. ${landing.output}`
      : `The team's work conflicts with ${team.base} in: ${landing.files.join(', ')}.`;
  return [{ type: 'integration-failed', findings, mergeFirst: hasBase ? null : base }];
}

export async function publish(context: StepContext): Promise<Fact[]> {
  const { teams, current } = context;
  const tip = await tipOf(await gitOf(teams, current.team), current.team);
  if (tip !== current.run.validated) return [{ type: 'branch-moved' }];
  return [{ type: 'ended', outcome: (await openPullRequest(context, current.team, current, tip)) ?? '' }];
}
