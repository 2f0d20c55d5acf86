import { isDeepStrictEqual } from 'node:util';
import { isProof, type CheckLog, type CheckResult, type ReviewVerdict } from '../../../protocol/runs';
import { describeRefusal, type Draft, type MessageRefusal } from '../../domain/commits/draft';
import * as say from './notices';
import {
  isFinished,
  isUnderWay,
  suiteOf,
  untried,
  withNotice,
  withTask,
  type Objection,
  type Run,
  type Task,
  type TestChange,
} from '../../domain/run';
import type { Stranded } from '../../domain/stranded';
import { answersIn } from './rounds/answers';
import { withoutChange } from './rounds/facts';

const MAX_FAILURES = 3;
const MAX_UNRESOLVED = 3;
const MAX_HOLDS = 3;
const MAX_REFUSED_MESSAGES = 4;

/** The result of each check's command. A command that is missing did not run to its end. */
export type Results = [command: string, result: CheckResult][];

/** Something that happened to one task. */
export type TaskFact =
  | { type: 'dispatched' }
  | { type: 'started'; round: number; agent: string; from: string; ranOn?: Task['ranOn'] }
  | { type: 'measured'; commit: string; suite: string[]; results: Results }
  | { type: 'signalled-done'; summary: string | null; reason: string | null; message?: Draft }
  | { type: 'verdict'; verdict: ReviewVerdict; notes: string | null }
  | { type: 'new-files'; submission: number; files: string[]; stranded?: Stranded[] }
  | { type: 'held'; submission: number; files: string[]; output: string }
  | { type: 'tainted-history'; submission: number; output: string }
  | {
      type: 'message-refused';
      submission: number;
      refusal: MessageRefusal;
      convention: string;
      isMerge: boolean;
    }
  | {
      type: 'committed';
      submission: number;
      leftOut: string[];
      withheld: string[];
      stranded?: Stranded[];
      isEmpty: boolean;
    }
  | { type: 'checked'; submission: number; results: Results; log: CheckLog }
  | { type: 'tests-changed'; submission: number; change: TestChange }
  | { type: 'tests-restored' }
  | { type: 'merge-passed'; submission: number; commit: string; testChange: TestChange | null }
  | { type: 'merged'; submission: number; testChange: TestChange | null }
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
      // Keep the first start commit, because a new agent may take over the worktree of a lost one.
      return task.round === fact.round
        ? change({ agent: fact.agent, ranOn: fact.ranOn, startCommit: task.startCommit ?? fact.from })
        : run;
    case 'measured': {
      if (task.startCommit !== fact.commit || !isDeepStrictEqual(suiteOf(task), fact.suite)) return run;
      const results = new Map(fact.results);
      const checks = task.checks.map((check) => ({ ...check, before: results.get(check.command) ?? null }));
      return change({ checks, isMeasured: true });
    }
    case 'signalled-done':
      return canSubmit(task) ? submitted(run, task, fact) : run;
    case 'new-files':
      return object(run, task, 'new-files', say.newFiles(fact.files, fact.stranded ?? []));
    case 'held':
      return afterHold(run, task, fact.files, fact.output);
    case 'tainted-history':
      return object(run, task, 'history', say.taintedHistory(fact.output));
    case 'message-refused':
      return afterRefusedMessage(run, task, fact);
    case 'committed':
      return afterCommit(run, task, fact);
    case 'checked': {
      const results = new Map(fact.results);
      const checks = task.checks.map((check) => ({ ...check, after: results.get(check.command) ?? null }));
      return change({ checks, log: fact.log });
    }
    case 'tests-changed':
      return object(
        change({ testChange: fact.change, explanation: null }),
        task,
        'tests-changed',
        say.testsChanged(fact.change),
      );
    case 'tests-restored':
      return change({ testChange: null });
    case 'verdict':
      if (task.kind !== 'review' || isFinished(task)) return run;
      return change({
        state: 'merged',
        verdict: fact.verdict,
        summary: fact.notes,
        reason: null,
        leftOver: task.round,
      });
    case 'merge-passed':
      return change({
        passedMerge: { submission: fact.submission, commit: fact.commit, testChange: fact.testChange },
      });
    case 'merged':
      return {
        ...change({
          state: 'merged',
          attempts: task.attempts + 1,
          leftOver: task.round,
          testChange: fact.testChange,
          // After a retry, measure again any check that counts as proof: its earlier failure may not
          // have been due to the code.
          isMeasured: task.isMeasured && (task.attempts === 0 || !task.checks.some(isProof)),
        }),
        finalCheck: null,
      };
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
      return isWorking || task.state === 'ready' ? block(change({ isEmpty: false }), task, fact.reason) : run;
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
      const changes = {
        ...nextRound(task),
        ...unworked(task),
        state,
        leftOver: task.leftOver ?? task.round,
      } as const;
      return { ...change(state === 'waiting' ? { ...changes, attempts: 0 } : changes), outbox };
    }
    case 'released':
      return change({ leftOver: null, rescue: fact.rescue ?? task.rescue });
  }
}

/**
 * Whether `done` is accepted. It is during a validation, to take in later changes, and from a blocked agent
 * that may have fixed its work.
 */
export function canSubmit(task: Task): boolean {
  return task.kind !== 'review' && (isUnderWay(task) || (task.state === 'blocked' && task.agent !== null));
}

