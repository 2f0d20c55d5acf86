import { optionLines } from '../../../protocol/agents';
import type { AgentView } from '../../../protocol/agents';
import type { Fact } from './facts';
import type { Run, Task } from '../../domain/run';
import { awaitsLead } from './scheduler';

/** How long an agent must be idle to count as resting, since its `done` hook can arrive just before mail for it. */
const REST_MS = 2000;
const ANSWER_MS = 600_000;
const INTERRUPTED = 'It was interrupted on purpose, and waits for a message that says how to go on.';

/** An agent, as far as the run cares. */
export interface Sighting extends Pick<
  AgentView,
  'status' | 'statusDetail' | 'activity' | 'reason' | 'prompt' | 'stalled' | 'interrupted'
> {
  /** How long the agent has been in this state, not counting time that the machine slept. */
  forMs: number;
  hasMail: boolean;
  /** Its turn has ended, though background work may keep it `working`. */
  isBetweenTurns: boolean;
}

/** What the agents' silence, needs and deaths mean for the run. `sight` gives null for one that was killed. */
export function factsFrom(
  run: Run,
  sight: (task: Task) => Sighting | null,
  lead: Sighting | null,
  isPaused: (task?: Task) => boolean,
): Fact[] {
  if (run.phase.name !== 'running' || run.blocker !== null || run.outbox.length > 0) return [];
  // The lead may be about to write to a member that waits for it.
  const isLeadBusy =
    lead !== null &&
    isUp(lead) &&
    !isResting(lead) &&
    lead.activity !== 'needs-you' &&
    lead.forMs < ANSWER_MS;
  const facts = run.tasks.flatMap((task): Fact[] => {
    if (task.state !== 'working' || task.agent === null) return [];
    const agent = sight(task);
    if (!agent) return [{ type: 'blocked', task: task.id, reason: `Its agent, ${task.agent}, was killed.` }];
    if (agent.status === 'failed') {
      return [
        {
          type: 'blocked',
          task: task.id,
          reason: `Its agent, ${task.agent}, failed. ${agent.statusDetail ?? ''}`,
        },
      ];
    }
    if (agent.status === 'stopped')
      return [{ type: 'blocked', task: task.id, reason: `Its agent, ${task.agent}, was stopped.` }];
    // A lead at its usage limit could not help a member that a reminder does not move.
    if (isLeadBusy || lead?.reason === 'limit' || isPaused(task)) return [];
    if (agent.interrupted) {
      const isForgotten = !agent.hasMail && agent.forMs >= ANSWER_MS;
      return isForgotten ? [{ type: 'stuck', task: task.id, prompt: 'interrupted', need: INTERRUPTED }] : [];
    }
    const onlyServes =
      agent.activity === 'working' && agent.isBetweenTurns && !agent.hasMail && agent.forMs >= ANSWER_MS;
    if (isResting(agent) || onlyServes) return [{ type: 'rested', task: task.id }];
    if (agent.stalled) return [{ type: 'stuck', task: task.id, prompt: 'stalled', need: agent.stalled }];
    const { prompt, reason } = agent;
    if (!prompt || reason === 'limit' || reason === 'budget' || agent.forMs < ANSWER_MS) return [];
    const need = [prompt.text, ...optionLines(prompt)].join('\n');
    return [{ type: 'stuck', task: task.id, prompt: prompt.id, need }];
  });
  // If a person dispatches instead of a lead, nobody is reminded, however long they take.
  const isLeadsMove = awaitsLead(run) && (run.dispatch === 'auto' || (lead !== null && !isPaused()));
  const failure = lead?.status === 'failed' ? { failure: lead.statusDetail ?? '' } : {};
  return isLeadsMove && !isLeadBusy ? [...facts, { type: 'lead-rested', ...failure }] : facts;
}

function isUp({ status }: Sighting): boolean {
  return status === 'running' || status === 'suspended';
}

function isResting({ status, activity, forMs, hasMail, interrupted }: Sighting): boolean {
  if (interrupted) return false;
  return (
    !hasMail && (status === 'suspended' || ((activity === 'idle' || activity === 'done') && forMs >= REST_MS))
  );
}
