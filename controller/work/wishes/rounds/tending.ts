// One look at an open pull request: finds out what the decision takes, and carries it out.
import { isRed } from '../../../domain/pull-request';
import { isDeepStrictEqual } from 'node:util';
import { GenieError } from '../../../../protocol/errors';
import type { Settings } from '../../../config/settings/schema';
import { NO_ROUNDS } from '../../../domain/rounds';
import { hasEnded, type Run } from '../../../domain/run';
import { asOwner, type Budgets } from '../../../history/usage/budgets';
import { exhaustedText } from '../../../history/usage/limits';
import { isAncestor } from '../../../system/git/history';
import type { Follower } from '../../following/follower';
import { tipOf, type StepDependencies, type TeamRun } from '../context';
import type { WishEngine } from '../engine';
import { pauseOf } from '../pause';
import { aboutOtherBase } from '../pull-request';
import { hasUnpushed, lastSeenOf } from '../upstream';
import { note, type Look } from './context';
import { decide, obstacleOf, type Situation, type Work } from './decide';
import { findingsFor } from './evidence';
import type { Memory } from './memory';
import { isRetryDue } from './outage';
import { passOn } from './pass-on';
import { keyOf, triage } from './red-checks';
import { sendReplies } from './replies';
import { rerunOnce } from './reruns';
import { takeIn } from './take-in';
import { loginsToAsk, voicesIn, type Voices } from './voices';

export type TendingDependencies = StepDependencies & {
  engine: WishEngine;
  budgets: Budgets;
  follower: Follower;
};

export async function tend(
  deps: TendingDependencies,
  look: Look,
  memory: Memory,
  signal: AbortSignal,
): Promise<void> {
  const { engine, teams, budgets } = deps;
  const { team, pull } = look;
  const { pullRequests } = deps.settings.forWorkspace(team.workspace).settings;
  const current = engine.runOf(team);
  const setNeed = async (need: string | null): Promise<void> => {
    // A person may have set the team to work during this look.
    const latest = engine.runOf(team)?.run;
    const prNeed = latest && !hasEnded(latest) ? null : need;
    if (team.prNeed !== prNeed) await teams.update(team, { prNeed });
  };

  if (current && isRetryDue(current.run, pull.readAt))
    await engine.apply(current, [{ type: 'reached', at: pull.readAt }]);
  const replies = current?.run.rounds?.replies ?? [];
  if (current && replies.length > 0) {
    await sendReplies(look, replies, signal);
    await engine.apply(current, [{ type: 'replied', comments: replies.flatMap(({ comments }) => comments) }]);
  }
  // Facts about a run that has moved on since then are dropped, by its epoch.
  const run = current?.run;
  const voices = await listen(look, run, pullRequests, memory);
  await passOn(look, voices.forUser);
  if (run && !hasEnded(run)) return setNeed(null);
  if (pull.isLagging) {
    if (current && run)
      await engine.apply(current, [{ type: 'stood', epoch: run.epoch, halt: null, waitsFor: null }]);
    return setNeed(null);
  }
  const handsOff = await catchUp(deps, look, current);

  const isStopped = current?.wish && run?.phase.name === 'stopped';
  const red = (): Situation['red'] => triage(pull, team.prNotes?.reruns ?? []);
  const toRerun = isStopped ? [] : red().toRerun;
  await rerunOnce(look, toRerun);
  // A short rerun that fails again would look like no change at all to the follower.
  if (toRerun.length > 0) deps.follower.look(team).catch(() => undefined);
  const checks = red();
  const sorted = isStopped
    ? { ...checks, toRerun: [], failed: [...checks.failed, ...checks.toRerun] }
    : checks;
  const situation: Situation = {
    team: team.name,
    pull,
    rounds: run?.rounds ?? NO_ROUNDS,
    maxRounds: pullRequests.maxRounds,
    red: sorted,
    ...(await aboutBase(look, run, sorted.failed.length > 0, memory)),
    voices,
    handsOff,
    overBudget: null,
    pause: current ? pauseOf(deps, current) : null,
  };
  let move = decide(situation);
  // This costs a query, which a pull request with nothing to do is spared.
  if (move.type === 'round' || situation.pause !== null) {
    const budget = await budgets.standingOf(asOwner('team', team));
    if (budget.state === 'exhausted') move = decide({ ...situation, overBudget: exhaustedText(budget) });
  }
  if (move.type === 'round' && (await tipOf(teams.gitOf(team), team)) !== pull.head.commit) {
    // Unless a person has committed there, GitHub's view is older than the branch.
    if (!(await hasUnpushed(teams.gitOf(team), team, pull.head.commit))) return setNeed(null);
    const why = `${team.branch} has commits that are not pushed, so genie leaves it alone. Have them checked and pushed with 'genie team revise ${team.name} "<text>"', or push them yourself.`;
    move = decide({ ...situation, handsOff: why });
  }
  if (move.type === 'round') {
    if (current && run) await begin(engine, look, current, run.epoch, move.work);
    return setNeed(null);
  }
  await setNeed(move.need);
  if (!current?.wish || !run) return;
  await engine.apply(current, [
    { type: 'stood', epoch: run.epoch, halt: move.halt, waitsFor: move.waitsFor },
  ]);
}

