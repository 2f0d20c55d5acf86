// The delivery machine: how one message reaches an agent, whole and once, or fails so that its sender is told.
//
// queued      nothing has reached the agent
//   → pasted     a route is open that goes through the input box
//   → sent       a route is open that needs no paste; or, for passive chat, a report can carry it
//   → delivered  the agent read it with `genie inbox`; or a new process has it from the last one's transcript
//   → failed     the agent was killed, or can't be woken; or the copy of one of its files is gone
// pasted      it may stand in the input box, without its Enter. It also leaves by the ways of `queued`
//   → sent       it shows in the box
//   → queued     it is cleared from the box, because the agent's budget is used up
//   → confirmed  a person submitted it
// sent        it may have arrived, so this process never gets it again
//   → confirmed  the agent reports a prompt that holds it
//   → delivered  the transcript holds it; or it is a command, and has had its Enter
//   → queued     the agent has refused it; or the process has ended, and the transcript lacks it; passive chat also
//                when its time is up
//   → failed     the agent has rested past the deadline without it; or it is a command that may have run
// confirmed   the agent has reported it, which it does before it has saved it
//   → delivered  its turn ends with a report that is no interruption, or the transcript holds it
//   → queued     the process has ended, and the transcript lacks it
//   → pasted     an interruption for a budget or for urgent mail has taken it out of the conversation
//   → withdrawn  a person's interruption has put it back
//   → failed     the process lives, and has dropped it
// withdrawn   it is the person's draft now, so genie neither sends nor clears it. Later mail may pass it
//   → confirmed  they submitted it
//   → delivered  the transcript holds it
//   → failed     they cleared it, or the agent was killed
import type { AgentStatus } from '../../../protocol/agents';
import type { DeliveryState } from '../../entities/message';
import type { PromptFate } from '../../providers/provider';
import type { Transition } from '../../support/machine';
import type { BoxContent, PasteOutcome } from '../driver/driver';

export const DELIVERY_TIMINGS = {
  /** Some obstacles, such as a draft, go away without any event. */
  retryMs: 1000,
  /** The screen of an agent that has just reported its turn's end is about to follow. */
  settleMs: 50,
  /** For this long after urgent mail was sent, every wait is cut to the next value. */
  hurryMs: 5000,
  hurriedRetryMs: 30,
  /** An agent that has rested this long without confirming its mail has lost the Enter, or genie the receipt. */
  lostEnterMs: 2000,
  /** By then the transcript and the screen show what an interruption, or a person's Enter, did to a prompt. */
  aftermathMs: 2000,
  aftermathLookMs: 200,
  /** How long an agent may rest without confirming its mail, and how long passive chat may take to be logged. */
  receiptDeadlineMs: 30_000,
};

export interface Delivery {
  /** A `command` gets no receipt. `passive` chat starts no turn: it goes in the answer to a report. */
  kind: 'prompt' | 'command' | 'passive';
  state: DeliveryState;
  /** The launch that it was pasted into or sent to. */
  launch: number | null;
  detail: string | null;
  watch: ReceiptWatch;
}

/** What is remembered of a message on its way. A new controller starts it afresh. */
export interface ReceiptWatch {
  /** Since when its recipient has rested without confirming it. */
  quietSince: number | null;
  wasSought: boolean;
  /** A command has had its Enter, in case the database is away when that is to be stored. */
  wasSubmitted: boolean;
  /** Who interrupted the turn that it started. */
  cutBy: Cutter | null;
}

export type Cutter = 'budget' | 'urgent-mail' | 'person';

export const NOT_WATCHED: ReceiptWatch = {
  quietSince: null,
  wasSought: false,
  wasSubmitted: false,
  cutBy: null,
};

export interface Recipient {
  name: string;
  status: AgentStatus;
  /** Null while it has no process. */
  launch: number | null;
  /** Its budget is used up. */
  isHeld: boolean;
  isInTurn: boolean;
  isAtRest: boolean;
}

