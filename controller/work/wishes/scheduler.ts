import { VERDICTS } from '../../../protocol/runs';
import type { TeamPhase } from '../../../protocol/teams';
import * as say from './notices';
import {
  hasEnded,
  isAllMerged,
  isFinished,
  isUnderWay,
  nameOf,
  newTask,
  nextFixId,
  providerOfFix,
  unmeasured,
  unreviewed,
  withNotice,
  workOf,
  type Notice,
  type Run,
  type Task,
} from '../../domain/run';

export interface Limits {
  maxParallel: number;
  maxFixLoops: number;
  /** Whether its agent may not start now, for a usage limit or a budget. */
  isPaused: (task: Task) => boolean;
}

/** An effect that is due. Each can be done again after a crash, and ends in facts that make it no longer due. */
export type Step =
  | { type: 'post'; notice: Notice }
  | { type: 'start' | 'measure' | 'merge' | 'release'; task: Task }
  | { type: 'integrate' | 'publish'; epoch: number }
  | { type: 'probe' | 'close' };

/** Takes every decision that the state allows: which groups start, and what follows a check or a review. */
export function advance(run: Run, limits: Limits): Run {
  if (hasEnded(run) || run.blocker !== null) return run;
  const judged = afterReviews(run);
  const next = withFix(judged, limits);
  return next.blocker === null ? dispatched(next, limits) : next;
}

export function nextSteps(run: Run, limits: Pick<Limits, 'isPaused'>): Step[] {
  const steps: Step[] = run.tasks
    .filter(({ leftOver }) => leftOver !== null)
    .map((task) => ({ type: 'release', task }));
  if (hasEnded(run)) return run.isClosed ? steps : [...steps, { type: 'close' }];
  if (run.phase.name === 'probing') return run.blocker === null ? [...steps, { type: 'probe' }] : steps;
  const [notice] = run.outbox;
  if (notice) steps.push({ type: 'post', notice });
  if (run.blocker !== null) return steps;

  const unstarted = run.tasks.filter(
    ({ state, agent, leftOver }) => state === 'working' && agent === null && leftOver === null,
  );
  for (const task of unstarted) if (!limits.isPaused(task)) steps.push({ type: 'start', task });
  const [first] = run.tasks
    .filter(({ state }) => state === 'validating')
    .sort((one, other) => one.submission - other.submission);
  if (first) steps.push({ type: 'merge', task: first });
  if (isAllMerged(run) && run.validated === null) steps.push({ type: 'integrate', epoch: run.epoch });
  // Measuring the old code waits while a validation is due, since they would compete for cores, ports and databases.
  const [untried] = steps.some(({ type }) => type === 'merge' || type === 'integrate') ? [] : unmeasured(run);
  if (untried) steps.push({ type: 'measure', task: untried });
  if (run.isApproved && run.isPrWanted) steps.push({ type: 'publish', epoch: run.epoch });
  return steps;
}

export function phaseOf(run: Run): { phase: TeamPhase; reason: string | null } {
  if (run.rounds?.halt) return { phase: 'blocked', reason: run.rounds.halt.cause };
  if (hasEnded(run))
    return { phase: 'done', reason: run.phase.name === 'handed-over' ? run.phase.advice : null };
  if (run.blocker !== null) return { phase: 'blocked', reason: run.blocker };
  const blocked = run.tasks.filter(({ state }) => state === 'blocked');
  if (blocked.length > 0 && !run.tasks.some((task) => isUnderWay(task) || task.state === 'ready')) {
    return {
      phase: 'blocked',
      reason: blocked.map((task) => `${nameOf(task)}: ${task.reason ?? ''}`).join('\n'),
    };
  }
  return { phase: run.validated === null ? 'active' : 'review', reason: null };
}

/** Whether nothing moves until the lead says so. */
export function awaitsLead(run: Run): boolean {
  if (run.phase.name !== 'running' || run.blocker !== null) return false;
  if (run.isApproved) return !run.isPrWanted;
  return (
    run.dispatch === 'lead' && run.tasks.some(({ state }) => state === 'ready') && !run.tasks.some(isUnderWay)
  );
}

function dispatched(run: Run, { maxParallel }: Limits): Run {
  const finished = new Set(run.tasks.filter(isFinished).map(({ id }) => id));
  let room = run.phase.name === 'probing' ? 0 : maxParallel - workOf(run).filter(isUnderWay).length;
  const nowReady: Task[] = [];
  const tasks = run.tasks.map((task): Task => {
    const isReady =
      task.state === 'ready' || (task.state === 'waiting' && task.dependsOn.every((id) => finished.has(id)));
    if (!isReady) return task;
    if ((run.dispatch === 'auto' || task.kind === 'fix') && room-- > 0) return { ...task, state: 'working' };
    if (task.state === 'ready') return task;
    nowReady.push(task);
    return { ...task, state: 'ready' };
  });
  if (tasks.every((task, index) => task === run.tasks[index])) return run;
  const next = { ...run, tasks };
  return run.dispatch === 'lead' && nowReady.length > 0 ? withNotice(next, null, say.leadsMove(next)) : next;
}

function afterReviews(run: Run): Run {
  if (run.validated === null || run.isApproved) return run;
  const reviews = run.tasks.filter(({ kind, state }) => kind === 'review' && state !== 'skipped');
  if (reviews.length < run.reviewers.length) {
    const added = run.reviewers.map((role) => {
      const id = `${role}-${run.tasks.filter((task) => task.kind === 'review' && task.role === role).length + 1}`;
      return newTask({ id, kind: 'review', title: 'Review', role, state: 'working', commit: run.validated });
    });
    return { ...run, tasks: [...run.tasks, ...added] };
  }
  if (!reviews.every(isFinished)) return run;

  const worst =
    VERDICTS.findLast((verdict) => reviews.some((review) => review.verdict === verdict)) ?? 'SHIP';
  if (worst === 'SHIP') {
    const approved: Run = { ...run, isApproved: true };
    return withNotice(approved, null, run.dispatch === 'lead' ? say.leadsMove(approved) : say.askForPrText());
  }
  const notes = reviews
    .filter(({ verdict }) => verdict !== 'SHIP')
    .map(({ role, verdict, summary }) => `${role} (${verdict ?? ''}): ${summary ?? 'no notes'}`)
    .join('\n\n');
  if (worst === 'BLOCKED') return { ...unreviewed(run), blocker: `The review blocked it. ${notes}` };
  return { ...unreviewed(run), findings: { text: notes, mergeFirst: null } };
}

function withFix(run: Run, { maxFixLoops }: Limits): Run {
  if (run.findings === null) return run;
  const { text, mergeFirst, isRequested = false } = run.findings;
  if (run.fixLoops >= maxFixLoops) {
    return {
      ...run,
      blocker: `It still needs fixing after ${run.fixLoops} fix loops (wishes.maxFixLoops). ${text}`,
    };
  }
  const fix = newTask({
    id: nextFixId(run),
    kind: 'fix',
    title: 'Fix the findings',
    role: 'fix',
    provider: providerOfFix(run, text),
    text,
    commit: mergeFirst,
    isRequested,
  });
  return { ...run, tasks: [...run.tasks, fix], findings: null, fixLoops: run.fixLoops + 1 };
}
