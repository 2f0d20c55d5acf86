import type { Activity, NeedsYouReason } from '../../../protocol/agents';
import type { Progress } from '../../entities/agent';
import { mailTagsIn } from '../messages/envelope';
import type { Dialog, Observation, HookEvent } from '../../domain/provider-signals';
import { squash } from '../../support/squash';

export const NOT_STARTED: Progress = {
  booted: false,
  turn: 'none',
  background: false,
  dialog: null,
  failure: null,
  prompts: 0,
};

export interface Need {
  reason: NeedsYouReason;
  text: string;
  options: string[];
}

export function needOf({ dialog, failure, hold, booted }: Progress): Need | null {
  // A usage limit can open a menu of its own.
  if (dialog) return failure?.reason === 'limit' ? { ...dialog, reason: 'limit' } : dialog;
  if (hold && booted) return { reason: 'budget', text: hold.text, options: [] };
  return failure && booted ? { reason: failure.reason, text: failure.text, options: [] } : null;
}

export function activityOf(progress: Progress): Activity {
  if (needOf(progress)) return 'needs-you';
  if (!progress.booted) return 'starting';
  if (progress.turn === 'running' || progress.background) return 'working';
  return progress.turn === 'ended' ? 'done' : 'idle';
}

/** Between turns, with nothing in the way of the next one. */
export function isAtRest({ booted, turn, dialog }: Progress): boolean {
  return booted && turn !== 'running' && dialog === null;
}

export function afterSignal(progress: Progress, signal: HookEvent): Progress {
  switch (signal.type) {
    case 'mode':
      return { ...progress, mode: signal.mode };
    case 'prompt': {
      const unkept = [...new Set([...(progress.unkept ?? []), ...mailTagsIn(signal.text)])];
      return { ...progress, booted: true, turn: 'running', failure: null, stalled: null, unkept };
    }
    case 'turn-ended': {
      const { background, exitCode } = signal;
      const ended: Progress = {
        ...progress,
        turn: 'ended',
        background,
        dialog: null,
        failures: 0,
        unkept: [],
        stalled: null,
      };
      return exitCode === undefined ? ended : { ...ended, booted: true, exitCode };
    }
    case 'turn-failed':
      return {
        ...progress,
        turn: 'ended',
        dialog: null,
        failure: signal.failure,
        unkept: [],
        failures: (progress.failures ?? 0) + 1,
        prompts: progress.prompts + 1,
      };
    default:
      return progress;
  }
}

/** After `/clear` or `/new`. */
export function afterNewConversation(progress: Progress): Progress {
  return progress.turn === 'running' ? progress : { ...progress, turn: 'none', failure: null };
}

/** A turn that its process did not survive has not ended, so it must not read as `done`. */
export function afterExit(progress: Progress): Progress {
  const turn = progress.turn === 'running' ? 'none' : progress.turn;
  return { ...progress, booted: false, turn, background: false, dialog: null, stalled: null };
}

/** Applies what one look at the screen shows beyond doubt, at once and whatever the hooks said. */
export function afterGlance(progress: Progress, seen: Observation): Progress {
  // A dialog without options may be only half drawn.
  if (seen.state === 'waiting')
    return seen.dialog?.options.length ? withDialog(progress, seen.dialog) : progress;
  if (seen.state === 'unknown') return progress;
  return {
    ...progress,
    booted: progress.booted || seen.state !== 'booting',
    background: progress.background || seen.background,
    dialog: null,
  };
}

/**
 * Applies all that a look at the screen shows. Screens lag behind hooks, so call it only
 * once the screen has stayed that way.
 */
export function afterLastingLook(progress: Progress, seen: Observation): Progress {
  const next = afterGlance(progress, seen);
  if (seen.state === 'waiting' && seen.dialog) return withDialog(next, seen.dialog);
  if (seen.state === 'busy') return { ...next, turn: 'running', failure: null };
  if (seen.state !== 'resting') return next;
  const rested: Progress = {
    ...next,
    turn: next.turn === 'none' ? 'none' : 'ended',
    background: seen.background,
  };
  return seen.conversationReplaced ? afterNewConversation(rested) : rested;
}

/** A dialog that was only wrapped anew, or whose cursor moved, is still the same prompt. */
function withDialog(progress: Progress, dialog: Dialog): Progress {
  const isSame = progress.dialog !== null && squash(progress.dialog.text) === squash(dialog.text);
  return { ...progress, dialog, prompts: progress.prompts + (isSame ? 0 : 1) };
}
