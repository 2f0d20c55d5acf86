import { GenieError } from '../../../protocol/errors';
import { shellQuote } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import { KeyedQueue } from '../../support/serial';
import type { Remote } from '../../system/git/remotes';
import { GitError, type Git } from '../../system/git/run';
import { pushBranch } from '../../system/git/transfer';
import { runPrePush, type PushContext } from './pre-push';
import { wasReplaced } from './rewritten-base';
import { droppedBy, pushedTip } from './upstream';

const NO_PERMISSION = /Permission to \S+ denied|error: 403|not allowed to push/;

/** By team, since each has one checkout for the hook. */
const pushes = new KeyedQueue();

/** Pushes `commit` as the team's branch, if the pre-push hook lets it. */
export function pushTeam(
  context: PushContext,
  git: Git,
  team: Team,
  remote: Remote,
  commit: string,
): Promise<void> {
  return pushes.run(team.id, async () => {
    const before = await pushedTip(context.teams, git, team, remote);
    if (before === commit) return context.teams.update(team, { prPushed: commit });
    const dropped = before && (await droppedBy(git, team, before));
    if (before && dropped) {
      throw new GenieError(
        'invalid_state',
        `Nothing was pushed, because someone has force-pushed ${team.branch}, and this would bring back what they removed. ` +
          `Move the team's new commits with: git -C ${shellQuote(team.worktree)} rebase --onto ${before.slice(0, 12)} ${dropped.slice(0, 12)}`,
      );
    }
    const update = { remote, branch: team.branch, commit, before };
    await runPrePush(context, git, team, update);
    context.signal.throwIfAborted();
    // Force-push only over a commit that genie itself has replaced.
    const mayReplace = before !== null && (await wasReplaced(git, team, before));
    await pushBranch(git, update, { mayReplace }).catch((error: unknown) => {
      if (!(error instanceof GitError) || !NO_PERMISSION.test(error.run.stderr)) throw error;
      const remedy =
        "To push to a fork, add it as a remote and run 'git config remote.pushDefault <its name>'.";
      throw new GenieError(error.code, `${error.message} ${remedy}`);
    });
    await context.teams.update(team, { prPushed: commit });
  });
}
