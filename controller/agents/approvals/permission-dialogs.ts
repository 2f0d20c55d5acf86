import { messageOf } from '../../../protocol/errors';
import { NOBODY_WAITS } from '../../domain/hook-call';
import type { CallReply, Dialog } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import type { Agent } from '../../entities/agent';
import type { Approval, ApprovalOutcome } from '../../entities/approval';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import { refuseIfDecided, type ApprovalQueue } from '../../state/approvals/queue';
import type { AwakeClock } from '../../support/clock';
import { isDiskFull } from '../../support/disk-full';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import { Timers } from '../../support/timers';
import type { Tracker } from '../activity/tracker';
import type { Report } from '../driver/driver';
import { PERMISSION_TIMINGS, type Order } from './permission';
import { replyFor, type Permissions } from './permissions';
import type { RuleChecker } from './rule-checker';
import { isSameCall, shownAmong } from './shown';

export interface PermissionDialogDependencies {
  registry: AgentRegistry;
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  permissions: Permissions;
  tracker: Pick<Tracker, 'note'>;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Files agents' requests for permission, and works out which request each report, change or verdict is about. */
export class PermissionDialogs {
  /** By agent: a request that a full disk kept from becoming a row. Without a row, no rule and no time-out applies. */
  private readonly unfiled: Timers<string>;
  private isRunning = false;

  constructor(private readonly deps: PermissionDialogDependencies) {
    this.unfiled = new Timers(deps.clock);
  }

  start(): void {
    const { bus, queue } = this.deps;
    this.isRunning = true;
    bus.subscribe((event) => {
      if (event.type === 'agent') this.reviewSoon(event.agent.id);
      if (event.type === 'approval' && event.approval.agent_id) this.reviewSoon(event.approval.agent_id);
    });
    for (const { agentId } of queue.pending()) if (agentId) this.reviewSoon(agentId);
  }

  close(): void {
    this.isRunning = false;
    this.unfiled.close();
    this.deps.permissions.close();
  }

  /** Resolves with what the agent should be told; undefined leaves it to the dialog. */
  async onPermission(report: Report, call: ToolUse): Promise<CallReply | undefined> {
    const { registry, permissions, tracker } = this.deps;
    const { agent, signal, replayed } = report;
    const { answer } = await registry.exclusive(agent, async (locked) => {
      const { reviewer } = providerOf(agent.provider);
      const inReview: ApprovalOutcome | undefined =
        reviewer && (await reviewer.isOn(agent)) ? { decision: 'unknown', by: reviewer.name } : undefined;
      const approval = await this.file(report, call, inReview);
      if (!approval) return {};
      for (const earlier of permissions.unendedOf(agent).filter((row) => isSameCall(row.call, call)))
        await permissions.feed(locked, earlier, { type: 'asked-again' });
      if (inReview && approval.decision === 'unknown') {
        await permissions.leaveToReviewer(locked, approval, inReview);
        await tracker.note(locked, 'dialog-expected');
        return {};
      }
      if (approval.decision) return { answer: replyFor(approval.decision, approval.reason) };
      await tracker.note(locked, 'dialog-expected');
      if (replayed) return {};
      if (!report.asksMeanwhile) {
        permissions.announce(approval, null);
        return {};
      }
      const waiting = new Promise<CallReply | undefined>((reply) => {
        permissions.announce(approval, { signal, reply });
        if (signal.aborted) reply(undefined);
        signal.addEventListener('abort', () => {
          reply(undefined);
          this.reviewSoon(agent.id);
        });
      });
      return { answer: waiting };
    });
    return answer;
  }

  /** Takes from a report how dialogs were answered. */
  async onReport(agent: LockedAgent, { events, action, asksMeanwhile }: Report): Promise<void> {
    const { permissions } = this.deps;
    await this.readReviews(agent, events);
    // Codex can ask its model again while a request is open, so there it proves nothing.
    if (action?.type === 'model-asked' && asksMeanwhile) {
      for (const approval of this.openOf(agent).filter(({ call }) => call.subagent === undefined))
        await permissions.feed(agent, approval, { type: 'moved-on', provesRefusal: true });
    }
    for (const event of events) {
      if (event.type !== 'tool-ended' && event.type !== 'turn-ended' && event.type !== 'turn-failed')
        continue;
      // The agent has moved on, so a request that is filed late would be taken for its next dialog.
      this.unfiled.cancel(agent.id);
      const open = this.openOf(agent);
      if (event.type === 'tool-ended') {
        const approval = open.find(({ call }) => isSameCall(call, event.call));
        if (approval) await permissions.forgetDialog(agent, approval);
        if (approval) await permissions.feed(agent, approval, { type: 'call-ended' });
      } else if (event.type === 'turn-failed' || !event.background) {
        const provesRefusal = asksMeanwhile && !(event.type === 'turn-ended' && event.interrupted);
        // Subagents outlast a turn that is cut short, and Codex does not report them as background work.
        const endsSubagents = provesRefusal && event.type === 'turn-ended';
        const isOver = ({ call }: Approval): boolean => call.subagent === undefined || endsSubagents;
        for (const approval of open.filter(isOver))
          await permissions.feed(agent, approval, { type: 'moved-on', provesRefusal });
      }
    }
  }

