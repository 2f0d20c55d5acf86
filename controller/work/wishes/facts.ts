import type { CheckLog, FinalCheck } from '../../../protocol/runs';
import type { SandboxRefusal } from '../../../protocol/sandbox';
import type { Draft } from '../../domain/commits/draft';
import * as say from './notices';
import { questionOf } from './sandbox-refusals';
import { reloaded, type Reading } from './reload';
import type { Wording } from '../../domain/proposal/wording';
import {
  hasEnded,
  isFinished,
  remeasured,
  reopened,
  unreviewed,
  withNotice,
  withTask,
  type Ending,
  type Run,
  type Task,
} from '../../domain/run';
import { afterRoundFact, settled, type RoundFact } from './rounds/facts';
import { afterTaskFact, FRESH, nextRound, type TaskFact } from './task-facts';

const MAX_PASSED = 1000;

export type Fact =
  | (TaskFact & { task: string })
  | RoundFact
  | { type: 'probed' }
  | { type: 'posted'; number: number }
  | { type: 'passed'; digest: string }
  | { type: 'team-blocked'; reason: string; held?: string[]; refused?: SandboxRefusal[]; needsMessage?: true }
  | { type: 'message-given'; message: Draft }
  | { type: 'base-seen'; commit: string }
  | { type: 'final-checked'; epoch: number; check: FinalCheck & CheckLog }
  | { type: 'integrated'; epoch: number; commit: string; baseCommit: string }
  | { type: 'integration-failed'; epoch: number; findings: string; mergeFirst: string | null }
  | { type: 'branch-moved'; epoch?: number }
  | { type: 'lead-rested'; failure?: string }
  | ({ type: 'pr-wanted' } & Wording)
  | { type: 'ended'; epoch?: number; ending: Ending }
  | { type: 'closed' }
  /** The team as a whole goes on; blocked tasks stay as they are. */
  | { type: 'unblocked' }
  /** The blocked tasks go on too. `lost` are those whose agents can't be resumed. */
  | { type: 'continued'; lost: string[] }
  | { type: 'allowed'; files: string[] }
  | { type: 'agent-retried' }
  | ({ type: 'reloaded' } & Reading)
  | { type: 'revised'; findings: string; request: string | null };

/** The run after a fact. An outdated fact, such as the result of an earlier submission, changes nothing. */
export function afterFact(run: Run, fact: Fact): Run {
  if ('task' in fact) {
    const task = run.tasks.find(({ id }) => id === fact.task);
    return task ? afterTaskFact(run, task, fact) : run;
  }
  if ('epoch' in fact && fact.epoch !== run.epoch) return run;
  switch (fact.type) {
    case 'probed':
      return run.phase.name === 'probing' ? { ...run, phase: { name: 'running' } } : run;
    case 'posted':
      return { ...run, outbox: run.outbox.filter(({ number }) => number !== fact.number) };
    case 'passed':
      return { ...run, passed: [...run.passed, fact.digest].slice(-MAX_PASSED) };
    case 'team-blocked':
      return {
        ...run,
        blocker: run.blocker ?? fact.reason,
        held: fact.held ?? run.held,
        // Nothing is on offer that the reason does not show.
        refused: run.blocker === null ? fact.refused : run.refused,
        needsMessage: run.blocker === null ? fact.needsMessage : run.needsMessage,
        message: fact.needsMessage ? undefined : run.message,
      };
    case 'message-given':
      return { ...run, message: fact.message };
    case 'base-seen':
      return run.bases.includes(fact.commit) ? run : { ...run, bases: [...run.bases, fact.commit] };
    case 'final-checked':
      return finalChecked(run, fact.check);
    case 'integrated':
      return { ...run, validated: fact.commit, baseCommit: fact.baseCommit, message: undefined };
    case 'integration-failed':
      return { ...run, findings: { text: fact.findings, mergeFirst: fact.mergeFirst }, message: undefined };
    case 'branch-moved':
      return { ...unreviewed(run), finalCheck: null, message: undefined };
    case 'lead-rested':
      return afterLeadRested(run, fact.failure);
    case 'pr-wanted':
      return prWanted(run, fact);
    case 'ended':
      return settled({
        ...run,
        phase: fact.ending,
        ...(run.prWording && { prWording: { isByPerson: run.prWording.isByPerson } }),
        blocker: null,
        refused: undefined,
        needsMessage: undefined,
        held: [],
        outbox: [],
      });
    case 'closed':
      return { ...run, isClosed: hasEnded(run) };
    case 'unblocked':
      return unblocked(run);
    case 'continued':
      return continued(run, fact.lost);
    case 'allowed':
      return allowed(run, fact.files);
    case 'agent-retried':
      return { ...run, retries: run.retries + 1 };
    case 'reloaded':
      return reloaded(run, fact);
    case 'revised':
      return fact.request !== null && fact.request === run.lastRevision
        ? run
        : revised(run, fact.findings, fact.request);
    default:
      return afterRoundFact(run, fact);
  }
}

