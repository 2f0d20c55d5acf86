import type { Check, ReviewVerdict } from '../../protocol/runs';
import * as say from './notices';
import {
  groupFields,
  isFinished,
  isUnderWay,
  newTask,
  withNotice,
  withTask,
  type Group,
  type Run,
  type Task,
} from './run';

const MAX_FAILURES = 3;
const MAX_PASSED = 1000;

/** Something that happened to one task. */
export type TaskFact =
  | { type: 'dispatched' }
  | { type: 'started'; round: number; agent: string }
  | { type: 'signalled-done'; summary: string | null }
  | { type: 'verdict'; verdict: ReviewVerdict; notes: string | null }
  | { type: 'merged'; submission: number }
  | { type: 'failed'; submission: number; output: string }
  | { type: 'conflicted'; submission: number; tip: string; files: string[] }
  | { type: 'blocked'; reason: string }
  | { type: 'rested' }
  | { type: 'stuck'; prompt: string; need: string }
  | { type: 'reset' }
  | { type: 'skipped' }
  | { type: 'released'; rescue: string | null };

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

function afterTaskFact(run: Run, task: Task, fact: TaskFact): Run {
  const change = (changes: Partial<Task>): Run => withTask(run, task.id, changes);
  const isWorking = task.state === 'working';
  if ('submission' in fact && (task.state !== 'validating' || task.submission !== fact.submission))
    return run;
  switch (fact.type) {
    case 'dispatched':
      return task.state === 'ready' ? { ...change({ state: 'working' }), leadSilences: 0 } : run;
    case 'started':
      return task.round === fact.round ? change({ agent: fact.agent }) : run;
    case 'signalled-done': {
      // A second `done` takes in what was changed since the first.
      if (!isUnderWay(task) || task.kind === 'review') return run;
      const submission = run.counter + 1;
      const changes = {
        state: 'validating',
        submission,
        silences: 0,
        summary: fact.summary ?? task.summary,
      } as const;
      return { ...change(changes), counter: submission };
    }
    case 'verdict':
      if (task.kind !== 'review' || isFinished(task)) return run;
      return change({
        state: 'merged',
        verdict: fact.verdict,
        summary: fact.notes,
        reason: null,
        leftOver: task.round,
      });
    case 'merged':
      return change({ state: 'merged', attempts: task.attempts + 1, leftOver: task.round });
    case 'failed':
      return afterFailure(run, task, fact.output);
    case 'conflicted': {
      const text = say.conflict(fact.files);
      // The same conflict again means that it was not resolved.
      if (task.conflictWith === fact.tip) return afterFailure(run, task, text);
      return withNotice(change({ state: 'working', conflictWith: fact.tip }), task.id, text);
    }
    case 'blocked':
      return isWorking || task.state === 'ready' ? block(run, task, fact.reason) : run;
    case 'rested':
      if (!isWorking) return run;
      if (task.silences >= 2)
        return block(run, task, `Its agent stopped working without a signal, also after a reminder.`);
      return task.silences === 0
        ? withNotice(change({ silences: 1 }), task.id, say.reminder(task))
        : withNotice(change({ silences: 2 }), null, say.silentMember(task));
    case 'stuck':
      if (!isWorking) return run;
      if (task.escalated === fact.prompt)
        return block(run, task, `Its agent is stuck, and nobody got it going: ${fact.need}`);
      return withNotice(change({ escalated: fact.prompt }), null, say.stuckMember(task, fact.need));
    case 'reset':
    case 'skipped': {
      if (isFinished(task) || (task.state === 'validating' && run.blocker === null)) return run;
      const state = fact.type === 'reset' ? 'waiting' : 'skipped';
      const outbox = run.outbox.filter((notice) => notice.task !== task.id);
      return {
        ...change({ ...nextRound(task), state, summary: null, leftOver: task.leftOver ?? task.round }),
        outbox,
      };
    }
    case 'released':
      return change({ leftOver: null, rescue: fact.rescue ?? task.rescue });
  }
}

function afterFailure(run: Run, task: Task, output: string): Run {
  const failures = task.failures + 1;
  const counted = withTask(run, task.id, { state: 'working', failures, attempts: task.attempts + 1 });
  if (failures < MAX_FAILURES)
    return withNotice(counted, task.id, say.failedValidation(output, MAX_FAILURES - failures));
  return block(counted, task, `Its validation failed ${MAX_FAILURES} times. ${output}`);
}

function block(run: Run, task: Task, reason: string): Run {
  return withNotice(
    withTask(run, task.id, { state: 'blocked', reason }),
    null,
    say.blockedTask(task, reason),
  );
}

const FRESH = { failures: 0, silences: 0, escalated: null, conflictWith: null, reason: null };

function nextRound({ round }: Task): Partial<Task> {
  return { ...FRESH, round: round + 1, agent: null };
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
