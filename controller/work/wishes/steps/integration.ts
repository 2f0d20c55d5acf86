// The final check. It merges in what others pushed to the pull request, then the fresh base, and runs
// every check on the result.
import { describeRefusal, type Drafts } from '../../../domain/commits/draft';
import { acceptedMessage, ContentRefused, MessageRefused } from '../../../system/git/commit-hooks';
import { changesNothing } from '../../../system/git/history';
import type { Git } from '../../../system/git/run';
import { CHECK, OWN } from '../../teams/worktrees';
import { complaintAbout, logOf, resultsOf } from '../checks/outcomes';
import { conventionAfterRefusal, integrationDrafts, transplantDrafts } from '../commit-messages';
import { gitOf, setUpAgain, tipOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { masked } from '../publish-guard';
import { checkWorthWork } from '../pull-request';
import { blockedBySandbox, isForPerson } from '../sandbox-refusals';
import { moveOntoPushed, removedFromBase, standInFor, transplant } from '../rewritten-base';
import { suitesFor } from '../../../domain/run';
import { freshBase, isPartOf, pushedByOthers } from '../upstream';
import { restoredIn } from './changed-tests';
import { isFailedSetUp } from './checkout';
import { land, type Candidate, type Judgement } from './landing';

export async function integrate(context: StepContext, epoch: number): Promise<Fact[]> {
  const { teams, current, report } = context;
  const { team } = current;
  const git = await gitOf(teams, team);
  await checkWorthWork(teams, team);
  const base = await freshBase(teams, git, team);
  await report({ type: 'base-seen', commit: base });
  const tip = await tipOf(git, team);
  const removed = await removedFromBase(git, team, { tip, base, seen: current.run.bases });
  if (await changesNothing(git, removed[0] ?? base, tip)) {
    const reason = `${team.branch} changes nothing against ${team.base}, so there is nothing to ship. Say what is missing with 'genie team revise ${team.name} "<text>"'.`;
    return [{ type: 'team-blocked', reason }];
  }
  const pushed = await pushedByOthers(teams, git, team);
  // What a force-push has removed, of the pull request or else of the base, is left behind.
  const [onto, gone] = pushed
    ? [pushed.commit, pushed.dropped === null ? [] : [pushed.dropped]]
    : [base, removed];
  const commit = gone.length === 0 ? onto : await standInFor(git, onto, gone);
  const source = pushed ? 'what was pushed to the pull request' : team.base;
  const mergeFirst = (await isPartOf(git, team, commit)) ? null : commit;
  const failed = (findings: string): Fact => ({ type: 'integration-failed', epoch, findings, mergeFirst });

  const isTransplant = gone.length > 0;
  const purpose = isTransplant
    ? `the commit that holds all of the team's work on the force-pushed ${pushed ? 'pull request' : team.base}`
    : `the merge of ${source} into ${team.branch}`;

  const wording = (): Promise<Drafts> => integrationDrafts(context, source, commit);
  const landing = await land(context, git, commit, wording, (candidate) =>
    checkAll(context, epoch, candidate, failed),
  );
  switch (landing.type) {
    case 'conflict':
      return [failed(`The team's work conflicts with ${source} in: ${landing.files.join(', ')}.`)];
    case 'refused':
      return landing.facts;
    case 'hook-refused':
      return landing.error instanceof ContentRefused
        ? [
            failed(
              await masked(
                teams,
                team,
                `The team's work was merged with ${source}. ${landing.error.message}`,
              ),
            ),
          ]
        : [await askForMessage(context, purpose, landing.error)];
    case 'overtaken':
      return [{ type: 'branch-moved', epoch }];
    case 'landed':
      try {
        const move = { tip: landing.commit, onto, standIn: commit };
        if (isTransplant) await (pushed ? leaveDroppedBehind : leaveRemovedBehind)(context, git, move);
      } catch (error) {
        if (!(error instanceof MessageRefused) || isForPerson(current.run, error)) throw error;
        return [await askForMessage(context, purpose, error)];
      }
      // The branch has changed, so this step runs again to merge the base and check the new tip.
      if (pushed || removed.length > 0) return [{ type: 'branch-moved', epoch }];
      await setUpAgain(context, OWN);
      return [
        ...landing.facts,
        ...(await restoredIn(git, current.run, landing.commit)).map(({ id }): Fact => ({
          type: 'tests-restored',
          task: id,
        })),
        { type: 'integrated', epoch, commit: landing.commit, baseCommit: base },
      ];
  }
}

/** No agent owns these commits, so the team waits for a message. */
async function askForMessage(
  { teams, current: { team } }: StepContext,
  purpose: string,
  { refusal }: MessageRefused,
): Promise<Fact> {
  const reason = `A message is needed for ${purpose}. ${describeRefusal(refusal)}\n${await conventionAfterRefusal(teams, team)}`;
  return { type: 'team-blocked', reason: await masked(teams, team, reason), needsMessage: true };
}

async function checkAll(
  context: StepContext,
  epoch: number,
  { checkout, merged }: Candidate,
  failed: (findings: string) => Fact,
): Promise<Judgement> {
  const suites = suitesFor(context.current.run);
  if (suites.length === 0) return { mayLand: true, facts: [] };
  const fails = (output: string): Fact => failed(`With all groups merged, the final check fails. ${output}`);
  try {
    const outcomes = await checkout.checkAll(suites);
    const results = new Map(resultsOf(outcomes));
    const checks = [...new Set(suites.flat())].map((command) => ({
      command,
      result: results.get(command) ?? null,
    }));
    const checked: Fact = {
      type: 'final-checked',
      epoch,
      check: { ...logOf(outcomes), commit: merged, checks },
    };
    const blocked = blockedBySandbox(context.current.run, outcomes);
    if (blocked) return { mayLand: false, facts: [checked, blocked] };
    const complaint = complaintAbout(outcomes);
    return complaint === null
      ? { mayLand: true, facts: [checked] }
      : {
          mayLand: false,
          facts: [checked, fails(await masked(context.teams, context.current.team, complaint))],
        };
  } catch (error) {
    // Two lockfiles may merge into one that does not install.
    if (!isFailedSetUp(context.current.run, error)) throw error;
    return { mayLand: false, facts: [fails(error.message)] };
  }
}

/** The team's branch at `tip` has merged the stand-in for `onto`, which was force-pushed. */
interface Move {
  tip: string;
  onto: string;
  standIn: string;
}

async function leaveRemovedBehind(context: StepContext, git: Git, move: Move): Promise<void> {
  const message = await messageFor(context, git, move);
  await transplant(git, context.current.team, { tip: move.tip, base: move.onto, message });
}

async function leaveDroppedBehind(context: StepContext, git: Git, move: Move): Promise<void> {
  const { tip, onto } = move;
  const [own, theirs] = (await git.run(['rev-parse', `${tip}^{tree}`, `${onto}^{tree}`])).split('\n');
  const message = own === theirs ? null : await messageFor(context, git, move);
  await moveOntoPushed(git, context.current.team, { tip, pushed: onto, message });
}

async function messageFor(context: StepContext, git: Git, { tip, onto, standIn }: Move): Promise<string> {
  const { teams, worktrees, current } = context;
  const { team } = current;
  const log = ['log', '--no-merges', '--no-show-signature', '--reverse', '--format=- %s'];
  const body = await git.run([...log, tip, '--not', standIn, onto, '--']);
  const checkout = git.at(worktrees.find(team, CHECK)?.path ?? team.worktree);
  const message = await acceptedMessage(checkout, await transplantDrafts(context, { tip, base: onto, body }));
  return masked(teams, team, message);
}
