// How a run goes into a round for its pull request, and comes out of it.
import { isDeepStrictEqual } from 'node:util';
import { NO_ROUNDS, type Reply, type Round, type Rounds } from '../../../domain/rounds';
import { hasEnded, isFinished, nextFixId, reopened, type Run, type Task } from '../../../domain/run';
import { answersIn } from './answers';
import { isRetryDue, outageAfter } from './outage';

const MAX_TRIED = 1000;

export type RoundFact =
  | {
      type: 'round-begun';
      epoch: number;
      round: Omit<Round, 'fix' | 'validated'>;
      /** Null if the base is only to be merged in. */
      findings: string | null;
    }
  | ({ type: 'stood'; epoch: number } & Pick<Rounds, 'halt' | 'waitsFor'>)
  | { type: 'rounds-granted' }
  | { type: 'replied'; comments: string[] }
  | { type: 'taken-in' }
  | { type: 'cut-off'; cause: string }
  /** GitHub has answered, at that time by its clock. */
  | { type: 'reached'; at: string }
  | { type: 'pull-request-ended'; isMerged: boolean };

export function roundsOf(run: Run): Rounds {
  return run.rounds ?? NO_ROUNDS;
}

/** Whether a round may begin: the run has ended, and not because a person stopped it. */
export function isBetweenRounds(run: Run): boolean {
  return hasEnded(run) && run.phase.name !== 'stopped';
}

export function afterRoundFact(run: Run, fact: RoundFact): Run {
  const rounds = roundsOf(run);
  switch (fact.type) {
    case 'round-begun':
      return isBetweenRounds(run) ? begun(run, fact) : run;
    case 'stood':
      return isBetweenRounds(run) ? withRounds(run, { halt: fact.halt, waitsFor: fact.waitsFor }) : run;
    case 'rounds-granted':
      return withRounds(run, { count: 0, tried: [], halt: null });
    case 'replied':
      return withRounds(run, {
        replies: rounds.replies.filter(({ comments }) => !comments.some((id) => fact.comments.includes(id))),
      });
    case 'taken-in':
      return hasEnded(run) && run.finalCheck ? { ...run, finalCheck: null } : run;
    case 'cut-off':
      return cutOff(run, fact.cause);
    case 'reached':
      return reached(run, fact.at);
    case 'pull-request-ended':
      return afterPullRequestEnded(run, fact.isMerged);
  }
}

/** For a run that has just ended. Only a round that was published, as `pushed` or without a push, has dealt with anything. */
export function settled(run: Run, pushed = run.validated): Run {
  const { current, handled, tried, replies } = roundsOf(run);
  const idle = { current: null, halt: null, waitsFor: null, outage: null };
  if (!current || run.phase.name !== 'published') return withRounds(run, idle);
  const fix = run.tasks.find(({ id, state }) => id === current.fix && state === 'merged');
  const due = current.asks.map((ask): Reply => {
    return {
      ...ask,
      answer: fix ? answerOf(fix, ask.number, current) : null,
      from: current.head,
      to: pushed ?? current.head,
      base: run.baseCommit ?? current.head,
    };
  });
  return withRounds(run, {
    ...idle,
    handled: [...handled, ...current.asks.flatMap(({ comments }) => comments)],
    tried: [...tried, ...current.checks].slice(-Math.max(MAX_TRIED, current.checks.length)),
    replies: [...replies, ...due],
  });
}

/**
 * For a round whose agent has changed nothing. Unless a person has added work, it ends without a push, which
 * would only have the same checks fail on a new commit.
 */
export function withoutChange(run: Run, task: Task): Run {
  const tasks = run.tasks.map((each): Task =>
    each.id === task.id ? { ...each, state: 'merged', leftOver: each.round } : each,
  );
  const isLast = run.findings === null && tasks.findLast(({ kind }) => kind === 'fix')?.id === task.id;
  if (!isLast) return { ...run, tasks };
  const validated = roundsOf(run).current?.validated ?? null;
  const isApproved = validated !== null;
  return settled({ ...run, tasks, validated, isApproved, phase: { name: 'published' }, outbox: [] }, null);
}

function begun(run: Run, { round, findings }: RoundFact & { type: 'round-begun' }): Run {
  const current = { ...round, fix: findings === null ? null : nextFixId(run), validated: run.validated };
  return withRounds(
    { ...reopened(run), findings: findings === null ? null : { text: findings, mergeFirst: null } },
    { current, count: roundsOf(run).count + 1 },
  );
}

function cutOff(run: Run, cause: string): Run {
  if (run.blocker !== null || hasEnded(run)) return run;
  const outage = outageAfter(roundsOf(run).outage, cause);
  return withRounds({ ...run, blocker: outage.blocker }, { outage });
}

function reached(run: Run, at: string): Run {
  const { outage } = roundsOf(run);
  if (!outage || !isRetryDue(run, at)) return run;
  return withRounds(
    { ...run, blocker: null },
    { outage: { ...outage, retries: outage.retries + 1, retriedAt: at } },
  );
}

/** A merge ends all work. Closing ends only a round that genie began by itself. */
function afterPullRequestEnded(run: Run, isMerged: boolean): Run {
  if (hasEnded(run)) return settled(run);
  if (!isMerged && !roundsOf(run).current) return run;
  return settled({
    ...run,
    phase: { name: 'stopped' },
    tasks: run.tasks.map((task): Task => (isFinished(task) ? task : { ...task, state: 'skipped' })),
    findings: null,
    blocker: null,
    refused: undefined,
    needsMessage: undefined,
    held: [],
    outbox: [],
  });
}

/** An agent that changed nothing is not quoted with what it claims to have done, only with its reason. */
function answerOf(
  { isEmpty, explanation, summary, answers }: Task,
  number: number,
  round: Round,
): string | null {
  if (!isEmpty)
    return answers?.[number] ?? (round.asks.length === 1 && round.checks.length === 0 ? summary : null);
  const reasons = answersIn(explanation ?? '');
  return Object.keys(reasons).length > 0 ? (reasons[number] ?? null) : explanation;
}

/** The run keeps its identity if nothing changes, so that nothing is stored. */
function withRounds(run: Run, changes: Partial<Rounds>): Run {
  const rounds = { ...roundsOf(run), ...changes };
  return isDeepStrictEqual(rounds, roundsOf(run)) ? run : { ...run, rounds };
}
