// The permission machine: ties one request for permission to its dialog. A verdict closes the dialog, and the other
// way round. Only a verdict event ever makes it tell the agent to go ahead.
//
// announced   the request is filed, and its dialog has not been seen; it may be waiting behind another.
//             Of subagents' requests, one at a time gets its dialog, so that the others can be answered in any order
// recovered   an earlier controller or the spool had it, so its dialog may be open, waiting or gone
// shown       its dialog has been seen
// answering   a verdict is stored, and on its way to the agent
// running     it is recorded as allowed, and its call has not ended yet
// presumed    its dialog was closed in the pane and the agent works on, which a "No" with feedback also looks like.
//             It is recorded as allowed while all signs say so, and else as unknown
// reviewed    the provider's own reviewer has it, so no dialog opens and nobody else can answer. It is recorded
//             as unknown from the start, until its call ends or the reviewer's denial is found
// closed      its record is final
//
// announced, recovered → shown            its dialog is seen
// announced, recovered, shown → answering a verdict is given, and the dialog is found
// answering → running, closed             the verdict has arrived, or the dialog has gone
// answering → shown                       the verdict is known not to have arrived
// recovered, shown → presumed             the dialog has gone, and the agent works on
// shown → running                         the same, for a provider whose every "No" ends the turn
// recovered, shown → closed               the dialog has gone, and the agent rests or has ended the hook: a denial
// reviewed → closed                       the reviewer has denied it, or has passed it on to a dialog
// any → closed                            the call ends, which proves an allow; or the model is asked
//                                         again, or the turn or the process ends, without that end
import { optionFor } from '../../domain/choice';
import type { Dialog } from '../../domain/provider-signals';
import type { ApprovalOutcome, ApprovalVerdict } from '../../entities/approval';
import type { Transition } from '../../support/machine';

export const PERMISSION_TIMINGS = {
  /** After a "No" in the pane, the provider reports it or ends the waiting hook well within this time. */
  refusalLagMs: 700,
  /** A dialog that has not shown this long after its hook was released never will. */
  drawnMs: 5000,
  /** Between tries to file a request while the disk is full. */
  refileMs: 2000,
};

export type Permission = {
  /** Whether the rules have had their say. They have not if the request's hook found no controller. */
  isRuled: boolean;
} & (
  | { phase: 'announced' | 'recovered' | 'shown' }
  | { phase: 'answering'; verdict: ApprovalVerdict }
  | { phase: 'running' | 'presumed' | 'reviewed' | 'closed'; outcome: ApprovalOutcome }
);

/**
 * The hook that brought the request. The provider ends a waiting one on a "No" in the pane. It is `none` where the
 * provider lets none wait, and `lost` once it was released or its controller died. A subagent's hook is `holding`:
 * no dialog is drawn while it waits.
 */
export type HookState = 'none' | 'waiting' | 'holding' | 'ended' | 'lost';

/** What is in front: this request's dialog, another request's, something that could hide it, or the conversation. */
export type Sight = 'own-dialog' | 'other-request' | 'covered' | 'resting' | 'busy';

/** `option` is the dialog's own option to pick, where that is not its plain Yes or No. */
export interface Order {
  verdict: ApprovalVerdict;
  option?: number | undefined;
}

export type PermissionEvent =
  /** The agent's activity has changed, or the hook has ended. */
  | { type: 'noticed'; isShown: boolean; hook: HookState }
  /** The outcome of `check-later`. */
  | { type: 'checked'; sight: Sight; hook: HookState }
  /** Its hook is holding back its dialog, and no other request has one. */
  | { type: 'next-in-line' }
  | { type: 'verdict'; order: Order; hook: HookState }
  /** The outcome of `find-dialog`. A dialog that is not its own is one that it waits behind. */
  | { type: 'dialog-sought'; order: Order; dialog: Dialog | null; isOwn: boolean; hook: HookState }
  | { type: 'answer-taken'; by: 'hook' | 'dialog' }
  | { type: 'answer-missed' }
  | { type: 'call-ended' }
  | { type: 'reviewer-denied'; reason: string | undefined }
  /** A dialog shows for it after all, and becomes a request of its own. */
  | { type: 'passed-on' }
  /** Its turn has ended, or the model is asked again. `provesRefusal`: an allowed call would have reported its end. */
  | { type: 'moved-on'; provesRefusal: boolean }
  | { type: 'process-ended' }
  /** The same call is asked for again, so the next end of such a call is no longer this one's. */
  | { type: 'asked-again' };