function submitted(
  run: Run,
  task: Task,
  { summary, reason, message }: TaskFact & { type: 'signalled-done' },
): Run {
  const submission = run.counter + 1;
  // A reason given in answer to an objection about files or a message does not count as explaining a changed test.
  const isAboutFiles = ['new-files', 'history', 'message'].includes(task.objections.at(-1) ?? '');
  const next = withTask(run, task.id, {
    state: 'validating',
    submission,
    silences: 0,
    reason: null,
    held: [],
    heldFor: null,
    isEmpty: false,
    testChange: null,
    summary: summary ?? task.summary,
    // A later `done`, as after an objection, seldom repeats the answers.
    ...(run.rounds?.current?.fix === task.id && {
      answers: { ...task.answers, ...answersIn(reason ?? ''), ...answersIn(summary ?? '') },
    }),
    ...(message && { message: { ...message, submission } }),
    explanation: (isAboutFiles ? null : reason) ?? task.explanation,
  });
  return { ...next, counter: submission };
}

/** Sends the work back to its agent with an objection. That uses up none of its tries. */
function object(run: Run, task: Task, objection: Objection, text: string): Run {
  const objections = [...task.objections, objection];
  return withNotice(withTask(run, task.id, { state: 'working', objections }), task.id, text);
}

/**
 * The validation goes on if the work changed something, or its agent said why not. A fix that a person asked
 * for must change something.
 */
function afterCommit(
  run: Run,
  task: Task,
  { leftOut, withheld, stranded = [], isEmpty }: TaskFact & { type: 'committed' },
): Run {
  const noted = withTask(run, task.id, { leftOut, withheld, stranded, isEmpty });
  const { explanation, isRequested, objections } = task;
  const isFinal = explanation !== null || objections.includes('no-change');
  if (isEmpty && isFinal && run.rounds?.current?.fix === task.id) return withoutChange(noted, task);
  if (!isEmpty || (explanation !== null && !isRequested)) return noted;
  if (explanation !== null) return block(noted, task, `It changed nothing. Its agent says: ${explanation}`);
  return objections.includes('no-change')
    ? block(noted, task, 'It changed nothing, and its agent gave no reason, also when asked.')
    : object(noted, task, 'no-change', say.noChange(task));
}

/**
 * Sends back work that must not be published. It counts as the `history` objection, since its notice
 * already announces the squash.
 */
function afterHold(run: Run, task: Task, held: string[], output: string): Run {
  const holds = task.holds + 1;
  const counted = withTask(run, task.id, { held, heldFor: output, holds });
  return holds < MAX_HOLDS
    ? object(counted, task, 'history', say.held(output))
    : block(counted, task, `It came back ${holds} times.`);
}

/** Asks for another message, which uses up no try. One that the agent did not write goes back to its writer. */
function afterRefusedMessage(run: Run, task: Task, fact: TaskFact & { type: 'message-refused' }): Run {
  const { refusal, convention, isMerge } = fact;
  const next = withTask(run, task.id, { message: undefined });
  const count = task.objections.filter((objection) => objection === 'message').length + 1;
  const isForAgent = refusal.by === 'genie' || refusal.by === 'agent';
  if (isForAgent && count < MAX_REFUSED_MESSAGES)
    return object(next, task, 'message', say.refusedMessage(refusal, convention, isMerge));
  const times = isForAgent ? `A hook refused its commit message ${count} times. ` : '';
  const remedy = `Give another message with 'genie done ${task.id} --message "<message>"'.`;
  return block(next, task, `${times}${describeRefusal(refusal)}\n${convention} ${remedy}`);
}

/** Counts a failed validation. The next try is new work, so earlier objections and explanations are dropped. */
function afterFailure(run: Run, task: Task, output: string): Run {
  const failures = task.failures + 1;
  const counted = withTask(run, task.id, {
    state: 'working',
    failures,
    attempts: task.attempts + 1,
    objections: [],
    explanation: null,
  });
  if (failures < MAX_FAILURES)
    return withNotice(counted, task.id, say.failedValidation(task, output, MAX_FAILURES - failures));
  return block(counted, task, `Its validation failed ${failures} times. ${output}`);
}

/**
 * Counts an unresolved conflict. It uses up no validation try, but has its own limit so that
 * it can't repeat for ever.
 */
function afterUnresolved(run: Run, task: Task, output: string): Run {
  const unresolved = task.unresolved + 1;
  const counted = withTask(run, task.id, { state: 'working', unresolved });
  if (unresolved < MAX_UNRESOLVED) return withNotice(counted, task.id, say.unresolvedConflict(output));
  return block(counted, task, `Its conflict came back unresolved ${unresolved} times. ${output}`);
}

/**
 * Blocks the task. If files are held back, the reason starts with the findings, so that a person sees
 * them before allowing any.
 */
function block(run: Run, task: Task, cause: string): Run {
  const { heldFor } = run.tasks.find(({ id }) => id === task.id) ?? task;
  const reason = heldFor === null ? cause : `Its work must not be published. ${heldFor}\n${cause}`;
  return withNotice(
    withTask(run, task.id, { state: 'blocked', reason }),
    null,
    say.blockedTask(task, reason),
  );
}

export const FRESH = {
  failures: 0,
  unresolved: 0,
  holds: 0,
  held: [],
  heldFor: null,
  objections: [],
  explanation: null,
  silences: 0,
  escalated: null,
  conflictWith: null,
  reason: null,
} satisfies Partial<Task>;

/** The changes that make a task forget its work and its evidence, for a reset or a skip. */
function unworked(task: Task): Partial<Task> {
  return {
    checks: suiteOf(task).map(untried),
    startCommit: null,
    isMeasured: false,
    summary: null,
    answers: undefined,
    message: undefined,
    leftOut: [],
    withheld: [],
    stranded: [],
    isEmpty: false,
    testChange: null,
    passedMerge: undefined,
    log: null,
  };
}

export function nextRound({ round }: Task): Partial<Task> {
  return { ...FRESH, round: round + 1, agent: null };
}
