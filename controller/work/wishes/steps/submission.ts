// The step after an agent's `done`: it merges the work into the team's branch, or sends it back to the agent.
import path from 'node:path';
import { messageOf } from '../../../../protocol/errors';
import type { Drafts } from '../../../domain/commits/draft';
import { ContentRefused } from '../../../system/git/commit-hooks';
import { isAncestor } from '../../../system/git/history';
import type { Git } from '../../../system/git/run';
import { isPassing } from '../../../system/store/outage';
import { INSTALLERS } from '../../../system/git/lockfiles';
import { OWN } from '../../teams/worktrees';
import { complaintAbout, logOf, resultsOf } from '../checks/outcomes';
import { catchUpDrafts, mergeDrafts } from '../commit-messages';
import { gitOf, setUpAgain, tipOf, worktreeLabelOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { masked } from '../publish-guard';
import { blockedBySandbox, isForPerson } from '../sandbox-refusals';
import { suitesFor, type Task, type TestChange } from '../../../domain/run';
import { testChangeIn } from './changed-tests';
import { isFailedSetUp } from './checkout';
import { mergeForAgent } from './conflicts';
import { commitWork, refusedMessage } from './handover';
import { land, type Candidate, type Judgement } from './landing';

const MIN_REASON_WORDS = 4;
/**
 * Files whose change may break the set-up. This is not the list in `ECOSYSTEMS`, which has only the languages
 * whose missing dependencies genie can diagnose, and so lacks Rust and Go.
 */
const MANIFEST =
  /^(package\.json|requirements.*\.txt|pyproject\.toml|Gemfile|composer\.json|Cargo\.toml|go\.mod)$/;
/** A line of `git diff --raw` that adds or moves a submodule. */
const TO_SUBMODULE = /^:\d+ 160000 /;

export async function merge(context: StepContext, task: Task): Promise<Fact[]> {
  const { teams, worktrees, current, signal, report } = context;
  const about = { task: task.id, submission: task.submission };
  const git = await gitOf(teams, current.team);
  // If the controller died or another `done` came as the branch moved, the work now looks like no change at all.
  const passed = task.passedMerge;
  const hasLanded = passed && (await isAncestor(git, passed.commit, await tipOf(git, current.team)));
  async function alreadyMerged(testChange: TestChange | null): Promise<Fact[]> {
    await setUpAgain(context, OWN);
    return [{ ...about, type: 'merged', testChange }];
  }
  if (hasLanded && passed.submission === task.submission) return alreadyMerged(passed.testChange);
  const worktree = worktrees.find(current.team, worktreeLabelOf(task));
  if (!worktree) return [{ ...about, type: 'failed', output: 'There is no worktree for it yet.' }];
  const own = git.at(worktree.path);
  const handover = await commitWork(context, task, own);
  if (handover.commit === null) return [handover.fact];
  const { commit, pulled, fact } = handover;
  if (hasLanded && fact.type === 'committed' && fact.isEmpty) return alreadyMerged(passed.testChange);
  // If the work changed nothing, this fact may send it back or block it, which aborts the step.
  await report(fact);
  signal.throwIfAborted();

  const wording = (): Promise<Drafts> => mergeDrafts(context, task, commit);
  const landing = await land(context, git, commit, wording, (candidate) =>
    judge(context, task, candidate, pulled),
  );
  switch (landing.type) {
    case 'landed':
      await setUpAgain(context, OWN);
      return landing.facts;
    case 'refused':
      return landing.facts;
    case 'conflict':
      try {
        await mergeForAgent(own, landing.tip, () => catchUpDrafts(context, task, landing.tip));
        await setUpAgain(context, worktree.label);
        return [{ ...about, ...landing, type: 'conflicted' }];
      } catch (error) {
        if (isPassing(error) || isForPerson(current.run, error)) throw error;
        const output = `It conflicts with ${current.team.branch}. ${messageOf(error)}`;
        return [{ ...about, type: 'unresolved', output }];
      }
    case 'hook-refused': {
      const { error, tip } = landing;
      if (error instanceof ContentRefused) {
        const output = `It was merged with ${current.team.branch} in a checkout of genie's. ${error.message}`;
        return [{ ...about, type: 'failed', output: await masked(teams, current.team, output) }];
      }
      // The agent can conclude the merge in its own worktree. The team's branch then needs no merge commit.
      try {
        const isCommitted = await mergeForAgent(own, tip, wording);
        await setUpAgain(context, worktree.label);
        if (isCommitted) return [];
      } catch (failure) {
        if (isPassing(failure)) throw failure;
      }
      return [await refusedMessage(context, task, error, { isMerge: true })];
    }
    case 'overtaken':
      return [];
  }
}

async function judge(
  context: StepContext,
  task: Task,
  candidate: Candidate,
  pulled: string[],
): Promise<Judgement> {
  const about = { task: task.id, submission: task.submission };
  const refuse = (fact: Fact): Judgement => ({ mayLand: false, facts: [fact] });
  let change: TestChange | null;
  try {
    const outcomes = await candidate.checkout.checkAll(suitesFor(context.current.run, task));
    if (outcomes.length > 0)
      await context.report({ ...about, type: 'checked', results: resultsOf(outcomes), log: logOf(outcomes) });
    const blocked = blockedBySandbox(context.current.run, outcomes);
    if (blocked) return refuse(blocked);
    const complaint = complaintAbout(outcomes);
    if (complaint !== null)
      return refuse({
        ...about,
        type: 'failed',
        output: await masked(context.teams, context.current.team, complaint),
      });
    change = await testChangeIn(context, task, candidate, pulled);
  } catch (error) {
    if (!isFailedSetUp(context.current.run, error)) throw error;
    // A failed set-up costs the agent a try only if its work changed the dependencies. Otherwise it blocks the team.
    if (!(await changesDependencies(candidate.checkout.git, candidate))) throw error;
    return refuse({ ...about, type: 'failed', output: error.message });
  }
  if (change && !hasAnswered(task)) return refuse({ ...about, type: 'tests-changed', change });
  await context.report({ ...about, type: 'merge-passed', commit: candidate.merged, testChange: change });
  return { mayLand: true, facts: [{ ...about, type: 'merged', testChange: change }] };
}

/**
 * Whether the agent was asked about its test changes, or gave a real reason unasked. Filler
 * like "Task complete" is none.
 */
function hasAnswered({ objections, explanation, summary }: Task): boolean {
  if (objections.includes('tests-changed')) return true;
  return (
    explanation !== null && explanation !== summary && explanation.split(/\s+/).length >= MIN_REASON_WORDS
  );
}

async function changesDependencies(git: Git, { tip, merged }: Candidate): Promise<boolean> {
  const changes = await git.list(['diff', '--raw', '--no-renames', '-z', tip, merged, '--']);
  return changes.some((field, at) => {
    if (at % 2 === 0) return TO_SUBMODULE.test(field);
    const name = path.basename(field);
    return Object.hasOwn(INSTALLERS, name) || MANIFEST.test(name);
  });
}