export type DeliveryEvent =
  /** Something may have changed, or a wait is over. */
  | { type: 'due'; to: Recipient }
  /** An earlier message is still on its way. */
  | { type: 'behind' }
  | { type: 'route-open'; launch: number; needsPaste: boolean }
  | { type: 'route-closed'; waitsFor: string; isBrief: boolean }
  | { type: 'paste-ended'; outcome: PasteOutcome }
  | { type: 'submitted' }
  | { type: 'not-in-box' }
  | { type: 'refused' }
  /** Passive chat goes into the answer to a report of this launch. */
  | { type: 'carried'; launch: number }
  | { type: 'receipt' }
  | { type: 'turn-ended' }
  | { type: 'interrupted'; by: Cutter }
  | { type: 'searched'; fate: PromptFate; to: Recipient }
  | { type: 'box-seen'; content: BoxContent; to: Recipient }
  | { type: 'box-cleared'; isCleared: boolean }
  | { type: 'woken' }
  | { type: 'not-woken'; name: string; why: string }
  | { type: 'file-lost'; name: string }
  | { type: 'read' };

export type DeliveryEffect =
  | {
      type:
        | 'find-route'
        | 'paste'
        | 'send'
        | 'resubmit'
        | 'search-transcript'
        | 'look-in-box'
        | 'clear-box'
        | 'wake';
    }
  /** It can't go further now, and later mail stays behind it. */
  | { type: 'wait'; retryMs: number };

const BUDGET = 'a budget to be raised';

type Next = Transition<Delivery, DeliveryEffect>;

export function stepDelivery(delivery: Delivery, event: DeliveryEvent, now: number): Next {
  switch (delivery.state) {
    case 'queued':
    case 'pasted':
      return whileUnsent(delivery, event, now);
    case 'sent':
      return whileSent(delivery, event, now);
    case 'confirmed':
      return whileConfirmed(delivery, event, now);
    case 'withdrawn':
      return whileWithdrawn(delivery, event, now);
    case 'delivered':
    case 'failed':
      return stay(delivery);
  }
}

function whileUnsent(delivery: Delivery, event: DeliveryEvent, now: number): Next {
  const sent = (launch: number | null): Delivery => ({
    ...delivery,
    state: 'sent',
    launch,
    detail: null,
    watch: { ...NOT_WATCHED, quietSince: now },
  });
  switch (event.type) {
    case 'due':
      return dispatch(delivery, event.to);
    case 'behind':
      return stay({ ...delivery, detail: 'Waiting for earlier mail.' });
    case 'route-closed':
      return waitFor(delivery, event.waitsFor, event.isBrief);
    case 'route-open':
      return event.needsPaste
        ? act({ ...delivery, state: 'pasted', launch: event.launch }, 'paste')
        : act(sent(event.launch), 'send');
    case 'paste-ended':
      if (event.outcome === 'disturbed') return waitFor(delivery, 'the input box to be free');
      // Pasting again could double a paste that has not shown yet, so it gets its Enter later if it does show.
      return event.outcome === 'unseen'
        ? awaitReceipt(sent(delivery.launch))
        : act(sent(delivery.launch), 'send');
    case 'carried':
      return stay(sent(event.launch));
    case 'box-cleared':
      return waitFor(event.isCleared ? { ...delivery, state: 'queued' } : delivery, BUDGET);
    case 'searched':
      return event.fate === 'missing' ? requeue(delivery, event.to) : arrive(delivery, 'delivered');
    case 'woken':
      return waitFor(delivery, 'the agent to start');
    case 'not-woken':
      return fail(delivery, `Agent "${event.name}" could not be woken. ${event.why}`);
    case 'file-lost':
      return fail(delivery, `The copy of its file "${event.name}" is gone.`);
    case 'receipt':
      return delivery.state === 'pasted' ? arrive(delivery, 'confirmed') : stay(delivery);
    case 'read':
      return delivery.state === 'queued' ? arrive(delivery, 'delivered') : stay(delivery);
    default:
      return stay(delivery);
  }
}

