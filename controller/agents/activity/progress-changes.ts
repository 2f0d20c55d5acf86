import type { AgentEvent, Dialog, Observation } from '../../domain/provider-signals';
import type { Progress } from '../../entities/agent';
import { squash } from '../../support/squash';

export function afterEvent(progress: Progress, event: AgentEvent): Progress {
  switch (event.type) {
    case 'mode':
      return { ...progress, mode: event.mode };
    case 'prompt':
      return { ...progress, booted: true, turn: 'running', failure: null };
    case 'turn-ended': {
      const { background, exitCode } = event;
      // A subagent's dialog outlasts its agent's turn.
      const dialog = background ? progress.dialog : null;
      const ended: Progress = {
        ...withScheduledJobs(progress, event),
        turn: 'ended',
        background,
        dialog,
        failures: 0,
        ...(event.reply !== null && { hasReplied: true }),
      };
      return exitCode === undefined ? ended : { ...ended, booted: true, exitCode };
    }
    case 'turn-failed':
      return {
        ...progress,
        turn: 'ended',
        dialog: null,
        failure: event.failure,
        failures: (progress.failures ?? 0) + 1,
        prompts: progress.prompts + 1,
      };
    default:
      return progress;
  }
}

export function withScheduledJobs(
  progress: Progress,
  { hasScheduledJobs }: Pick<Progress, 'hasScheduledJobs'>,
): Progress {
  return hasScheduledJobs === undefined ? progress : { ...progress, hasScheduledJobs };
}

/** After `/clear` or `/new`. */
export function afterNewConversation(progress: Progress): Progress {
  const blank = { ...progress, hasReplied: false };
  return progress.turn === 'running' ? blank : { ...blank, turn: 'none', failure: null };
}

/** A turn that its process did not survive has not ended, so it must not read as `done`. */
export function afterExit(progress: Progress): Progress {
  const turn = progress.turn === 'running' ? 'none' : progress.turn;
  return { ...progress, booted: false, turn, background: false, dialog: null };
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
    ...(seen.mode && { mode: seen.mode }),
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
