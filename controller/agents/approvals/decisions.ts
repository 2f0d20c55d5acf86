import { TIMEOUT } from '../../../protocol/approvals';
import { controllerLost } from '../../../protocol/client';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { Approval, ApprovalVerdict } from '../../entities/approval';
import type { ToolUse } from '../../domain/tool-use';
import { RESTARTING } from '../../system/rpc/handlers';
import type { AwakeClock } from '../../support/clock';
import { derivedId } from '../../support/derived-id';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { pollUntil } from '../../support/poll';
import { Timers } from '../../support/timers';
import type { Attendance } from './attendance';
import type { PermissionDialogs } from './permission-dialogs';
import type { RuleChecker } from './rule-checker';
import { refuseIfDecided, type ApprovalQueue } from '../../state/approvals/queue';

const RETRY_MS = 5000;
/** An answer in the pane is recorded well within this time of its dialog's closing. */
const RECORDING_MS = 3000;

export interface DecisionDependencies {
  registry: AgentRegistry;
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  permissionDialogs: PermissionDialogs;
  attendance: Attendance;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** An agent's request to the controller, as far as asking for consent needs it. */
export interface Asking {
  agent: Agent;
  /** Lets a request that is sent again find its first approval. */
  requestId: string | undefined;
  signal: AbortSignal;
}

/** Decides approvals of every kind, by someone's answer, by their time-out, or because nobody is there. */
export class ApprovalDecisions {
  private readonly timers: Timers<string>;
  private readonly refusals: Timers<string>;
  private readonly timedOut = new WeakSet<Approval>();
  private readonly closing = new AbortController();

  constructor(private readonly deps: DecisionDependencies) {
    this.timers = new Timers(deps.clock);
    this.refusals = new Timers(deps.clock);
  }

  start(): void {
    const { queue, bus } = this.deps;
    for (const approval of queue.pending()) this.arm(approval, true);
    this.refuseUnattended();
    bus.subscribe((event) => {
      if (event.type === 'team' || event.type === 'approval') this.refuseUnattended();
      if (event.type !== 'approval') return;
      this.timers.cancel(event.approval.id);
      const approval = queue.pending().find(({ id }) => id === event.approval.id);
      if (approval) this.arm(approval, false);
    }, this.closing.signal);
  }

  close(): void {
    this.closing.abort();
    this.timers.close();
    this.refusals.close();
  }

  /** While the database is away nobody can answer, so no time-out may allow. */
  suspend(): void {
    for (const { id } of this.lapsingIntoAllow()) this.timers.cancel(id);
  }

  resume(): void {
    this.suspend();
    for (const approval of this.lapsingIntoAllow()) this.arm(approval, true);
  }

  async decide(approval: Approval, verdict: ApprovalVerdict): Promise<void> {
    const { registry, queue, permissionDialogs } = this.deps;
    refuseIfDecided(approval);
    const agent = approval.kind === 'permission' ? registry.get(approval.agentId) : undefined;
    if (agent)
      await registry.exclusive(agent, (locked) => permissionDialogs.deliver(locked, approval, { verdict }));
    else await queue.decide(approval, verdict);
  }

  /** For a request whose dialog has gone: gives the answer that closed it time to be recorded. */
  async recorded(approval: Approval): Promise<void> {
    await pollUntil(this.deps.clock, () => Promise.resolve(approval.decision), Boolean, RECORDING_MS);
  }

  /** Resolves when the approval is decided, or `signal` aborts. */
  async decided(approval: Approval, signal: AbortSignal): Promise<void> {
    if (approval.decision) return;
    await this.deps.bus.first(
      (event) =>
        event.type === 'approval' && event.approval.id === approval.id && event.approval.decision !== null,
      signal,
    );
  }

