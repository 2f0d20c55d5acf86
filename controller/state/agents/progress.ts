import type { Activity, NeedsYouReason } from '../../../protocol/agents';
import type { Agent, Progress } from '../../entities/agent';

export const NOT_STARTED: Progress = {
  booted: false,
  turn: 'none',
  background: false,
  dialog: null,
  failure: null,
  prompts: 0,
};

export interface Need {
  /** Differs for each of an agent's prompts. */
  id: string;
  reason: NeedsYouReason;
  text: string;
  options: string[];
}

export function needOf({ progress, hold }: Pick<Agent, 'progress' | 'hold'>): Need | null {
  const { dialog, failure, booted } = progress;
  const id = String(progress.prompts);
  // A usage limit can open a menu of its own.
  if (dialog) return { ...dialog, id, reason: failure?.reason === 'limit' ? 'limit' : dialog.reason };
  if (hold && booted) return { id: hold.id, reason: 'budget', text: hold.text, options: [] };
  return failure && booted ? { id, reason: failure.reason, text: failure.text, options: [] } : null;
}

export function activityOf(agent: Pick<Agent, 'progress' | 'hold'>): Activity {
  const { booted, turn, background } = agent.progress;
  if (needOf(agent)) return 'needs-you';
  if (!booted) return 'starting';
  if (turn === 'running' || background) return 'working';
  return turn === 'ended' ? 'done' : 'idle';
}

/** Between turns, with nothing in the way of the next one. */
export function isAtRest({ booted, turn, dialog }: Progress): boolean {
  return booted && turn !== 'running' && dialog === null;
}

/** The evidence, if the agent has stalled in its present stretch of work. */
export function stallOf({ stall, since }: Pick<Agent, 'stall' | 'since'>): string | null {
  return stall?.since === since.getTime() ? stall.evidence : null;
}
