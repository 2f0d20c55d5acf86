// The activity machine: what an agent is doing. Its own reports lead, and observations correct them.
//
// Start-up   booting → booted     a prompt is reported, or the agent is seen past its start-up screens
//            booted → booting     its process ends
// Turn       none, ended → running    a prompt is reported, or it is seen busy for a while
//            running → ended      an end or a failure is reported, or it is seen resting for a while.
//                                 The user's own Stop hook can undo an end, so one that is reported while the
//                                 agent is seen busy counts only once it no longer is, or its next turn starts
//            running → none       its process ends, so the turn must not read as done
//            ended → none         its conversation is replaced
// Dialog     closed → open        one is seen; a request or a question only if it was announced, or after a while;
//                                 one at start-up after a while, unless genie has just answered it
//            open → closed        it is answered, anything else is seen, or the process or all its work ends
//
// `activityOf` in state/agents/progress.ts turns these into the activity that users see.
import { isDeepStrictEqual } from 'node:util';
import type { TurnOutcome } from '../../../protocol/events';
import type { AgentEvent, Observation, TurnFailure } from '../../domain/provider-signals';
import type { Agent, Choices, Progress } from '../../entities/agent';
import type { Transition } from '../../support/machine';
import {
  afterChoice,
  afterEvent,
  afterExit,
  afterGlance,
  afterLastingLook,
  afterNewConversation,
  afterTurnChange,
  withScheduledJobs,
} from './progress-changes';

export const ACTIVITY_TIMINGS = {
  /** Between looks while something is about to happen: start-up, or a dialog that was announced. */
  eagerLookMs: 40,
  /** An announced dialog is believed at first sight for this long. */
  dialogExpectedMs: 3000,
  /** A screen passes through other states while it redraws, so it overrules the reports only after this long. */
  lastingMs: 400,
  /** A screen lags behind the reports, so it overrules none that is younger than this. */
  reportLeadMs: 1200,
  /** After this, a start-up that shows something is taken to be waiting for a person. */
  bootOverdueMs: 30_000,
  /** A start-up dialog that genie has answered can stay on the screen for this long, on a busy machine. */
  setUpLingersMs: 5000,
  /** Between looks while a reported end waits to be confirmed: the least, and the most after a slow hook. */
  endingLookMs: { least: 15, most: 250 },
  /** Between looks while subagents work that will not tell of their end. */
  subagentLookMs: 1000,
  /** Between tries to bring it back from Ctrl-Z. Each makes it redraw, which causes the next look. */
  unpauseMs: 1000,
  /** After a look that failed. */
  retryMs: 2000,
};

/** What is remembered of a launch between looks. A new controller starts it afresh. */
export interface Watch {
  bootingSince: number;
  /** The last step of its start-up that genie took, and the text of the dialog that this was for. */
  setUp: { at: number; dialog: string | undefined } | null;
  reportedAt: number;
  dialogExpectedUntil: number;
  /** Since when the agent has been seen in a state that contradicts its reports. */
  doubt: { state: Observation['state']; since: number } | null;
  /** A reported end that the user's own hooks may still undo. */
  ending: { end: TurnEnd; since: number } | null;
  unpausedAt: number;
}

export type TurnEnd = Extract<AgentEvent, { type: 'turn-ended' }>;

export interface ActivityState {
  progress: Progress;
  conversation: Pick<Agent, 'session' | 'transcript' | 'model'>;
  watch: Watch;
}

export type ActivityEvent =
  | { type: 'reported'; events: AgentEvent[]; replayed: boolean }
  /** An end was reported, but the agent is still seen busy. */
  | { type: 'ending'; end: TurnEnd }
  /** It asks its model again, so an end that it has reported was undone. */
  | { type: 'went-on' }
  | { type: 'observed'; seen: Observation }
  /** The outcome of `find-failure`. */
  | { type: 'rested'; seen: Observation; failure: TurnFailure | null }
  | { type: 'dialog-expected' }
  | { type: 'dialog-answered' }
  /** It is about to start anew, because its conversation is gone. */
  | { type: 'conversation-dropped' }
  /** Genie is about to interrupt its turn. */
  | { type: 'interrupting' }
  /** It has no process, and its next one is to have this model or mode. */
  | { type: 'chosen'; choices: Choices }
  /** A shell was started with a command, which is its first turn. */
  | { type: 'command-started' }
  /** `mode` is what it last showed, which a resume must keep. */
  | { type: 'exited'; mode: Progress['mode'] };

export type ActivityEffect =
  | { type: 'look-again'; inMs: number }
  | { type: 'set-up' }
  | { type: 'unpause' }
  /** A turn has ended without a report. It must not show as done before it is known whether it failed. */
  | { type: 'find-failure'; seen: Observation }
  | { type: 'turn-started' }
  | { type: 'turn-ended'; outcome: TurnOutcome };

type Next = Transition<ActivityState, ActivityEffect>;

const LOOK_SOON: ActivityEffect = { type: 'look-again', inMs: ACTIVITY_TIMINGS.eagerLookMs };

