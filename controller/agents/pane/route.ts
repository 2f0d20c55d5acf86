import type { ScreenReading } from '../../providers/screen-reading';
import { PANE_TIMINGS } from './timings';

export interface Situation {
  booted: boolean;
  /** Whether the hooks say that it rests. The screen must agree before keys are pressed. */
  atRest: boolean;
  seen: Pick<ScreenReading, 'state' | 'inputBox'>;
  viewerIdleMs: number | null;
  hasSideChannel: boolean;
  /** A person's text should arrive as the user's, if pasting leaves it whole. */
  prefersKeys: boolean;
}

export type Way = { by: 'keys' } | { by: 'side-channel' } | { by: 'waiting'; for: string };

/** How a message can reach a running agent right now without answering a dialog or touching a draft. */
export function chooseRoute(situation: Situation): Way {
  const { booted, seen, hasSideChannel, prefersKeys } = situation;
  if (seen.state === 'waiting') return { by: 'waiting', for: 'a dialog to be answered' };
  if (!booted) return { by: 'waiting', for: 'the agent to start' };
  const obstacle = obstacleToKeys(situation);
  if (obstacle === null) return { by: prefersKeys || !hasSideChannel ? 'keys' : 'side-channel' };
  // A screen that lags behind the hooks, or a pause in typing, is soon over: then keys will do.
  const isBrief = situation.atRest && seen.inputBox === 'empty';
  return hasSideChannel && !(prefersKeys && isBrief)
    ? { by: 'side-channel' }
    : { by: 'waiting', for: obstacle };
}

function obstacleToKeys({ atRest, seen, viewerIdleMs }: Situation): string | null {
  if (!atRest || seen.state === 'busy') return 'the turn to end';
  if (seen.inputBox === 'draft') return 'a draft in the input box to be sent or cleared';
  if (seen.inputBox === 'hidden' || seen.state !== 'resting') return 'the input box to show';
  return viewerIdleMs !== null && viewerIdleMs < PANE_TIMINGS.typingPauseMs
    ? 'a person to stop typing'
    : null;
}