export type PermissionEffect =
  | { type: 'apply-rules' }
  | { type: 'check-later'; inMs: number }
  | { type: 'find-dialog'; order: Order; mayStillOpen: boolean; mayBeBehind: boolean }
  /** `dialog` is null if the request's own has not been drawn. */
  | { type: 'reply'; verdict: ApprovalVerdict; dialog: Dialog | null }
  | { type: 'choose'; dialog: Dialog; index: number }
  | { type: 'refuse'; why: 'stale' | 'no-plain-option' }
  | { type: 'mail-reason'; verdict: ApprovalVerdict }
  /** After a "Yes" in the pane, the hook would wait for ever. */
  | { type: 'release-hook' };

type Next = Transition<Permission, PermissionEffect>;

export const ANNOUNCED: Permission = { phase: 'announced', isRuled: true };

/** All that a pending row tells a controller that did not file it. */
export function recovered(answer: ApprovalVerdict | null): Permission {
  return answer
    ? { phase: 'answering', verdict: answer, isRuled: false }
    : { phase: 'recovered', isRuled: false };
}

const ALLOWED_IN_PANE: ApprovalVerdict = { decision: 'allow', by: 'pane' };
const UNKNOWN: ApprovalOutcome = { decision: 'unknown', by: 'pane' };
const DENIED_IN_PANE: ApprovalVerdict = { decision: 'deny', by: 'pane' };
const PROCESS_ENDED: ApprovalVerdict = {
  decision: 'deny',
  by: 'genie',
  reason: "The agent's process ended.",
};

export function stepPermission(state: Permission, event: PermissionEvent): Next {
  if ('outcome' in state) return onceRecorded(state, event);
  switch (event.type) {
    case 'noticed':
      return noticed(state, event.isShown, event.hook);
    case 'checked':
      return checked(state, event.sight, event.hook);
    case 'next-in-line':
      return {
        state,
        effects: [{ type: 'release-hook' }, { type: 'check-later', inMs: PERMISSION_TIMINGS.drawnMs }],
      };
    case 'verdict': {
      if (event.hook === 'holding') {
        const { verdict } = event.order;
        return {
          state: { ...state, phase: 'answering', verdict },
          effects: [{ type: 'reply', verdict, dialog: null }],
        };
      }
      const mayStillOpen = state.phase === 'announced' && event.hook !== 'ended';
      // A waiting hook is bound to its own call, so it can be answered also behind another dialog.
      const mayBeBehind = mayStillOpen && event.hook === 'waiting';
      return {
        state: { ...state, isRuled: state.isRuled || event.order.verdict.by === 'rule' },
        effects: [{ type: 'find-dialog', order: event.order, mayStillOpen, mayBeBehind }],
      };
    }
    case 'dialog-sought':
      return answer(state, event);
    case 'answer-taken': {
      if (state.phase !== 'answering') return stay(state);
      const { verdict } = state;
      const next = taken(state, verdict);
      // Choosing "No" in the dialog ends the turn and can't carry a reason, so the reason follows as mail.
      const needsMail = event.by === 'dialog' && verdict.decision === 'deny' && verdict.reason;
      return needsMail ? { ...next, effects: [...next.effects, { type: 'mail-reason', verdict }] } : next;
    }
    case 'answer-missed':
      return stay({ phase: 'shown', isRuled: state.isRuled });
    case 'call-ended':
      return close(state, ALLOWED_IN_PANE);
    case 'moved-on':
      return close(state, DENIED_IN_PANE);
    case 'asked-again':
    case 'reviewer-denied':
    case 'passed-on':
      return stay(state);
    case 'process-ended':
      // A verdict that was on its way may have let the call run.
      return close(state, state.phase === 'answering' ? state.verdict : PROCESS_ENDED);
  }
}