  /** Returns once a rule or a person has allowed what an agent asks the controller to do; else throws. */
  async requireConsent({ agent, requestId, signal }: Asking, call: ToolUse): Promise<void> {
    const { ruleChecker, queue } = this.deps;
    const id = requestId && derivedId(agent.id, requestId, JSON.stringify(call));
    const approval = await ruleChecker.file(agent, { ...(id ? { id } : {}), kind: 'action', call });
    await this.decided(approval, signal);
    if (approval.decision === null) {
      const staysForRetry = id !== undefined && signal.reason === RESTARTING;
      if (!staysForRetry && !this.closing.signal.aborted)
        await queue.decide(approval, {
          decision: 'deny',
          by: 'genie',
          reason: 'The agent stopped waiting for it.',
        });
      throw controllerLost();
    }
    if (approval.decision === 'allow') return;
    const why = approval.reason ? `: ${approval.reason}` : '.';
    throw new GenieError(
      'denied',
      `That needs an approval, and it was denied by ${approval.decidedBy ?? ''}${why}`,
    );
  }

  private lapsingIntoAllow(): Approval[] {
    return this.deps.queue.pending().filter(({ defaultAction }) => defaultAction === 'allow');
  }

  /**
   * Starts an approval's time-out. Nobody could answer during an outage, so a time-out that
   * passed meanwhile denies, and one that would allow starts again in full.
   */
  private arm(approval: Approval, afterOutage: boolean): void {
    const { timeoutAt, createdAt, defaultAction } = approval;
    if (!timeoutAt) return;
    const leftMs = timeoutAt.getTime() - Date.now();
    const decision = afterOutage && leftMs <= 0 ? 'deny' : defaultAction;
    const delayMs = afterOutage && decision === 'allow' ? timeoutAt.getTime() - createdAt.getTime() : leftMs;
    this.timeOutIn(approval, Math.max(0, delayMs), {
      decision,
      by: TIMEOUT,
      reason: 'Nobody answered in time.',
    });
  }

  private timeOutIn(approval: Approval, delayMs: number, verdict: ApprovalVerdict): void {
    const { attendance, log } = this.deps;
    const timeOut = async (): Promise<void> => {
      if (verdict.decision === 'deny' && !approval.decision) await attendance.noteTimeOut(approval);
      const reason = [verdict.reason, attendance.refusalOf(approval)?.reason].filter(Boolean).join(' ');
      await this.decide(approval, { ...verdict, reason });
    };
    this.timers.set(approval.id, delayMs, () => {
      this.timedOut.add(approval);
      timeOut().catch((error: unknown) => {
        if (approval.decision || this.closing.signal.aborted) return;
        log.error(`Could not time out approval ${approval.id}`, messageOf(error));
        this.timeOutIn(approval, RETRY_MS, { ...verdict, decision: 'deny' });
      });
    });
  }

  /** Ends the wait of every request whose team has nobody home. */
  private refuseUnattended(): void {
    const { queue, attendance } = this.deps;
    for (const approval of queue.pending())
      if (!this.refusals.has(approval.id) && attendance.refusalOf(approval)) this.refuseIn(approval, 0);
  }

  private refuseIn(approval: Approval, delayMs: number): void {
    const { attendance, ruleChecker, log } = this.deps;
    const refuse = async (): Promise<void> => {
      const [agent, refusal] = [attendance.askerOf(approval), attendance.refusalOf(approval)];
      if (!agent || !refusal || approval.decision || this.timedOut.has(approval)) return;
      // The rules have not seen a request that was made while no controller ran.
      const ruled = approval.kind === 'request' ? undefined : ruleChecker.verdictOn(agent, approval);
      await this.decide(approval, ruled ?? refusal);
    };
    this.refusals.set(approval.id, delayMs, () => {
      refuse().catch((error: unknown) => {
        if (approval.decision || this.closing.signal.aborted) return;
        log.error(`Could not refuse approval ${approval.id}`, messageOf(error));
        this.refuseIn(approval, RETRY_MS);
      });
    });
  }
}