function dispatch(delivery: Delivery, to: Recipient): Next {
  if (to.status === 'killed') return failAsKilled(delivery, to);
  if (delivery.kind === 'passive') return stay(delivery);
  // It may wait for long, and must not stand in a person's way meanwhile.
  if (to.isHeld && delivery.state === 'pasted' && delivery.launch === to.launch)
    return act(delivery, 'clear-box');
  if (to.isHeld) return waitFor(delivery, BUDGET);
  if (to.status === 'suspended') return act(delivery, 'wake');
  if (to.status !== 'running') return waitFor(delivery, `${to.name} to be resumed`);
  if (to.launch === null) return waitFor(delivery, 'the agent to start');
  // A resume brings back a prompt that an interruption had taken out of the conversation.
  const wasInEarlierLaunch = delivery.launch !== null && delivery.launch !== to.launch;
  return act(delivery, wasInEarlierLaunch && delivery.kind === 'prompt' ? 'search-transcript' : 'find-route');
}

function whileSent(delivery: Delivery, event: DeliveryEvent, now: number): Next {
  switch (event.type) {
    case 'due':
      return followUp(delivery, event.to, now);
    case 'submitted':
      if (delivery.kind !== 'command') return awaitReceipt(delivery);
      return arrive({ ...delivery, watch: { ...delivery.watch, wasSubmitted: true } }, 'delivered');
    case 'refused':
      return stay({ ...delivery, state: 'queued', launch: null });
    case 'not-in-box':
      return awaitReceipt(delivery);
    case 'receipt':
      return arrive(delivery, 'confirmed');
    case 'searched':
      return isKept(delivery, event) ? arrive(delivery, 'delivered') : notLogged(delivery, event.to, now);
    default:
      return stay(delivery);
  }
}

function followUp(start: Delivery, to: Recipient, now: number): Next {
  const { lostEnterMs, receiptDeadlineMs } = DELIVERY_TIMINGS;
  if (start.watch.wasSubmitted) return arrive(start, 'delivered');
  // An agent in a turn takes its mail only later, so that time does not count.
  const isQuiet = to.isAtRest || start.kind === 'passive';
  const quietSince = isQuiet ? (start.watch.quietSince ?? now) : now;
  const delivery = { ...start, watch: { ...start.watch, quietSince } };
  const quietMs = now - quietSince;
  if (to.launch !== delivery.launch || delivery.kind === 'passive' || quietMs >= receiptDeadlineMs)
    return act(delivery, 'search-transcript');
  if (quietMs < lostEnterMs) return awaitReceipt(delivery);
  // The transcript is searched once early, so that a lost receipt does not hold up later mail until the deadline.
  return act(delivery, delivery.watch.wasSought ? 'resubmit' : 'search-transcript');
}

function notLogged(delivery: Delivery, to: Recipient, now: number): Next {
  const isOverdue = now - (delivery.watch.quietSince ?? now) >= DELIVERY_TIMINGS.receiptDeadlineMs;
  const isOver = isOverdue || to.launch !== delivery.launch;
  if (delivery.kind === 'passive') return isOver ? requeue(delivery, to) : stay(delivery);
  if (!isOver) return act({ ...delivery, watch: { ...delivery.watch, wasSought: true } }, 'resubmit');
  // A command leaves no sure trace, so sending it again could run it twice.
  if (to.launch !== delivery.launch && delivery.kind === 'prompt') return requeue(delivery, to);
  return fail(delivery, `Agent "${to.name}" did not confirm it. See 'genie read ${to.name} --screen'.`);
}

function whileConfirmed(delivery: Delivery, event: DeliveryEvent, now: number): Next {
  const { cutBy } = delivery.watch;
  switch (event.type) {
    case 'receipt':
      return arrive(delivery, 'confirmed');
    case 'turn-ended':
      return cutBy ? stay(delivery) : arrive(delivery, 'delivered');
    case 'interrupted':
      return stay({
        ...delivery,
        watch: { ...NOT_WATCHED, cutBy: cutBy ?? event.by },
      });
    case 'due':
      return event.to.isInTurn && !cutBy ? stay(delivery) : act(delivery, 'search-transcript');
    case 'searched':
      if (isKept(delivery, event)) return arrive(delivery, 'delivered');
      if (event.to.launch !== delivery.launch) return requeue(delivery, event.to);
      if (cutBy || event.fate === 'unanswered') return act(delivery, 'look-in-box');
      return fail(
        delivery,
        `Agent "${event.to.name}" took it and then dropped it, as it does when a hook blocks a prompt.`,
      );
    case 'box-seen':
      if (event.content === 'prompt') return takenBack(delivery, event.to);
      // A person may have changed or cleared it already. Without an interruption, nothing took it back.
      return (
        awaitAftermath(delivery, now) ??
        (cutBy ? takenBack(delivery, event.to) : arrive(delivery, 'delivered'))
      );
    default:
      return stay(delivery);
  }
}

