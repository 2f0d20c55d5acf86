import { statSync } from 'node:fs';
import { messageOf } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import { lastChangeIn } from '../../system/git/last-change';
import { providerOf } from '../../providers/providers';
import type { SettingsReader } from '../../config/settings/reader';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { Log } from '../../support/log';
import { activityOf, stallOf } from '../../state/agents/progress';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Driver } from '../driver/driver';

const ROUND_MS = 1000;
/** Each stall period is sampled this often. */
const SAMPLES = 10;

/** Since when an agent has shown no sign of progress. */
interface Quiet {
  /**
   * The agent's `since` when this began. If that changes, a new stretch of work has begun and
   * the count starts again.
   */
  workingSince: Date;
  /** A turn can end while background work goes on, and that is progress too. */
  turn: Agent['progress']['turn'];
  signs: string;
  start: number;
  /** The same moment by the wall clock, to compare with file times. */
  startedAt: number;
  sampledAt: number;
  repositoryCheckedAt: number;
}

export interface StallDependencies {
  registry: AgentRegistry;
  driver: Pick<Driver, 'outputMark'>;
  settings: SettingsReader;
  clock: AwakeClock;
  log: Log;
}

/** Marks an agent that has been working for `agents.stallAfter` with nothing to show for it. */
export class StallDetector {
  private readonly quiet = new WeakMap<Agent, Quiet>();
  private cancelRound: Cancel | undefined;
  private isClosed = false;

  constructor(private readonly deps: StallDependencies) {}

  start(): void {
    if (!this.isClosed) this.cancelRound = this.deps.clock.after(ROUND_MS, () => void this.round());
  }

  close(): void {
    this.isClosed = true;
    this.cancelRound?.();
  }

  private async round(): Promise<void> {
    const { registry, log } = this.deps;
    for (const agent of registry.running().filter(isWorking)) {
      await this.sample(agent).catch((error: unknown) =>
        log.error(`Could not check on ${agent.name}`, messageOf(error)),
      );
    }
    this.start();
  }

  private async sample(agent: Agent): Promise<void> {
    const { clock } = this.deps;
    const periodMs = this.periodMs(agent);
    const known = this.quiet.get(agent);
    const now = clock.now();
    const quiet = known?.workingSince === agent.since ? known : undefined;
    if (quiet && quiet.turn !== agent.progress.turn)
      return this.startAnew(agent, await this.signsOf(agent), Date.now(), true);
    if (periodMs === 0 || (quiet && now - quiet.sampledAt < periodMs / SAMPLES)) return;

    const signs = await this.signsOf(agent);
    if (quiet?.signs !== signs) return this.startAnew(agent, signs, Date.now(), quiet !== undefined);
    quiet.sampledAt = now;
    // The repository costs a process, so it is looked at once a period, and only when all else is still.
    if (now - Math.max(quiet.start, quiet.repositoryCheckedAt) < periodMs) return;
    quiet.repositoryCheckedAt = now;
    const changedAt = await lastChangeIn(agent.cwd);
    if (changedAt > quiet.startedAt) return this.startAnew(agent, signs, changedAt, true);
    const seconds = Math.round((now - quiet.start) / 1000);
    const time = seconds < 120 ? `${seconds} s` : `${Math.round(seconds / 60)} min`;
    const evidence = `Working for ${time} with no change in the repository or the transcript, and no output from a command.`;
    await this.mark(agent, stallOf(agent) ?? evidence);
  }

  private async startAnew(
    agent: Agent,
    signs: string,
    startedAt: number,
    hasProgressed: boolean,
  ): Promise<void> {
    const now = this.deps.clock.now();
    const start = now - Math.max(0, Date.now() - startedAt);
    this.quiet.set(agent, {
      workingSince: agent.since,
      turn: agent.progress.turn,
      signs,
      start,
      startedAt,
      sampledAt: now,
      repositoryCheckedAt: start,
    });
    if (hasProgressed) await this.mark(agent, null);
  }

  private async signsOf(agent: Agent): Promise<string> {
    const { logFormat } = providerOf(agent.provider);
    const logs =
      agent.transcript && logFormat ? [agent.transcript, ...logFormat.subagentLogs(agent.transcript)] : [];
    const sizes = logs.map((file) => statSync(file, { throwIfNoEntry: false })?.size ?? 0);
    return `${sizes.join()} ${(await this.deps.driver.outputMark?.(agent)) ?? ''}`;
  }

  private mark(agent: Agent, evidence: string | null): Promise<void> {
    const { registry } = this.deps;
    return registry.exclusive(agent, async (locked) => {
      const stall = evidence === null ? null : { evidence, since: agent.since.getTime() };
      if (isWorking(agent)) await registry.update(locked, { stall });
    });
  }

  private periodMs(agent: Agent): number {
    return (this.deps.settings.ifReadable(agent.workspace)?.agents.stallAfter ?? 0) * 1000;
  }
}

function isWorking(agent: Agent): boolean {
  return agent.pane !== null && activityOf(agent) === 'working';
}
