import type { TurnOutcome } from '../../../protocol/events';
import { completed, looksSame, type DialogSubject } from '../../domain/dialog-subject';
import type { AgentEvent, Dialog, Observation } from '../../domain/provider-signals';
import type { Choices, Progress } from '../../entities/agent';

export function afterEvent(progress: Progress, event: AgentEvent): Progress {
  switch (event.type) {
    case 'mode':
      return { ...progress, mode: event.mode };
    case 'prompt':
      return { ...withoutUnprompted(progress), booted: true, turn: 'running', failure: null };
    case 'dialog-expected': {
      const { announced = [], announcements = 0 } = progress;
      const { contents, tool } = event;
      const added = contents.map((content, index) => ({
        ...content,
        tool,
        key: `${announcements}.${index}`,
      }));
      // A plan that was sent back has no end, so the next one replaces it.
      const kept = announced.filter((one) => one.type !== 'plan' || one.tool !== tool);
      return { ...progress, announced: [...kept, ...added], announcements: announcements + 1 };
    }
    case 'tool-ended': {
      // Calls ask one after the other, so the one that ends is the oldest.
      const { announced } = progress;
      const callOf = ({ key }: DialogSubject): number => parseInt(key);
      const oldest = announced?.find(({ tool }) => tool === event.call.tool);
      if (!oldest) return progress;
      return { ...progress, announced: announced?.filter((one) => callOf(one) !== callOf(oldest)) };
    }
    case 'turn-ended': {
      const { background, exitCode } = event;
      // A subagent's dialog outlasts its agent's turn.
      const ended: Progress = {
        ...withScheduledJobs(background ? progress : withNothingAsked(progress), event),
        turn: 'ended',
        background,
        failures: 0,
        ...(event.reply !== null && { hasReplied: true }),
      };
      return exitCode === undefined ? ended : { ...ended, booted: true, exitCode };
    }
    case 'turn-failed':
      return {
        ...withNothingAsked(progress),
        turn: 'ended',
        subject: undefined,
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

/** Drops what held only until a turn began, or until one came to its own end. */
export function afterTurnChange(progress: Progress, outcome: TurnOutcome): Progress {
  const next = progress.turn === 'running' ? { ...progress } : withoutUnprompted(progress);
  // A turn can finish just before the interruption reaches it.
  if (next.turn === 'running' || outcome === 'completed' || outcome === 'failed') delete next.interrupted;
  if (next.turn !== 'running' && outcome === 'completed') delete next.chosen;
  return next;
}

function withoutUnprompted(progress: Progress): Progress {
  const next = { ...progress };
  delete next.isUnprompted;
  return next;
}

export function afterChoice(progress: Progress, choices: Choices): Progress {
  const { model, permissionMode: mode } = choices;
  const chosen = { ...progress.chosen, ...choices };
  // A usage limit or an error of the last model says nothing about this one.
  return { ...progress, chosen, ...(mode && progress.mode && { mode }), ...(model && { failure: null }) };
}

/** After `/clear` or `/new`. */
export function afterNewConversation(progress: Progress): Progress {
  const blank = { ...progress, hasReplied: false };
  return progress.turn === 'running' ? blank : { ...blank, turn: 'none', failure: null };
}

/** A turn that its process did not survive has not ended, so it must not read as `done`. */
export function afterExit(progress: Progress): Progress {
  const turn = progress.turn === 'running' ? 'none' : progress.turn;
  return { ...withNothingAsked(progress), booted: false, turn, background: false };
}

function withNothingAsked(progress: Progress): Progress {
  return { ...progress, dialog: null, announced: undefined };
}

/** Applies what one look at the screen shows beyond doubt, at once and whatever the hooks said. */
export function afterGlance(progress: Progress, seen: Observation): Progress {
  if (seen.state === 'waiting') {
    const { dialog, subject } = seen;
    const isKnown = subject !== undefined && subject.key === progress.subject?.key;
    // A new dialog without options may be only half drawn.
    return dialog && (dialog.options.length > 0 || isKnown)
      ? withDialog(progress, dialog, subject)
      : progress;
  }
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
  if (seen.state === 'waiting' && seen.dialog) return withDialog(next, seen.dialog, seen.subject);
  if (seen.state === 'busy') {
    const isUnprompted = next.turn !== 'running' && (next.background || seen.listsSubagents);
    return { ...next, turn: 'running', failure: null, ...(isUnprompted && { isUnprompted: true }) };
  }
  if (seen.state !== 'resting') return next;
  const rested: Progress = {
    ...next,
    turn: next.turn === 'none' ? 'none' : 'ended',
    background: seen.background,
  };
  return seen.conversationReplaced ? afterNewConversation(rested) : rested;
}

/** A dialog about the same subject is the same prompt, whatever of it fits on the screen. */
function withDialog(progress: Progress, seen: Dialog, found: DialogSubject | undefined): Progress {
  const { dialog: earlier, subject: known } = progress;
  const isSame = found && known ? found.key === known.key : earlier !== null && looksSame(earlier, seen);
  const subject = found ?? (isSame ? known : undefined);
  const dialog = completed(seen, subject, isSame ? earlier : null);
  return { ...progress, dialog, subject, prompts: progress.prompts + (isSame ? 0 : 1) };
}