  /** The pending row that this dialog is about. */
  shownIn(agent: Agent, dialog: Dialog): Approval | undefined {
    return this.deps.permissions.shownIn(agent, dialog);
  }

  /** Carries a verdict to the agent, then records it, so that the trail holds only what took effect. */
  async deliver(agent: LockedAgent, approval: Approval, order: Order): Promise<void> {
    const { permissions } = this.deps;
    refuseIfDecided(approval);
    await permissions.feed(agent, approval, { type: 'verdict', order, hook: permissions.hookOf(approval) });
  }

  private async readReviews(agent: LockedAgent, events: Report['events']): Promise<void> {
    const { permissions } = this.deps;
    for (const approval of permissions.reviewedOf(agent)) {
      const { call, createdAt } = approval;
      const review = await providerOf(agent.provider).reviewer?.reviewOf(agent, call, createdAt);
      if (review?.outcome === 'deny')
        await permissions.feed(agent, approval, { type: 'reviewer-denied', reason: review.reason });
      // After a failed review, what ends is another try of the same call, inside the sandbox.
      const hasEnded = events.some((event) => event.type === 'tool-ended' && isSameCall(call, event.call));
      if (review?.outcome === 'failed' && hasEnded)
        await permissions.feed(agent, approval, { type: 'asked-again' });
    }
  }

  /** Files a request anew if its reviewer has left it to a person. */
  private async takeOverFromReviewer(agent: LockedAgent): Promise<void> {
    const { permissions, ruleChecker } = this.deps;
    if (permissions.shownIn(agent, agent.progress.dialog)) return;
    const reviewed = shownAmong(permissions.reviewedOf(agent), agent.progress.dialog);
    if (!reviewed) return;
    permissions.announce(
      await ruleChecker.file(agent, { kind: 'permission', call: reviewed.call }, false),
      null,
    );
    await permissions.feed(agent, reviewed, { type: 'passed-on' });
  }

  /** The requests whose calls may still end, those that are already under way first. */
  private openOf(agent: Agent): Approval[] {
    return [...this.deps.permissions.unendedOf(agent), ...this.deps.permissions.pendingOf(agent)];
  }

  /** Undefined if there is no new row. */
  private async file(
    report: Report,
    call: ToolUse,
    inReview?: ApprovalOutcome,
  ): Promise<Approval | undefined> {
    const { permissions, ruleChecker, log } = this.deps;
    const { agent, launch, replayed } = report;
    // A hook that was waiting when the controller died comes again, from the spool.
    if (replayed && permissions.pendingOf(agent).some((row) => isSameCall(row.call, call))) return undefined;
    this.unfiled.cancel(agent.id);
    try {
      return await ruleChecker.file(agent, { kind: 'permission', call }, !replayed, inReview);
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
    // By then its hook no longer waits and its dialog is open, as with one from the spool.
    this.unfiled.set(agent.id, PERMISSION_TIMINGS.refileMs, () => {
      if (agent.pane === null || agent.launch !== launch) return;
      this.onPermission({ ...report, ...NOBODY_WAITS, replayed: true }, call).catch((error: unknown) =>
        log.error(`Could not file a request of ${agent.name}`, messageOf(error)),
      );
    });
    return undefined;
  }

  private reviewSoon(agentId: string): void {
    const { registry, queue, permissions, log } = this.deps;
    const living = registry.get(agentId);
    const hasUnended = living !== undefined && permissions.unendedOf(living).length > 0;
    if (!this.isRunning || !(hasUnended || queue.pending().some((row) => row.agentId === agentId))) return;
    registry
      .lookUp(agentId)
      .then((agent) => agent && registry.exclusive(agent, (locked) => this.review(locked)))
      .catch((error: unknown) => log.error('Could not match approvals with their dialogs', messageOf(error)));
  }

  private async review(agent: LockedAgent): Promise<void> {
    const { queue, permissions } = this.deps;
    // What the agent asked genie to do for it ends with its process too.
    const asked = queue.pending().filter(({ agentId, kind }) => agentId === agent.id && kind !== 'request');
    for (const approval of [...permissions.unendedOf(agent), ...asked]) {
      if (agent.pane === null || agent.launch !== approval.launch)
        await permissions.feed(agent, approval, { type: 'process-ended' });
    }
    await this.takeOverFromReviewer(agent);
    const shown = permissions.shownIn(agent, agent.progress.dialog);
    for (const approval of permissions.pendingOf(agent)) {
      const hook = permissions.hookOf(approval);
      await permissions.feed(agent, approval, { type: 'noticed', isShown: approval === shown, hook });
    }
    const [next] = permissions.pendingOf(agent);
    if (next && permissions.drawableOf(agent).length === 0) {
      await this.deps.tracker.note(agent, 'dialog-expected');
      await permissions.feed(agent, next, { type: 'next-in-line' });
    }
  }
}
