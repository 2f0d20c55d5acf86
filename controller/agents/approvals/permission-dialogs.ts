import { GenieError, messageOf } from '../../../protocol/errors';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Tracker } from '../pane/tracker';
import { optionFor } from '../pane/choice';
import { ProcessEnded, stalePrompt, type Keyboard } from '../pane/keyboard';
import type { Agent } from '../../entities/agent';
import type { Approval, ApprovalVerdict } from '../../entities/approval';
import { NOBODY_WAITS, type HookCall } from '../../domain/hook-call';
import type { Mailbox } from '../../state/messages/mailbox';
import { providers } from '../../providers/providers';
import type { Dialog, HookReply, HookEvent } from '../../domain/provider-signals';
import type { ToolUse } from '../../domain/tool-use';
import type { AwakeClock, Cancel } from '../../support/clock';
import type { EventBus } from '../../support/event-bus';
import type { Log } from '../../support/log';
import type { RuleChecker } from './rule-checker';
import { refuseIfDecided, type ApprovalQueue } from '../../state/approvals/queue';
import { isSameCall, shownAmong } from './shown';
import { UnfiledRequests } from './unfiled';
import { previewOf } from '../../state/approvals/view';

/** After a "No" in the pane, the provider fires a hook or ends the waiting one well within this time. */
const REFUSAL_LAG_MS = 700;

/** What is known of a pending row's dialog while this controller runs. */
interface Live {
  wasShown: boolean;
  isUnruled: boolean;
  /** Answers the provider's hook, while that is still waiting. */
  reply?: ((reply: HookReply | undefined) => void) | undefined;
  /** The provider ended its waiting hook, as it does on a "No" in the pane. */
  hookEnded?: boolean;
  cancelCheck?: Cancel | undefined;
}

export interface PermissionDialogDependencies {
  registry: AgentRegistry;
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  tracker: Tracker;
  keyboard: Keyboard;
  mailbox: Mailbox;
  bus: EventBus;
  clock: AwakeClock;
  log: Log;
}

/** Ties a provider's permission dialogs to their rows: a verdict closes the dialog, and the other way round. */
export class PermissionDialogs {
  private readonly live = new WeakMap<Approval, Live>();
  /** By agent: rows taken as allowed in the pane, whose calls have not ended yet. */
  private readonly presumed = new Map<string, Approval[]>();
  private readonly closing = new AbortController();
  private readonly unfiled: UnfiledRequests;
  private hasStarted = false;

  constructor(private readonly deps: PermissionDialogDependencies) {
    this.unfiled = new UnfiledRequests(deps.clock);
  }

  start(): void {
    const { bus, queue } = this.deps;
    this.hasStarted = true;
    bus.subscribe((event) => {
      if (event.type === 'agent') this.reviewSoon(event.agent.id);
    }, this.closing.signal);
    for (const { agentId } of queue.pending()) if (agentId) this.reviewSoon(agentId);
  }

  close(): void {
    this.closing.abort();
    this.unfiled.close();
    for (const approval of this.deps.queue.pending()) this.stateOf(approval).cancelCheck?.();
  }

  /** Resolves with what the provider's hook should answer; undefined leaves it to the dialog. */
  async onPermission(agent: Agent, call: ToolUse, hook: HookCall): Promise<HookReply | undefined> {
    const { registry, ruleChecker, tracker } = this.deps;
    const { answer } = await registry.exclusive(agent, async () => {
      // A hook that was waiting when the controller died comes again, from the spool.
      if (hook.replayed && this.pendingOf(agent).some((row) => isSameCall(row.call, call))) return {};
      this.unfiled.forget(agent);
      const approval = await ruleChecker
        .file(agent, { kind: 'permission', call }, !hook.replayed)
        .catch((error: unknown) =>
          this.unfiled.retryLater(agent, error, () => this.fileLate(agent, call, hook)),
        );
      if (!approval) return {};
      if (approval.decision) return { answer: replyFor(approval.decision, approval.reason) };
      const state: Live = { wasShown: hook.replayed, isUnruled: hook.replayed };
      this.live.set(approval, state);
      tracker.expectDialog(agent);
      if (hook.replayed && this.hasStarted) this.reviewSoon(agent.id);
      if (hook.signal.aborted || !providers[agent.provider].showsDialogDuringHook) return {};
      hook.signal.addEventListener('abort', () => {
        state.reply?.(undefined);
        Object.assign(state, { reply: undefined, hookEnded: true, wasShown: true });
        this.reviewSoon(agent.id);
      });
      return { answer: new Promise<HookReply | undefined>((resolve) => (state.reply = resolve)) };
    });
    return answer;
  }