export function newWatch(now: number): Watch {
  return {
    bootingSince: now,
    setUp: null,
    reportedAt: -Infinity,
    dialogExpectedUntil: 0,
    doubt: null,
    ending: null,
    unpausedAt: -Infinity,
  };
}

export function stepActivity(state: ActivityState, event: ActivityEvent, now: number): Next {
  const { progress } = state;
  switch (event.type) {
    case 'reported':
      return reported(state, event.events, event.replayed, now);
    case 'ending': {
      const { end } = event;
      const watch = { ...state.watch, ending: { end, since: now } };
      // A new controller would not hear of the scheduled jobs again.
      const next = moved({ ...state, watch }, { ...withScheduledJobs(progress, end), turn: 'running' });
      return watching(next, now);
    }
    case 'went-on':
      return { state: withoutEnding(state), effects: [] };
    case 'observed':
      if (event.seen.needsSetUp) return settingUp(state, event.seen, now);
      return unpausing(observed(state, event.seen, now), event.seen, now);
    case 'rested':
      return corrected(state, event.seen, event.failure, now);
    case 'dialog-expected':
      return { state: expectingDialog(state, now), effects: [LOOK_SOON] };
    case 'dialog-answered':
      // The next dialog counts as a new prompt, even if it has the same text.
      return moved(state, { ...progress, dialog: null, subject: undefined });
    case 'conversation-dropped': {
      const conversation = { ...state.conversation, session: null, transcript: null };
      return moved({ ...state, conversation }, afterNewConversation(progress));
    }
    case 'interrupting':
      return moved(state, { ...progress, interrupted: true });
    case 'chosen': {
      const conversation = { ...state.conversation, model: event.choices.model ?? state.conversation.model };
      return moved({ ...state, conversation }, afterChoice(progress, event.choices));
    }
    case 'command-started':
      return moved(state, { ...progress, turn: 'running' });
    case 'exited':
      return moved(state, afterExit(event.mode ? { ...progress, mode: event.mode } : progress), 'cut');
  }
}

function reported(start: ActivityState, events: AgentEvent[], replayed: boolean, now: number): Next {
  let state = start;
  const effects: ActivityEffect[] = [];
  for (const event of events) {
    if (event.type === 'conversation') state = inConversation(state, event);
    if (event.type === 'dialog-expected') state = expectingDialog(state, now);
    if (event.type === 'turn-ended' || event.type === 'turn-failed') state = withoutEnding(state);
    const next = moved(state, afterEvent(state.progress, event), outcomeOf(event));
    state = next.state;
    effects.push(...next.effects);
  }
  // A replayed report is too old to be ahead of the screen.
  const watch = replayed ? state.watch : { ...state.watch, reportedAt: now, doubt: null };
  return { state: { ...state, watch }, effects: [...effects, LOOK_SOON] };
}

function settingUp(state: ActivityState, { dialog }: Observation, now: number): Next {
  const watch = { ...state.watch, bootingSince: now, setUp: { at: now, dialog: dialog?.text }, doubt: null };
  return { state: { ...state, watch }, effects: [{ type: 'set-up' }, LOOK_SOON] };
}

/** Whether this is what is left on the screen of a dialog that genie has answered. */
function isLeftOfSetUp(
  { progress, watch: { setUp } }: ActivityState,
  { dialog }: Observation,
  now: number,
): boolean {
  if (progress.booted || !setUp || !dialog || now - setUp.at > ACTIVITY_TIMINGS.setUpLingersMs) return false;
  return dialog.text === setUp.dialog || dialog.options.length === 0;
}

function observed(start: ActivityState, observation: Observation, now: number): Next {
  const { ending } = start.watch;
  if (ending && !isInTurn(observation)) {
    const end = { ...ending.end, background: observation.background };
    return reported(start, [end], false, now);
  }
  if (isLeftOfSetUp(start, observation, now)) return { state: start, effects: [LOOK_SOON] };
  const { progress } = start;
  const { bootOverdueMs } = ACTIVITY_TIMINGS;
  const bootingSince = observation.state === 'waiting' ? now : start.watch.bootingSince;
  const seen = !progress.booted && now - bootingSince > bootOverdueMs ? asStuck(observation) : observation;
  // A permission dialog also flashes up while a rule is allowing its call, and a question before its hook is heard.
  const mayBeEarly =
    seen.dialog?.reason === 'approval' || (seen.dialog?.reason === 'question' && !seen.subject);
  const isUnannounced = mayBeEarly && !progress.dialog && now >= start.watch.dialogExpectedUntil;
  // Genie can't answer a start-up dialog of its own until that is drawn whole.
  const isEarly = observation.dialog?.reason === 'dialog' && !progress.booted && !progress.dialog;
  const glanced = isUnannounced || isEarly ? progress : afterGlance(progress, seen);
  const lasting = afterLastingLook(progress, seen);

  const earlier = start.watch.doubt?.state === seen.state ? start.watch.doubt : null;
  const doubt = isDeepStrictEqual(glanced, lasting) ? null : (earlier ?? { state: seen.state, since: now });
  const state = { ...start, watch: { ...start.watch, bootingSince, doubt } };
  if (doubtLeftMs(state.watch, now) > 0) return watching(moved(state, glanced), now, seen);
  const endsTurn = progress.turn === 'running' && lasting.turn === 'ended';
  return endsTurn ? { state, effects: [{ type: 'find-failure', seen }] } : corrected(state, seen, null, now);
}

