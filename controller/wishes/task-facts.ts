import type { ReviewVerdict } from '../../protocol/runs';
import * as say from './notices';
import { isFinished, isUnderWay, withNotice, withTask, type Run, type Task } from './run';

const MAX_FAILURES = 3;
const MAX_UNRESOLVED = 3;

/** Something that happened to one task. */
export type TaskFact =
  | { type: 'dispatched' }
  | { type: 'started'; round: number; agent: string }
  | { type: 'signalled-done'; summary: string | null }
  | { type: 'verdict'; verdict: ReviewVerdict; notes: string | null }
  | { type: 'merged'; submission: number }
  | { type: 'failed'; submission: number; output: string }
  | { type: 'conflicted'; submission: number; tip: string; files: string[] }
  | { type: 'unresolved'; submission: number; output: string }
  | { type: 'blocked'; reason: string }
  | { type: 'rested' }
  | { type: 'stuck'; prompt: string; need: string }
  | { type: 'reset' }
  | { type: 'skipped' }
  | { type: 'released'; rescue: string | null };

export function afterTaskFact(run: Run, task: Task, fact: TaskFact): Run {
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
      if (task.conflictWith === fact.tip) return afterUnresolved(run, task, text);
      return withNotice(change({ state: 'working', conflictWith: fact.tip, unresolved: 0 }), task.id, text);
    }
    case 'unresolved':
      return afterUnresolved(run, task, fact.output);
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

/** No validation ran, so it uses up none of their tries. It has its own, or it could come back for ever. */
function afterUnresolved(run: Run, task: Task, output: string): Run {
  const unresolved = (task.unresolved ?? 0) + 1;
  const counted = withTask(run, task.id, { state: 'working', unresolved });
  if (unresolved < MAX_UNRESOLVED) return withNotice(counted, task.id, say.unresolvedConflict(output));
  return block(counted, task, `Its conflict came back unresolved ${MAX_UNRESOLVED} times. ${output}`);
}

function block(run: Run, task: Task, reason: string): Run {
  return withNotice(
    withTask(run, task.id, { state: 'blocked', reason }),
    null,
    say.blockedTask(task, reason),
  );
}

export const FRESH = {
  failures: 0,
  unresolved: 0,
  silences: 0,
  escalated: null,
  conflictWith: null,
  reason: null,
};

export function nextRound({ round }: Task): Partial<Task> {
  return { ...FRESH, round: round + 1, agent: null };
}