  /**
   * Files a request whose hook no longer waits. It is treated as one from the spool, because
   * its dialog is open by now.
   */
  private fileLate(agent: Agent, call: ToolUse, hook: HookCall): void {
    this.onPermission(agent, call, { ...hook, ...NOBODY_WAITS, replayed: true }).catch((error: unknown) =>
      this.deps.log.error(`Could not file a request of ${agent.name}`, messageOf(error)),
    );
  }

  /** Hooks that tell how a dialog was answered. Callers hold the agent's lock. */
  async onSignal(agent: Agent, signal: HookEvent): Promise<void> {
    const presumed = this.presumed.get(agent.id) ?? [];
    if (['tool-ended', 'turn-ended', 'turn-failed'].includes(signal.type)) this.unfiled.forget(agent);
    if (signal.type === 'tool-ended') {
      const isIt = (approval: Approval): boolean => isSameCall(approval.call, signal.call);
      const confirmed = presumed.findIndex(isIt);
      const approval = confirmed < 0 ? this.pendingOf(agent).find(isIt) : undefined;
      if (confirmed >= 0) presumed.splice(confirmed, 1);
      if (!approval) return;
      await this.forgetDialog(agent, approval);
      await this.settle(approval, { decision: 'allow', by: 'pane' });
    } else if ((signal.type === 'turn-ended' && !signal.background) || signal.type === 'turn-failed') {
      for (const approval of this.pendingOf(agent))
        await this.settle(approval, { decision: 'deny', by: 'pane' });
      this.presumed.delete(agent.id);
      // A "No" with feedback lets the turn go on; its only trace is a call that never ended.
      const wasInterrupted = signal.type === 'turn-ended' && signal.interrupted;
      if (wasInterrupted || !providers[agent.provider].showsDialogDuringHook) return;
      for (const approval of presumed)
        await this.deps.queue.amend(approval, { decision: 'deny', by: 'pane' });
    }
  }

  /** The pending row that this dialog is about. */
  shownIn(agent: Agent, dialog: Dialog | null): Approval | undefined {
    return shownAmong(this.pendingOf(agent), dialog);
  }

  /**
   * Carries a verdict to the provider, then records it, so that the trail holds only what took effect.
   * `option` is the dialog's own option to pick, where it is not the plain Yes or No. Callers hold the agent's lock.
   */
  async deliver(agent: Agent, approval: Approval, verdict: ApprovalVerdict, option?: number): Promise<void> {
    const { keyboard, mailbox, queue } = this.deps;
    refuseIfDecided(approval);
    const state = this.stateOf(approval);
    const isShown = (dialog: Dialog): boolean =>
      dialog.options.length > 0 && this.shownIn(agent, dialog) === approval;
    // A waiting hook is bound to its own call, so it can be answered also behind another dialog.
    const isQueued = (dialog: Dialog): boolean =>
      state.reply !== undefined && !state.wasShown && dialog.options.length > 0;
    const dialog = await keyboard.awaitDialog(
      agent,
      (seen) => isShown(seen) || isQueued(seen),
      !state.wasShown,
    );
    if (!dialog) throw stalePrompt(agent);

    const reply = option === undefined ? state.reply : undefined;
    if (reply) {
      await queue.intend(approval, verdict);
      reply(replyFor(verdict.decision, refusalText(verdict)));
      if (isShown(dialog)) await keyboard.awaitClosing(agent, dialog);
    } else {
      const index = option ?? optionFor(verdict.decision === 'allow' ? 'yes' : 'no', dialog);
      if (index === undefined) {
        const remedy = `Pick an option with 'genie answer ${agent.name} <number>'.`;
        throw new GenieError('unsupported', `That dialog has no plain Yes or No. ${remedy}`);
      }
      await queue.intend(approval, verdict);
      await keyboard
        .perform(agent, dialog, [{ select: index }, { key: 'Enter' }])
        .catch(async (error: unknown) => {
          const isKnownUnanswered =
            error instanceof GenieError && !(error instanceof ProcessEnded) && error.code !== 'tmux_failed';
          if (isKnownUnanswered) await queue.intend(approval, null);
          throw error;
        });
    }
    await this.forgetDialog(agent, approval);
    await this.settle(approval, verdict);
    // Choosing "No" in the dialog ends the turn and can't carry a reason, so the reason follows as mail.
    if (!reply && verdict.decision === 'deny' && verdict.reason) {
      await mailbox.post({
        from: 'genie',
        to: agent,
        body: `About \`${previewOf(approval.call)}\`: ${refusalText(verdict)}`,
      });
    }
  }

