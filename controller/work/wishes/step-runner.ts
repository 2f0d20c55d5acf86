import { setTimeout as pause } from 'node:timers/promises';
import { GenieError, messageOf } from '../../../protocol/errors';
import { isDiskFull } from '../../support/disk-full';
import { outageIn } from '../../system/store/outage';
import type { Log } from '../../support/log';
import type { StepContext, StepDependencies, TeamRun } from './context';
import type { Fact } from './facts';
import { suiteOf } from '../../domain/run';
import { isOutage } from './rounds/outage';
import { blockedBy, isForPerson } from './sandbox-refusals';
import type { Step } from './scheduler';
import { close, post, release, start } from './steps/agents';
import { measure, probe } from './steps/baseline';
import { integrate } from './steps/integration';
import { publish } from './steps/publication';
import { merge } from './steps/submission';

const RETRY_MS = 1000;

interface Flight {
  signature: string;
  controller: AbortController;
  ended: Promise<void>;
}

/** Runs the due steps of one run, never the same one twice at once, and aborts those that are no longer due. */
export class StepRunner {
  /**
   * The running steps, by the resource that each has to itself: a task's worktree, the baseline
   * checkout or the team's branch.
   */
  private readonly flights = new Map<string, Flight>();

  constructor(
    private readonly deps: StepDependencies & { log: Log },
    private readonly current: TeamRun,
    /** Stores facts; with none, only looks at the run again. */
    private readonly apply: (facts: Fact[]) => Promise<void>,
  ) {}

  keepUpWith(due: Step[]): void {
    const signatures = due.map(signatureOf);
    for (const { signature, controller } of this.flights.values())
      if (!signatures.includes(signature)) controller.abort();
    for (const step of due) {
      const key = resourceOf(step);
      if (this.flights.has(key)) continue;
      const controller = new AbortController();
      const ended = this.fly(step, controller.signal).finally(() => {
        this.flights.delete(key);
        this.apply([]).catch(() => undefined);
      });
      this.flights.set(key, { signature: signatureOf(step), controller, ended });
    }
  }

  /** Aborts every step, and resolves when all have ended. */
  async halt(): Promise<void> {
    this.keepUpWith([]);
    await Promise.all([...this.flights.values()].map(({ ended }) => ended));
  }

  private async fly(step: Step, signal: AbortSignal): Promise<void> {
    const { log } = this.deps;
    const context: StepContext = {
      ...this.deps,
      current: this.current,
      signal,
      report: (fact) => this.apply([fact]),
    };
    try {
      const facts = await perform(context, step)
        .catch(async (error: unknown) => {
          // Retry once, since a lock or a dropped connection may clear in a moment. A failed set-up is not retried.
          if (error instanceof GenieError && error.code === 'setup_failed') throw error;
          await pause(RETRY_MS, undefined, { signal });
          return perform(context, step);
        })
        .catch((error: unknown) => {
          if (signal.aborted) return [];
          log.error(`Team ${this.current.team.name}: the step ${signatureOf(step)} failed`, error);
          // The step stays due, and is done when the database is back.
          return outageIn(error) ? [] : factsAfterFailure(this.current, step, error);
        });
      await this.apply(facts);
      // Without facts the step stays due, so pause before it runs again.
      if (facts.length === 0 && !signal.aborted) await pause(RETRY_MS);
    } catch (error) {
      log.error(
        `Team ${this.current.team.name}: could not store the result of ${signatureOf(step)}`,
        messageOf(error),
      );
      await pause(RETRY_MS);
    }
  }
}

function perform(context: StepContext, step: Step): Promise<Fact[]> {
  if (step.type === 'post') return post(context, step.notice);
  if ('task' in step) return { start, measure, merge, release }[step.type](context, step.task);
  if ('epoch' in step) return { integrate, publish }[step.type](context, step.epoch);
  return { probe, close }[step.type](context);
}

function factsAfterFailure({ run, team }: TeamRun, step: Step, error: unknown): Fact[] {
  const cause = messageOf(error);
  // On a full disk, clean-up steps are silently retried. Only stalled work is worth a person's attention.
  if (isDiskFull(error) && (step.type === 'release' || step.type === 'close')) return [];
  switch (step.type) {
    case 'start':
      // At the limit of running agents, just retry: a place frees up when another agent finishes.
      if (error instanceof GenieError && error.details.limit === 'agents.maxRunning') return [];
      if (isForPerson(run, error)) return [blockedBy(error)];
      return [{ type: 'blocked', task: step.task.id, reason: `Its agent could not be started. ${cause}` }];
    case 'measure': {
      // Record no results, so that the work goes on without knowing which checks failed before it.
      const { id: task, startCommit } = step.task;
      return [{ type: 'measured', task, commit: startCommit ?? '', suite: suiteOf(step.task), results: [] }];
    }
    case 'release':
      return [{ type: 'released', task: step.task.id, rescue: `Its worktree was kept. ${cause}` }];
    case 'close':
      return [{ type: 'closed' }];
    case 'post':
      return [];
    default:
      // Only a pull request is followed, so only then does genie learn that GitHub is back.
      return [team.pr !== null && isOutage(error) ? { type: 'cut-off', cause } : blockedBy(error)];
  }
}

function resourceOf(step: Step): string {
  if (step.type === 'start' || step.type === 'release') return `task ${step.task.id}`;
  // These share a resource because `close` removes the checkout in which `probe` and `measure` run.
  if (['probe', 'measure', 'close'].includes(step.type)) return 'baseline';
  return step.type === 'post' ? step.type : 'branch';
}

function signatureOf(step: Step): string {
  if (step.type === 'post') return `post ${step.notice.number}`;
  if (step.type === 'measure') return `measure ${step.task.id} ${step.task.startCommit ?? ''}`;
  if ('epoch' in step) return `${step.type} ${step.epoch}`;
  return 'task' in step
    ? `${step.type} ${step.task.id} ${step.task.round}.${step.task.submission}`
    : step.type;
}
