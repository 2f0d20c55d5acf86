import type { Activity, NeedsYouReason, Prompt } from '../../../protocol/agents';
import type { DialogSubject } from '../../domain/dialog-subject';
import type { Agent, Progress } from '../../entities/agent';

export const NOT_STARTED: Progress = {
  booted: false,
  turn: 'none',
  background: false,
  dialog: null,
  failure: null,
  prompts: 0,
};

/** Its id differs for each of an agent's prompts. */
export interface Need extends Prompt {
  reason: NeedsYouReason;
}

export function needOf({ progress, hold }: Pick<Agent, 'progress' | 'hold'>): Need | null {
  const { dialog, subject, failure, booted } = progress;
  const id = String(progress.prompts);
  // A usage limit can open a menu of its own.
  if (dialog)
    return {
      ...dialog,
      ...(subject && wordsOf(subject)),
      id,
      reason: failure?.reason === 'limit' ? 'limit' : dialog.reason,
    };
  if (hold && booted) return { id: hold.id, reason: 'budget', text: hold.text, options: [] };
  return failure && booted ? { id, reason: failure.reason, text: failure.text, options: [] } : null;
}

function wordsOf(subject: DialogSubject): Omit<Prompt, 'id' | 'options'> {
  const { text } = subject;
  if (subject.type !== 'question')
    return subject.type === 'plan' ? { text, title: 'Plan' } : { text, approval: subject.key };
  const { number, count, header, options } = subject;
  const title = [count > 1 && `Question ${number} of ${count}`, header].filter(Boolean).join(': ');
  return { text, title, descriptions: options.map(({ description }) => description) };
}

export function activityOf(agent: Pick<Agent, 'progress' | 'hold'>): Activity {
  const { booted, turn, background } = agent.progress;
  if (needOf(agent)) return 'needs-you';
  if (!booted) return 'starting';
  if (turn === 'running' || background) return 'working';
  return turn === 'ended' ? 'done' : 'idle';
}

/** It has no turn and no background work, and needs nobody. */
export function isUnoccupied(agent: Pick<Agent, 'progress' | 'hold'>): boolean {
  const activity = activityOf(agent);
  return activity === 'idle' || activity === 'done';
}

/** Between turns, with nothing in the way of the next one. */
export function isAtRest({ booted, turn, dialog }: Progress): boolean {
  return booted && turn !== 'running' && dialog === null;
}

/** The evidence, if the agent has stalled in its present stretch of work. */
export function stallOf({ stall, since }: Pick<Agent, 'stall' | 'since'>): string | null {
  return stall?.since === since.getTime() ? stall.evidence : null;
}

/** Whether it rests because genie interrupted it, and not because it has finished. */
export function wasInterrupted({ interrupted, turn }: Progress): boolean {
  return interrupted === true && turn === 'ended';
}