function onceRecorded(state: Extract<Permission, { outcome: unknown }>, event: PermissionEvent): Next {
  if (state.phase === 'closed') return stay(state);
  if (state.phase === 'reviewed') return underReview(state, event);
  const isPresumed = state.phase === 'presumed';
  const unproved = isPresumed ? UNKNOWN : state.outcome;
  switch (event.type) {
    case 'call-ended':
      return record(state, 'closed', isPresumed ? ALLOWED_IN_PANE : state.outcome);
    case 'moved-on':
      // A "No" with feedback lets the turn go on; its only trace is a call that never ended.
      return record(state, 'closed', isPresumed && event.provesRefusal ? DENIED_IN_PANE : unproved);
    case 'asked-again':
      return isPresumed ? record(state, 'closed', unproved) : stay(state);
    case 'process-ended':
      return record(state, 'closed', unproved);
    default:
      return stay(state);
  }
}

function underReview(state: Extract<Permission, { outcome: unknown }>, event: PermissionEvent): Next {
  const { by } = state.outcome;
  switch (event.type) {
    case 'call-ended':
      return record(state, 'closed', { decision: 'allow', by });
    case 'reviewer-denied':
      return record(state, 'closed', { decision: 'deny', by, reason: event.reason });
    case 'passed-on':
      return record(state, 'closed', { ...state.outcome, reason: 'It was passed on to a person.' });
    case 'moved-on':
    case 'asked-again':
    case 'process-ended':
      return record(state, 'closed', state.outcome);
    default:
      return stay(state);
  }
}

function noticed(start: Permission, isShown: boolean, hook: HookState): Next {
  // A verdict that is stored for a dialog which is still open never reached the agent.
  const hasShown = isShown || (hook === 'ended' && start.phase === 'announced');
  const state: Permission = hasShown ? { phase: 'shown', isRuled: start.isRuled } : start;
  const effects: PermissionEffect[] = isShown && !state.isRuled ? [{ type: 'apply-rules' }] : [];
  if (state.phase !== 'announced' && (!isShown || hook === 'ended'))
    effects.push({ type: 'check-later', inMs: PERMISSION_TIMINGS.refusalLagMs });
  return { state, effects };
}

function checked(state: Permission, sight: Sight, hook: HookState): Next {
  if (sight === 'own-dialog' || sight === 'covered') return stay(state);
  // Unless its dialog has been seen, it may still be waiting behind the other one.
  if (sight === 'other-request' && state.phase !== 'shown') return stay(state);
  if (state.phase === 'answering') return taken(state, state.verdict);
  if (hook === 'ended' || sight === 'resting') return close(state, DENIED_IN_PANE);
  if (state.phase === 'shown' && hook === 'none') return record(state, 'running', ALLOWED_IN_PANE);
  // A plain "No" would have ended the hook, and one with feedback would have had the model asked again by now.
  const seemsAllowed = state.phase === 'shown' && hook === 'waiting' && sight === 'busy';
  return record(state, 'presumed', seemsAllowed ? ALLOWED_IN_PANE : UNKNOWN);
}

function answer(
  state: Permission,
  { order: { verdict, option }, dialog, isOwn, hook }: Extract<PermissionEvent, { type: 'dialog-sought' }>,
): Next {
  const answering: Permission = { phase: 'answering', verdict, isRuled: state.isRuled };
  if (dialog && option === undefined && hook === 'waiting')
    return { state: answering, effects: [{ type: 'reply', verdict, dialog: isOwn ? dialog : null }] };
  if (!dialog || !isOwn) return { state, effects: [{ type: 'refuse', why: 'stale' }] };
  const index = option ?? optionFor(verdict.decision === 'allow' ? 'yes' : 'no', dialog);
  if (index === undefined) return { state, effects: [{ type: 'refuse', why: 'no-plain-option' }] };
  return { state: answering, effects: [{ type: 'choose', dialog, index }] };
}

/** An allowed call is followed to its end, so that this end is not taken for that of an equal call which still waits. */
function taken(state: Permission, verdict: ApprovalVerdict): Next {
  return record(state, verdict.decision === 'allow' ? 'running' : 'closed', verdict);
}

/** A verdict that was on its way gets the credit, if things turned out as it said. */
function close(state: Permission, outcome: ApprovalVerdict): Next {
  const isAsOrdered = state.phase === 'answering' && state.verdict.decision === outcome.decision;
  return record(state, 'closed', isAsOrdered ? state.verdict : outcome);
}

function record(
  { isRuled }: Permission,
  phase: 'running' | 'presumed' | 'closed',
  outcome: ApprovalOutcome,
): Next {
  return { state: { phase, outcome, isRuled }, effects: [{ type: 'release-hook' }] };
}

function stay(state: Permission): Next {
  return { state, effects: [] };
}