function takenBack(delivery: Delivery, to: Recipient): Next {
  const { cutBy } = delivery.watch;
  if (cutBy === 'budget' || cutBy === 'urgent-mail' || to.isHeld)
    return stay({ ...delivery, state: 'pasted', watch: NOT_WATCHED });
  const detail =
    'Waiting for a person, whose interruption put it back into the input box, to send or clear it.';
  return awaitReceipt({ ...delivery, state: 'withdrawn', detail, watch: NOT_WATCHED });
}

function whileWithdrawn(delivery: Delivery, event: DeliveryEvent, now: number): Next {
  switch (event.type) {
    case 'receipt':
      return arrive(delivery, 'confirmed');
    case 'due':
      if (event.to.status === 'killed') return failAsKilled(delivery, event.to);
      return act(delivery, event.to.launch === delivery.launch ? 'look-in-box' : 'search-transcript');
    case 'box-seen':
      if (event.content !== 'nothing') return awaitReceipt({ ...delivery, watch: NOT_WATCHED });
      return awaitAftermath(delivery, now) ?? act(delivery, 'search-transcript');
    case 'searched':
      if (isKept(delivery, event)) return arrive(delivery, 'delivered');
      return fail(delivery, `A person interrupted agent "${event.to.name}" and took it back.`);
    default:
      return stay(delivery);
  }
}

/** An unanswered prompt is surely in the conversation only after a resume. */
function isKept({ launch }: Delivery, { fate, to }: { fate: PromptFate; to: Recipient }): boolean {
  return fate === 'kept' || (fate === 'unanswered' && to.launch !== launch);
}

/** Null once the wait is over. */
function awaitAftermath(delivery: Delivery, now: number): Next | null {
  const { aftermathMs, aftermathLookMs } = DELIVERY_TIMINGS;
  const quietSince = delivery.watch.quietSince ?? now;
  if (now - quietSince >= aftermathMs) return null;
  const state = { ...delivery, watch: { ...delivery.watch, quietSince } };
  return { state, effects: [{ type: 'wait', retryMs: aftermathLookMs }] };
}

function stay(delivery: Delivery): Next {
  return { state: delivery, effects: [] };
}

function act(delivery: Delivery, type: Exclude<DeliveryEffect['type'], 'wait'>): Next {
  return { state: delivery, effects: [{ type }] };
}

function waitFor(delivery: Delivery, what: string, isBrief = false): Next {
  const retryMs = isBrief ? DELIVERY_TIMINGS.settleMs : DELIVERY_TIMINGS.retryMs;
  return { state: { ...delivery, detail: `Waiting for ${what}.` }, effects: [{ type: 'wait', retryMs }] };
}

function awaitReceipt(delivery: Delivery): Next {
  return { state: delivery, effects: [{ type: 'wait', retryMs: DELIVERY_TIMINGS.retryMs }] };
}

function arrive(delivery: Delivery, state: 'confirmed' | 'delivered'): Next {
  return stay({
    ...delivery,
    state,
    detail: null,
    watch: { ...delivery.watch, quietSince: null, cutBy: null },
  });
}

function requeue(delivery: Delivery, to: Recipient): Next {
  return to.status === 'killed'
    ? failAsKilled(delivery, to)
    : stay({ ...delivery, state: 'queued', launch: null });
}

function failAsKilled(delivery: Delivery, { name }: Recipient): Next {
  return fail(delivery, `Agent "${name}" was killed.`);
}

function fail(delivery: Delivery, detail: string): Next {
  return stay({ ...delivery, state: 'failed', detail });
}
