import type { Check } from '../../protocol/runs';
import * as say from './notices';
import {
  groupFields,
  isFinished,
  newTask,
  withNotice,
  withTask,
  type Group,
  type Run,
  type Task,
} from './run';
import { afterTaskFact, FRESH, nextRound, type TaskFact } from './task-facts';

const MAX_PASSED = 1000;

export type Fact =
  | (TaskFact & { task: string })
  | { type: 'posted'; number: number }
  | { type: 'passed'; digest: string }
  /** `of` is a task, or null for the final check. */
  | { type: 'checked'; of: string | null; check: Check }
  | { type: 'team-blocked'; reason: string }
  | { type: 'integrated'; epoch: number; commit: string; baseCommit: string }
  | { type: 'integration-failed'; epoch: number; findings: string; mergeFirst: string | null }
  | { type: 'branch-moved'; epoch?: number }
  | { type: 'lead-rested' }
  | { type: 'pr-wanted'; text: string | null }
  | { type: 'ended'; epoch?: number; outcome: string }
  | { type: 'closed' }
  /** `lost` are the tasks whose agents can't be resumed. */
  | { type: 'continued'; lost: string[] }
  | { type: 'agent-retried' }
  | { type: 'reloaded'; groups: Group[]; reviewers: string[] }
  | { type: 'revised'; findings: string; request: string | null };

/** The run after a fact. One that has been overtaken, such as the result of an earlier submission, changes nothing. */
export function afterFact(run: Run, fact: Fact): Run {
  if ('task' in fact) {
    const task = run.tasks.find(({ id }) => id === fact.task);
    return task ? afterTaskFact(run, task, fact) : run;
  }
  if ('epoch' in fact && fact.epoch !== run.epoch) return run;
  switch (fact.type) {
    case 'posted':
      return { ...run, outbox: run.outbox.filter(({ number }) => number !== fact.number) };
    case 'passed':
      return { ...run, passed: [...run.passed, fact.digest].slice(-MAX_PASSED) };
    case 'checked':
      return fact.of === null
        ? { ...run, finalCheck: fact.check }
        : withTask(run, fact.of, { check: fact.check });
    case 'team-blocked':
      return { ...run, blocker: run.blocker ?? fact.reason };
    case 'integrated':
      return { ...run, validated: fact.commit, baseCommit: fact.baseCommit };
    case 'integration-failed':
      return { ...run, findings: { text: fact.findings, mergeFirst: fact.mergeFirst } };
    case 'branch-moved':
      return unreviewed(run);
    case 'lead-rested':
      return afterLeadRested(run);
    case 'pr-wanted':
      return { ...run, isPrWanted: run.isApproved, leadText: fact.text ?? run.leadText, leadSilences: 0 };
    case 'ended':
      return { ...run, outcome: fact.outcome, blocker: null, outbox: [] };
    case 'closed':
      return { ...run, isClosed: run.outcome !== null };
    case 'continued':
      return continued(run, fact.lost);
    case 'agent-retried':
      return { ...run, retries: run.retries + 1 };
    case 'reloaded':
      return reloaded(run, fact.groups, fact.reviewers);
    case 'revised': {
      if (fact.request !== null && fact.request === run.lastRevision) return run;
      const findings = {
        text: [run.findings?.text, fact.findings].filter(Boolean).join('\n\n'),
        mergeFirst: null,
      };
      // What a person asks for is no loop, so it is not counted as one.
      const { tasks, ...rest } = unreviewed(run);
      // Groups that `team done` cut off stay as they were left.
      const kept = tasks.map((task): Task =>
        run.outcome === null || isFinished(task) ? task : { ...task, state: 'skipped' },
      );
      return {
        ...rest,
        tasks: kept,
        // The lead was stopped at the end, and can't call for the pull request again.
        dispatch: run.outcome === null ? run.dispatch : 'auto',
        findings,
        lastRevision: fact.request,
        fixLoops: -1,
        blocker: null,
        outcome: null,
        isClosed: false,
      };
    }
  }
}

/** Back to before the final check: a verdict holds only for the commit that it was given on. */
export function unreviewed(run: Run): Run {
  const tasks = run.tasks.map((task): Task => {
    if (task.kind !== 'review' || task.state === 'skipped') return task;
    return { ...task, state: 'skipped', leftOver: isFinished(task) ? task.leftOver : task.round };
  });
  const outbox = run.outbox.filter((notice) => tasks.find(({ id }) => id === notice.task)?.kind !== 'review');
  return {
    ...run,
    tasks,
    outbox,
    epoch: run.epoch + 1,
    validated: null,
    isApproved: false,
    isPrWanted: false,
  };
}

function afterLeadRested(run: Run): Run {
  if (run.dispatch === 'auto') return { ...run, isPrWanted: run.isApproved };
  if (run.leadSilences === 0) return withNotice({ ...run, leadSilences: 1 }, null, say.leadsMove(run));
  return {
    ...run,
    blocker:
      run.blocker ?? `The lead did not make the next move, also after a reminder. ${say.leadsMove(run)}`,
  };
}

function continued(run: Run, lost: string[]): Run {
  let next: Run = {
    ...run,
    blocker: null,
    leadSilences: 0,
    fixLoops: run.blocker && run.findings ? -1 : run.fixLoops,
  };
  for (const task of run.tasks.filter(({ state }) => state === 'blocked')) {
    // The worktree stays, with whatever is in it.
    if (task.agent === null || lost.includes(task.id)) {
      next = withTask(next, task.id, {
        ...nextRound(task),
        state: task.kind === 'review' ? 'working' : 'waiting',
      });
    } else {
      next = withNotice(withTask(next, task.id, { ...FRESH, state: 'working' }), task.id, say.goOn(task));
    }
  }
  return next;
}

/** What is merged stays merged; a group that has started keeps its agent, and hears of the change. */
function reloaded(run: Run, groups: Group[], reviewers: string[]): Run {
  const known = new Map(run.tasks.filter(({ kind }) => kind === 'group').map((task) => [task.id, task]));
  let next: Run = { ...unreviewed(run), reviewers };
  const renewed = groups.map((group): Task => {
    const [task, fields] = [known.get(group.id), groupFields(group)];
    known.delete(group.id);
    if (!task) return newTask({ kind: 'group', ...fields });
    if (task.agent !== null && !isFinished(task) && task.text !== group.text)
      next = withNotice(next, task.id, say.changedGroup(group.text));
    return { ...task, ...fields, state: task.state === 'ready' ? 'waiting' : task.state };
  });
  const dropped = [...known.values()].map((task): Task => {
    return isFinished(task)
      ? { ...task, validation: null }
      : { ...task, state: 'skipped', leftOver: task.leftOver ?? task.round };
  });
  return { ...next, tasks: [...renewed, ...dropped, ...next.tasks.filter(({ kind }) => kind !== 'group')] };
}
