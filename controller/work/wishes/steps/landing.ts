import { GenieError } from '../../../../protocol/errors';
import type { Drafts } from '../../../domain/commits/draft';
import type { Team } from '../../../entities/team';
import { isRefusal, type ContentRefused, type MessageRefused } from '../../../system/git/commit-hooks';
import { unlockRefs, unlockWorktree } from '../../../system/git/locks';
import type { Git } from '../../../system/git/run';
import { isFolder } from '../../../support/files';
import { CHECK } from '../../teams/worktrees';
import { tipOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { isForPerson } from '../sandbox-refusals';
import { CheckRunner } from './checkout';
import { mergeWorded } from './conflicts';
import { filesInTheWay, pastHalfWritten } from './half-written';

/** A merge to be judged: the team's branch would move from `tip` to `merged`, which `checkout` has checked out. */
export interface Candidate {
  checkout: CheckRunner;
  tip: string;
  merged: string;
}

export interface Judgement {
  mayLand: boolean;
  facts: Fact[];
}

export type Landing =
  | { type: 'landed'; commit: string; facts: Fact[] }
  | { type: 'refused'; facts: Fact[] }
  | { type: 'conflict'; tip: string; files: string[] }
  | { type: 'hook-refused'; tip: string; error: MessageRefused | ContentRefused }
  /** Someone committed to the team's branch meanwhile, so it is all to be done again. */
  | { type: 'overtaken' };

/** Merges `commit` with the team's branch, has the result judged, and moves the branch to exactly what passed. */
export async function land(
  context: StepContext,
  git: Git,
  commit: string,
  wording: () => Promise<Drafts>,
  judge: (candidate: Candidate) => Promise<Judgement>,
): Promise<Landing> {
  const tip = await tipOf(git, context.current.team);
  const checkout = await CheckRunner.open(context, git, CHECK, tip);
  let hasLanded = false;
  try {
    const merge = (): Promise<string[]> => mergeWorded(checkout.git, commit, wording);
    const files = await merge().catch(async (error: unknown) => {
      if (!isRefusal(error)) throw error;
      // The hook may have lacked its tools, if the set-up or the dependencies have changed since it last ran here.
      await checkout.moveTo(tip);
      await checkout.setUp();
      return merge();
    });
    if (files.length > 0) return { type: 'conflict', tip, files };
    const merged = await checkout.git.run(['rev-parse', 'HEAD']);
    // The merge's hooks may have edited files, and what is judged must be the commit.
    if (merged !== tip && merged !== commit) await checkout.moveTo(merged);
    const { mayLand, facts } = await judge({ checkout, tip, merged });
    if (!mayLand) return { type: 'refused', facts };
    context.signal.throwIfAborted();
    hasLanded = await moveBranch(git, context.current.team, { tip, commit: merged });
    return hasLanded ? { type: 'landed', commit: merged, facts } : { type: 'overtaken' };
  } catch (error) {
    if (!isRefusal(error) || isForPerson(context.current.run, error)) throw error;
    return { type: 'hook-refused', tip, error };
  } finally {
    // Reset the checkout, so that a merge that did not land is not taken for unsaved work when the team is disbanded.
    if (!hasLanded) await checkout.moveTo(tip).catch(() => undefined);
  }
}

/** Moves the team's branch from `tip` to `commit`, forward unless it is forced. False if it was no longer at `tip`. */
export async function moveBranch(
  git: Git,
  team: Team,
  { tip, commit, isForced = false }: { tip: string; commit: string; isForced?: boolean },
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
    const move = isForced
      ? ['checkout', '--quiet', '--no-overwrite-ignore', '--no-recurse-submodules', '-B', team.branch, commit]
      : ['merge', '--quiet', '--ff-only', '--no-overwrite-ignore', '--no-autostash', commit];
    if (isFolder(checkout)) await pastHalfWritten(there, commit, () => there.run(move));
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
