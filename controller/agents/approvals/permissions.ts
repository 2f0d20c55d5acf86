import { isDeepStrictEqual } from 'node:util';
import type { Outcome } from '../../../protocol/approvals';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { CallReply, Dialog } from '../../domain/provider-signals';
import type { Agent } from '../../entities/agent';
import type { Approval, ApprovalOutcome, ApprovalVerdict } from '../../entities/approval';
import type { AgentRegistry, LockedAgent } from '../../state/agents/registry';
import type { ApprovalQueue } from '../../state/approvals/queue';
import { previewOf } from '../../state/approvals/view';
import type { Mailbox } from '../../state/messages/mailbox';
import type { AwakeClock } from '../../support/clock';
import type { Log } from '../../support/log';
import { feed } from '../../support/machine';
import { Timers } from '../../support/timers';
import type { Tracker } from '../activity/tracker';
import { awaitClosing, awaitDialog, ProcessEnded, stalePrompt } from '../driver/dialogs';
import type { Driver } from '../driver/driver';
import {
  ANNOUNCED,
  recovered,
  stepPermission,
  type HookState,
  type Permission,
  type PermissionEffect,
  type PermissionEvent,
} from './permission';
import type { RuleChecker } from './rule-checker';
import { shownAmong, sightOf } from './shown';

export interface PermissionsDependencies {
  registry: AgentRegistry;
  queue: ApprovalQueue;
  ruleChecker: RuleChecker;
  tracker: Pick<Tracker, 'note'>;
  driver: Pick<Driver, 'answer' | 'observe' | 'processes'>;
  mailbox: Pick<Mailbox, 'post'>;
  clock: AwakeClock;
  log: Log;
}

/** A request's hook that waits for the verdict. */
export interface WaitingRequest {
  signal: AbortSignal;
  /** Undefined leaves the request to its dialog. */
  reply: (reply: CallReply | undefined) => void;
}

type EffectOf<Type> = Extract<PermissionEffect, { type: Type }>;

/** Runs the permission machine of each request: stores its state in the approval's row, and carries out its effects. */
export class Permissions {
  private readonly states = new WeakMap<Approval, Permission>();
  private readonly hooks = new WeakMap<Approval, WaitingRequest | null>();
  /** Rows whose calls have not ended. They are decided, so the queue no longer holds them. */
  private readonly unended = new WeakMap<Agent, Approval[]>();
  private readonly checks: Timers<Approval>;

  constructor(private readonly deps: PermissionsDependencies) {
    this.checks = new Timers(deps.clock);
  }

  close(): void {
    this.checks.close();
  }

  /** For a request that this controller has just heard of. Any other row counts as recovered. */
  announce(approval: Approval, hook: WaitingRequest | null): void {
    this.states.set(approval, ANNOUNCED);
    this.hooks.set(approval, hook);
  }

  /** For a request that was filed with the provider's own reviewer as its decider. */
  leaveToReviewer(agent: LockedAgent, approval: Approval, outcome: ApprovalOutcome): Promise<void> {
    return this.store(agent, approval, { phase: 'reviewed', outcome, isRuled: true });
  }

  reviewedOf(agent: Agent): Approval[] {
    return this.unendedOf(agent).filter((approval) => this.states.get(approval)?.phase === 'reviewed');
  }

  pendingOf({ id }: Agent): Approval[] {
    return this.deps.queue.pending().filter(({ agentId, kind }) => agentId === id && kind === 'permission');
  }

  /** The pending requests that can have a dialog now. */
  drawableOf(agent: Agent): Approval[] {
    return this.pendingOf(agent).filter((approval) => this.hookOf(approval) !== 'holding');
  }

  unendedOf(agent: Agent): Approval[] {
    return this.unended.get(agent) ?? [];
  }

  /** The pending row that this dialog is about. */
  shownIn(agent: Agent, dialog: Dialog | null): Approval | undefined {
    return shownAmong(this.drawableOf(agent), dialog);
  }

  hookOf(approval: Approval): HookState {
    const hook = this.hooks.get(approval);
    // A subagent goes on after a "No", so its agent's working on proves no "Yes".
    if (!hook) return hook === null && approval.call.subagent === undefined ? 'none' : 'lost';
    if (hook.signal.aborted) return 'ended';
    return approval.call.subagent === undefined ? 'waiting' : 'holding';
  }

  feed(agent: LockedAgent, approval: Approval, event: PermissionEvent): Promise<void> {
    const state = (): Permission => this.states.get(approval) ?? recovered(approval.answer);
    const store = (next: Permission): Promise<void> => this.store(agent, approval, next);
    const perform = (effect: PermissionEffect): Promise<PermissionEvent | undefined> =>
      this.perform(agent, approval, effect);
    return feed({ state, step: stepPermission, store, perform }, event, this.deps.clock);
  }

  /** Tells the tracker that this request's dialog is over, and that the next request's is about to show. */
  async forgetDialog(agent: LockedAgent, approval: Approval): Promise<void> {
    const { tracker } = this.deps;
    if (this.shownIn(agent, agent.progress.dialog) !== approval) return;
    await tracker.note(agent, 'dialog-answered');
    if (this.pendingOf(agent).length > 1) await tracker.note(agent, 'dialog-expected');
  }

  private async store(agent: Agent, approval: Approval, state: Permission): Promise<void> {
    const { queue } = this.deps;
    const unended = this.unendedOf(agent);
    if ('outcome' in state) {
      const { decision, reason = null } = state.outcome;
      const isChanged = approval.decision !== decision || approval.reason !== reason;
      if (approval.decision === null) await queue.decide(approval, state.outcome);
      else if (unended.includes(approval) && isChanged) await queue.amend(approval, state.outcome);
      this.checks.cancel(approval);
      const others = unended.filter((other) => other !== approval);
      this.unended.set(agent, state.phase === 'closed' ? others : [...others, approval]);
    } else {
      const answer = state.phase === 'answering' ? state.verdict : null;
      if (state.phase === 'shown' && this.states.get(approval)?.phase === 'announced')
        this.checks.cancel(approval);
      if (!isDeepStrictEqual(answer, approval.answer)) await queue.intend(approval, answer);
    }
    this.states.set(approval, state);
  }