async function listen(
  { team, pull, calls }: Look,
  run: Run | undefined,
  { bots }: Settings['pullRequests'],
  memory: Memory,
): Promise<Voices> {
  const { handled, current } = run?.rounds ?? NO_ROUNDS;
  const taken = current?.asks.flatMap(({ comments }) => comments) ?? [];
  const known = { handled: [...handled, ...taken], told: team.prNotes?.told ?? [] };
  const writers = new Set<string>();
  for (const login of loginsToAsk(pull, known))
    if (await memory.of(`write ${login}`, () => calls.mayWrite(login))) writers.add(login);
  return voicesIn(pull, { ...known, writers, bots });
}

/** Takes in what others have pushed. Returns why genie leaves the branch alone, if it does. */
async function catchUp(
  { engine }: TendingDependencies,
  { teams, team, pull }: Look,
  current: TeamRun | undefined,
): Promise<string | null> {
  const otherBase = aboutOtherBase(team, pull.base.branch);
  if (otherBase !== null) return otherBase;
  const revise = `'genie team revise ${team.name} ${pull.checks.some(isRed) ? '--ci' : '<text>'}'`;
  if (!current?.wish)
    return `Without a wish, genie sets no agent to work by itself. You can, with ${revise}.`;
  if (current.run.phase.name === 'stopped')
    return `The team was stopped. Set it to work again with ${revise}.`;

  if (pull.head.commit !== lastSeenOf(team)) {
    try {
      if (await takeIn(teams, team)) await engine.apply(current, [{ type: 'taken-in' }]);
    } catch (error) {
      if (!(error instanceof GenieError) || error.code !== 'invalid_state') throw error;
      return `What was pushed to it can't be taken in. ${error.message}`;
    }
  }
  return null;
}

async function aboutBase(
  { teams, team, pull, calls }: Look,
  run: Run | undefined,
  hasFailures: boolean,
  memory: Memory,
): Promise<Pick<Situation, 'base' | 'hasBase' | 'obstacle'>> {
  const { head, base } = pull;
  const before = team.prNotes?.obstacle ?? null;
  const obstacle = obstacleOf(pull, before);
  if (!isDeepStrictEqual(obstacle, before)) await note(teams, team, { obstacle });
  // Git fails on a commit that was never fetched, which the branch then does not have.
  const hasBase =
    (hasFailures || obstacle !== null) &&
    (await isAncestor(teams.gitOf(team), base.commit, head.commit).catch(() => false));
  if (!hasFailures) return { hasBase, obstacle, base: { tip: [], mergedIn: [] } };
  const mergedIn = hasBase ? base.commit : (run?.baseCommit ?? team.baseCommit);
  return { hasBase, obstacle, base: await memory.of(`base ${mergedIn}`, () => calls.baseChecks(mergedIn)) };
}

async function begin(
  engine: WishEngine,
  look: Look,
  current: TeamRun,
  epoch: number,
  work: Work,
): Promise<void> {
  const head = look.pull.head.commit;
  const needsAgent = work.checks.length + work.threads.length + work.reviews.length > 0;
  const findings = needsAgent ? await findingsFor(look, work) : null;
  const checks = work.checks.map((check) => keyOf(head, check));
  const round = { head, purpose: work.purpose, checks, asks: findings?.asks ?? [] };
  await engine.apply(current, [{ type: 'round-begun', epoch, round, findings: findings?.text ?? null }]);
}
