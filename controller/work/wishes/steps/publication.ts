// The step that pushes the reviewed commit, and opens its pull request.
import { gitOf, tipOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { Unpublishable } from '../publish-guard';
import { openPullRequest, RewrittenBase } from '../pull-request';
import type { Ending } from '../../../domain/run';
import { pushedByOthers } from '../upstream';
import { awaitEvidence } from './baseline';

/** How long the pull request waits for checks that are still being tried on the old code. */
const EVIDENCE_PATIENCE_MS = 30_000;

export async function publish(context: StepContext, epoch: number): Promise<Fact[]> {
  const { teams, current, signal } = context;
  await awaitEvidence(context, EVIDENCE_PATIENCE_MS);
  signal.throwIfAborted();

  const git = await gitOf(teams, current.team);
  const tip = await tipOf(git, current.team);
  if (tip !== current.run.validated || (await pushedByOthers(teams, git, current.team)))
    return [{ type: 'branch-moved', epoch }];
  try {
    const advice = await openPullRequest(context, current.team, current, tip);
    const ending: Ending = advice === null ? { name: 'published' } : { name: 'handed-over', advice };
    return [{ type: 'ended', epoch, ending }];
  } catch (error) {
    if (error instanceof RewrittenBase) return [{ type: 'branch-moved', epoch }];
    if (error instanceof Unpublishable)
      return [{ type: 'team-blocked', reason: error.message, held: error.files }];
    throw error;
  }
}