  private reviewSoon(agentId: string): void {
    const { registry, queue, log } = this.deps;
    if (this.closing.signal.aborted || !queue.pending().some((approval) => approval.agentId === agentId))
      return;
    registry
      .lookUp(agentId)
      .then((agent) => agent && registry.exclusive(agent, () => this.review(agent)))
      .catch((error: unknown) => log.error('Could not match approvals with their dialogs', messageOf(error)));
  }

  private async review(agent: Agent): Promise<void> {
    const { queue, clock, registry, log } = this.deps;
    for (const approval of queue
      .pending()
      .filter(({ agentId, kind }) => agentId === agent.id && kind !== 'request')) {
      if (agent.pane === null || agent.launch !== approval.launch) {
        const ended: ApprovalVerdict = {
          decision: 'deny',
          by: 'genie',
          reason: "The agent's process ended.",
        };
        await this.settle(approval, approval.answer ?? ended);
      }
    }
    const shown = this.shownIn(agent, agent.progress.dialog);
    // The dialog is still open, so the answer that was stored for it never reached the provider.
    if (shown?.answer) await queue.intend(shown, null);
    // If the request's hook found no controller, the rules have not been applied to it yet.
    const verdict =
      shown && this.stateOf(shown).isUnruled ? this.deps.ruleChecker.verdictOn(agent, shown) : undefined;
    if (shown && verdict) {
      this.stateOf(shown).isUnruled = false;
      await this.deliver(agent, shown, verdict).catch((error: unknown) =>
        log.error(`Could not apply a rule for ${agent.name}`, messageOf(error)),
      );
    }
    for (const approval of this.pendingOf(agent)) {
      const state = this.stateOf(approval);
      state.wasShown ||= approval === shown;
      if (!state.wasShown || state.cancelCheck || (approval === shown && !state.hookEnded)) continue;
      state.cancelCheck = clock.after(REFUSAL_LAG_MS, () => {
        state.cancelCheck = undefined;
        registry
          .exclusive(agent, () => this.closeIfAnswered(agent, approval))
          .catch((error: unknown) => log.error(`Could not check ${agent.name}'s dialog`, messageOf(error)));
      });
    }
  }

  private async closeIfAnswered(agent: Agent, approval: Approval): Promise<void> {
    if (approval.decision || agent.pane === null) return;
    const { seen } = await this.deps.tracker.look(agent);
    const shown = this.shownIn(agent, seen.dialog);
    // Something else may be covering the dialog.
    if (shown === approval || seen.state === 'unknown' || (seen.state === 'waiting' && !shown)) return;
    if (approval.answer) return this.settle(approval, approval.answer);
    const wasRefused = this.stateOf(approval).hookEnded ?? seen.state === 'resting';
    if (!wasRefused) this.presumed.set(agent.id, [...(this.presumed.get(agent.id) ?? []), approval]);
    await this.settle(approval, { decision: wasRefused ? 'deny' : 'allow', by: 'pane' });
  }

  /** Clears the dialog from the agent's progress, so that a next one with the same text counts as a new prompt. */
  private async forgetDialog(agent: Agent, approval: Approval): Promise<void> {
    if (this.shownIn(agent, agent.progress.dialog) !== approval) return;
    await this.deps.registry.update(agent, { progress: { ...agent.progress, dialog: null } });
  }

  private async settle(approval: Approval, verdict: ApprovalVerdict): Promise<void> {
    const state = this.stateOf(approval);
    state.cancelCheck?.();
    // After a "Yes" in the pane, the hook would wait for ever.
    state.reply?.(undefined);
    const { answer } = approval;
    await this.deps.queue.decide(approval, answer?.decision === verdict.decision ? answer : verdict);
  }

  private pendingOf(agent: Agent): Approval[] {
    return this.deps.queue
      .pending()
      .filter(({ agentId, kind }) => agentId === agent.id && kind === 'permission');
  }

  /** What is known of an approval's dialog. One that an earlier controller filed is assumed to have been shown. */
  private stateOf(approval: Approval): Live {
    const state = this.live.get(approval) ?? { wasShown: true, isUnruled: true };
    this.live.set(approval, state);
    return state;
  }
}

function replyFor(decision: ApprovalVerdict['decision'], message: string | null): HookReply {
  return decision === 'allow' ? { type: 'allow' } : { type: 'deny', message: message ?? 'Denied.' };
}

function refusalText({ by, reason }: ApprovalVerdict): string {
  return `Denied by ${by}${reason ? `: ${reason}` : '.'}`;
}
