// Makes the commit that the base is to move to, in a checkout that is neither the user's nor an agent's.
import { GenieError } from '../../../protocol/errors';
import type { Draft, Drafts } from '../../domain/commits/draft';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { newFilesIn, someOf } from '../../system/git/changes';
import { commitAll } from '../../system/git/commit';
import { isRefusal } from '../../system/git/commit-hooks';
import { commitFilesOf, isAncestor } from '../../system/git/history';
import { lastKept } from '../../system/git/merged';
import type { Git } from '../../system/git/run';
import { baseCatchUpDrafts, baseMergeDrafts } from '../wishes/commit-messages';
import type { CheckContext, CheckRunner } from '../wishes/steps/checkout';
import { mergeInto, mergeWorded } from '../wishes/steps/conflicts';

export interface Plan {
  tip: string;
  onto: string;
  /** `onto`, or a stand-in for it. */
  side: string;
  /** What the base already has of the team's work, by a squash. */
  squashed: string[];
  isSquash: boolean;
  /** The wish's, if the team has one. */
  title: string | undefined;
  given: Draft | undefined;
}

export class MergeConflict extends GenieError {
  constructor(
    { name, branch, base }: Team,
    readonly files: string[],
    /** The commit to merge into the team's worktree. Null if that is under way. */
    readonly side: string | null,
  ) {
    const what =
      side === null ? `A merge into ${branch} is still unresolved` : `${branch} conflicts with ${base}`;
    const cause = `${what} in ${someOf(files, 20)}. Nothing was merged.`;
    const remedy = `Have its agent resolve that with 'genie team merge ${name} --hand-over'.`;
    super('merge_conflict', `${cause} ${remedy}`, { files, cause });
  }
}

/**
 * Git does not know what a squash came from, so further work would conflict with it. The stand-in has the base's
 * files, and the squashed commit as a second parent.
 */
export async function sideOf(
  teams: Teams,
  git: Git,
  team: Team,
  { tip, onto }: Pick<Plan, 'tip' | 'onto'>,
): Promise<Pick<Plan, 'side' | 'squashed'>> {
  const last = await lastKept(git, team.merges ?? [], { tip, base: onto });
  if (!last || (await isAncestor(git, last.tip, onto))) return { side: onto, squashed: [] };
  const squashed = [last.tip];
  if (await isAncestor(git, last.commit, tip)) return { side: onto, squashed };
  const [{ text }] = await baseCatchUpDrafts(teams, team, onto);
  return { side: await commitFilesOf(git, onto, [onto, last.tip], text), squashed };
}

/** Gives the merge commit, or the squashed one. That is `onto` itself if a squash would change nothing. */
export async function combine(
  teams: Teams,
  team: Team,
  checkout: CheckRunner<CheckContext>,
  plan: Plan,
): Promise<string> {
  try {
    return await commitMerge(teams, team, checkout, plan);
  } catch (error) {
    if (!isRefusal(error)) throw error;
    // The hook may have lacked a tool that the team has added to the dependencies.
    await checkout.moveTo(plan.tip);
    await checkout.setUp();
    return commitMerge(teams, team, checkout, plan);
  }
}

async function commitMerge(
  teams: Teams,
  team: Team,
  checkout: CheckRunner<CheckContext>,
  plan: Plan,
): Promise<string> {
  const { tip, onto, side, isSquash } = plan;
  const { git } = checkout;
  const wording = (): Promise<Drafts> => baseMergeDrafts(teams, team, plan);
  await checkout.moveTo(side);
  const leaveOut = await newFilesIn(git);
  const conflicts = isSquash
    ? await mergeInto(git, tip, ['--squash'])
    : await mergeWorded(git, tip, wording, { alwaysCommits: true });
  if (conflicts.length > 0) throw new MergeConflict(team, conflicts, side);
  if (isSquash) {
    await git.run(['update-ref', '--no-deref', 'HEAD', onto]);
    return commitAll(git, wording, { leaveOut });
  }
  if (side === onto) return git.run(['rev-parse', 'HEAD']);
  return commitFilesOf(git, 'HEAD', [onto, tip], (await git.run(['log', '-1', '--format=%B'])).trim());
}