  private async perform(
    agent: LockedAgent,
    approval: Approval,
    effect: PermissionEffect,
  ): Promise<PermissionEvent | undefined> {
    switch (effect.type) {
      case 'find-dialog':
        return this.findDialog(agent, approval, effect);
      case 'reply':
        return this.reply(agent, approval, effect);
      case 'choose':
        return this.choose(agent, approval, effect);
      case 'refuse':
        throw effect.why === 'stale' ? this.notInFront(agent, approval) : noPlainOption(agent);
      case 'apply-rules':
        await this.applyRules(agent, approval);
        break;
      case 'check-later':
        if (!approval.decision && !this.checks.has(approval)) this.checkLater(agent, approval, effect.inMs);
        break;
      case 'mail-reason': {
        const body = `About \`${previewOf(approval.call)}\`: ${refusalText(effect.verdict)}`;
        await this.deps.mailbox.post({ from: 'genie', to: agent, body });
        break;
      }
      case 'release-hook':
        this.hooks.get(approval)?.reply(undefined);
        this.hooks.delete(approval);
    }
    return undefined;
  }

  private notInFront(agent: Agent, approval: Approval): GenieError {
    const front = this.shownIn(agent, agent.progress.dialog);
    if (!front || front === approval || this.states.get(approval)?.phase === 'shown')
      return stalePrompt(agent);
    return new GenieError(
      'invalid_state',
      `That request of ${agent.name} waits behind another, so nothing was answered. Answer ${front.id.slice(0, 8)} first.`,
    );
  }

  private async findDialog(
    agent: Agent,
    approval: Approval,
    { order, mayStillOpen, mayBeBehind }: EffectOf<'find-dialog'>,
  ): Promise<PermissionEvent> {
    const isOwn = (dialog: Dialog | null): boolean => this.shownIn(agent, dialog) === approval;
    const isWanted = (dialog: Dialog): boolean => dialog.options.length > 0 && (mayBeBehind || isOwn(dialog));
    const dialog = await awaitDialog(this.deps, agent, isWanted, mayStillOpen);
    return { type: 'dialog-sought', order, dialog, isOwn: isOwn(dialog), hook: this.hookOf(approval) };
  }

  private async reply(
    agent: LockedAgent,
    approval: Approval,
    { verdict, dialog }: EffectOf<'reply'>,
  ): Promise<PermissionEvent> {
    // The hook can end while the verdict is being stored.
    if (!['waiting', 'holding'].includes(this.hookOf(approval))) {
      await this.feed(agent, approval, { type: 'answer-missed' });
      throw stalePrompt(agent);
    }
    this.hooks.get(approval)?.reply(replyFor(verdict.decision, refusalText(verdict)));
    this.hooks.delete(approval);
    if (dialog) await awaitClosing(this.deps, agent, dialog);
    await this.forgetDialog(agent, approval);
    return { type: 'answer-taken', by: 'hook' };
  }

  private async choose(
    agent: LockedAgent,
    approval: Approval,
    { dialog, index }: EffectOf<'choose'>,
  ): Promise<PermissionEvent> {
    try {
      if (!(await this.deps.driver.answer(agent, dialog, { type: 'options', indexes: [index] })))
        throw noPlainOption(agent);
    } catch (error) {
      // After a failure that leaves open whether the verdict arrived, it stays stored.
      const isKnownMissed =
        error instanceof GenieError && !(error instanceof ProcessEnded) && error.code !== 'tmux_failed';
      if (isKnownMissed) await this.feed(agent, approval, { type: 'answer-missed' });
      throw error;
    }
    await this.forgetDialog(agent, approval);
    return { type: 'answer-taken', by: 'dialog' };
  }

  private async applyRules(agent: LockedAgent, approval: Approval): Promise<void> {
    const verdict = this.deps.ruleChecker.verdictOn(agent, approval);
    if (!verdict) return;
    await this.feed(agent, approval, {
      type: 'verdict',
      order: { verdict },
      hook: this.hookOf(approval),
    }).catch((error: unknown) =>
      this.deps.log.error(`Could not apply a rule for ${agent.name}`, messageOf(error)),
    );
  }

  private checkLater(agent: Agent, approval: Approval, delayMs: number): void {
    const { registry, driver, log } = this.deps;
    const check = async (locked: LockedAgent): Promise<void> => {
      if (approval.decision || agent.pane === null) return;
      const sight = sightOf(approval, this.drawableOf(agent), await driver.observe(agent));
      await this.feed(locked, approval, { type: 'checked', sight, hook: this.hookOf(approval) });
    };
    this.checks.set(approval, delayMs, () => {
      registry
        .exclusive(agent, check)
        .catch((error: unknown) => log.error(`Could not check ${agent.name}'s dialog`, messageOf(error)));
    });
  }
}

export function replyFor(decision: Outcome, message: string | null): CallReply {
  return decision === 'allow' ? { type: 'allow' } : { type: 'deny', message: message ?? 'Denied.' };
}

function refusalText({ by, reason }: ApprovalVerdict): string {
  return `Denied by ${by}${reason ? `: ${reason}` : '.'}`;
}

function noPlainOption({ name }: Agent): GenieError {
  return new GenieError(
    'unsupported',
    `That dialog has no plain Yes or No. Pick an option with 'genie answer ${name} <number>'.`,
  );
}
