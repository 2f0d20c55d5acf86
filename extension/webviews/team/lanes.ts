import type { ActivityMark } from '../../../protocol/runs';

export interface Stint {
  kind: 'working' | 'waiting' | 'resting';
  from: number;
  to: number;
}

interface Lane {
  agentId: string;
  agent: string;
  stints: Stint[];
}

const KINDS: Partial<Record<ActivityMark['state'], Stint['kind']>> = {
  working: 'working',
  'needs-you': 'waiting',
  starting: 'resting',
  idle: 'resting',
  done: 'resting',
};

/** Whether an agent's last stint is one that grows. */
export function isUnderWay(marks: ActivityMark[]): boolean {
  const latest = new Map(marks.map(({ agentId, state }) => [agentId, state]));
  return [...latest.values()].some((state) => state === 'working' || state === 'needs-you');
}

/** A lane per agent. They end with the last change, or at `now` while somebody works, so that rest squeezes nothing. */
export function lanesOf(marks: ActivityMark[], now: number): Lane[] {
  const lastChange = marks.reduce((latest, { at }) => Math.max(latest, Date.parse(at)), 0);
  const end = isUnderWay(marks) ? Math.max(now, lastChange) : lastChange;
  return [...new Map(marks.map(({ agentId, agent }) => [agentId, agent]))].map(([agentId, agent]) => {
    const own = marks.filter((mark) => mark.agentId === agentId);
    const stints = own.flatMap(({ state, at }, index): Stint[] => {
      const [kind, from, next] = [KINDS[state], Date.parse(at), own[index + 1]];
      return kind ? [{ kind, from, to: Math.max(from, next ? Date.parse(next.at) : end) }] : [];
    });
    return { agentId, agent, stints };
  });
}