/**
 * Stores the final check. A pass also counts for checks that a reload added to a merged
 * group, which run nowhere else.
 */
function finalChecked(run: Run, finalCheck: FinalCheck & CheckLog): Run {
  const tasks = run.tasks.map((task): Task => {
    const isOwed = task.state === 'merged' && task.checks.some(({ after }) => after === null);
    if (!finalCheck.passed || !isOwed || task.standing !== 'planned') return task;
    return { ...task, checks: task.checks.map((check) => ({ ...check, after: 'passed' })) };
  });
  return { ...run, tasks, finalCheck };
}

function revised(run: Run, findings: string, request: string | null): Run {
  return {
    ...reopened(run),
    findings: {
      text: [run.findings?.text, findings].filter(Boolean).join('\n\n'),
      mergeFirst: null,
      isRequested: true,
    },
    lastRevision: request,
  };
}

function prWanted(run: Run, { prose, title, isDraft }: Wording): Run {
  const given = {
    ...(prose && { isByPerson: prose.by === 'person' }),
    ...(title && { title }),
    ...(isDraft && { isDraft }),
  };
  return {
    ...run,
    isPrWanted: run.isApproved,
    leadText: prose?.text ?? run.leadText,
    prWording: { ...run.prWording, ...given },
    leadSilences: 0,
  };
}

function afterLeadRested(run: Run, failure: string | undefined): Run {
  if (run.dispatch === 'auto') return { ...run, isPrWanted: run.isApproved };
  if (failure !== undefined) return { ...run, blocker: run.blocker ?? `The lead failed. ${failure}` };
  if (run.leadSilences === 0) return withNotice({ ...run, leadSilences: 1 }, null, say.leadsMove(run));
  return {
    ...run,
    blocker:
      run.blocker ?? `The lead did not make the next move, also after a reminder. ${say.leadsMove(run)}`,
  };
}

function unblocked(run: Run): Run {
  // A check that the sandbox stopped on the old code has no result there yet.
  const afresh = (task: Task): Task =>
    run.refused && !isFinished(task) ? { ...remeasured(task), isMeasured: false } : remeasured(task);
  return {
    ...run,
    tasks: run.blocker === null ? run.tasks : run.tasks.map(afresh),
    blocker: null,
    refused: undefined,
    needsMessage: undefined,
    answered: run.refused ? [...(run.answered ?? []), ...run.refused.map(questionOf)] : run.answered,
    held: [],
    leadSilences: 0,
    fixLoops: run.blocker && run.findings ? -1 : run.fixLoops,
  };
}

function continued(run: Run, lost: string[]): Run {
  let next = unblocked(run);
  for (const task of run.tasks.filter(({ state }) => state === 'blocked')) {
    next = withTask(next, task.id, remeasured(task));
    // A task without an agent to resume gets a new one, which keeps the worktree and whatever is in it.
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

/** Lets files through. A task that was blocked only by them is validated again without waking its agent. */
function allowed(run: Run, files: string[]): Run {
  const allowedFiles = [...new Set([...run.allowedFiles, ...files])];
  let next: Run = { ...run, allowedFiles };
  for (const task of run.tasks.filter(({ held }) => held.length > 0)) {
    const held = task.held.filter((file) => !allowedFiles.includes(file));
    next = withTask(next, task.id, { held });
    if (held.length === 0 && task.state === 'blocked')
      next = afterFact(next, { type: 'signalled-done', task: task.id, summary: null, reason: null });
  }
  return next;
}