/** Takes an observation that has lasted for the truth. */
function corrected(state: ActivityState, seen: Observation, failure: TurnFailure | null, now: number): Next {
  const lasting = afterLastingLook(state.progress, seen);
  const conversation = seen.conversationReplaced
    ? { ...state.conversation, session: null, transcript: null }
    : state.conversation;
  const next = moved(
    { ...state, conversation, watch: { ...state.watch, doubt: null } },
    failure ? afterEvent(lasting, { type: 'turn-failed', failure }) : lasting,
    failure ? 'failed' : 'unannounced',
  );
  return watching(next, now, seen);
}

function isInTurn({ state, dialog }: Observation): boolean {
  return state === 'busy' || (state === 'waiting' && dialog?.reason !== 'dialog');
}

function withoutEnding(state: ActivityState): ActivityState {
  return { ...state, watch: { ...state.watch, ending: null } };
}

function unpausing(next: Next, { isPaused }: Observation, now: number): Next {
  if (!isPaused) return next;
  const { state, effects } = next;
  const leftMs = state.watch.unpausedAt + ACTIVITY_TIMINGS.unpauseMs - now;
  if (leftMs > 0) return { state, effects: [{ type: 'look-again', inMs: leftMs }, ...effects] };
  return {
    state: { ...state, watch: { ...state.watch, unpausedAt: now } },
    effects: [{ type: 'unpause' }, ...effects],
  };
}

/** Adds the next look, unless the agent's own stirring will do. */
function watching({ state, effects }: Next, now: number, seen?: Observation): Next {
  const { booted, dialog } = state.progress;
  const watch = dialog ? { ...state.watch, dialogExpectedUntil: 0 } : state.watch;
  let inMs = doubtLeftMs(watch, now);
  if (!dialog && (!booted || now < watch.dialogExpectedUntil)) {
    // The longer a start-up takes, the busier the machine: look less often.
    inMs = Math.max(ACTIVITY_TIMINGS.eagerLookMs, booted ? 0 : (now - watch.bootingSince) / 20);
  }
  if (watch.ending && !dialog) {
    const { least, most } = ACTIVITY_TIMINGS.endingLookMs;
    inMs = Math.min(inMs, most, least + (now - watch.ending.since) / 10);
  }
  if (seen?.hasSilentSubagents) inMs = Math.min(inMs, ACTIVITY_TIMINGS.subagentLookMs);
  return {
    state: { ...state, watch },
    effects: inMs === Infinity ? effects : [...effects, { type: 'look-again', inMs }],
  };
}

/** Every change of progress goes through here, so that each turn's start and end is announced once. */
function moved(state: ActivityState, progress: Progress, outcome: TurnOutcome = 'unannounced'): Next {
  const [was, is] = [state.progress.turn === 'running', progress.turn === 'running'];
  if (was === is) return { state: { ...state, progress }, effects: [] };
  const change: ActivityEffect = is ? { type: 'turn-started' } : { type: 'turn-ended', outcome };
  return { state: { ...state, progress: afterTurnChange(progress, outcome) }, effects: [change] };
}

function outcomeOf(event: AgentEvent): TurnOutcome {
  if (event.type !== 'turn-ended') return 'failed';
  return event.interrupted ? 'interrupted' : 'completed';
}

function doubtLeftMs({ doubt, reportedAt }: Watch, now: number): number {
  const { lastingMs, reportLeadMs } = ACTIVITY_TIMINGS;
  return doubt ? Math.max(doubt.since + lastingMs, reportedAt + reportLeadMs) - now : Infinity;
}

function expectingDialog(state: ActivityState, now: number): ActivityState {
  return {
    ...state,
    watch: { ...state.watch, dialogExpectedUntil: now + ACTIVITY_TIMINGS.dialogExpectedMs },
  };
}

function inConversation(
  { progress, conversation, watch }: ActivityState,
  { session, transcript, model }: Extract<AgentEvent, { type: 'conversation' }>,
): ActivityState {
  const isReplaced = conversation.session !== null && conversation.session !== session;
  return {
    progress: isReplaced ? afterNewConversation(progress) : progress,
    conversation: {
      session,
      transcript: transcript ?? conversation.transcript,
      model: model ?? conversation.model,
    },
    watch,
  };
}

/** A start-up screen that no provider code knows, such as a login page, still reaches the user. */
function asStuck(seen: Observation): Observation {
  if (!seen.display || (seen.state !== 'booting' && seen.state !== 'unknown')) return seen;
  return { ...seen, state: 'waiting', dialog: { reason: 'dialog', text: seen.display, options: [] } };
}
