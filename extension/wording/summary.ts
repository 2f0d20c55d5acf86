import type { AgentView } from '../../protocol/agents';

export function needsYouCount(count: number): string {
  return count === 1 ? '1 needs you' : `${count} need you`;
}

/** `3 working · 1 needs you`. Agents at rest are counted only when nothing else goes on. */
export function summarize(agents: AgentView[], needs?: number): string {
  const count = (...states: string[]): number =>
    agents.filter(({ status, activity }) => states.includes(activity ?? status)).length;
  const part = (total: number, words: string): string[] => (total > 0 ? [`${total} ${words}`] : []);
  const waiting = needs ?? count('needs-you');
  const tiers = [
    [
      ...part(count('starting', 'working'), 'working'),
      ...(waiting > 0 ? [needsYouCount(waiting)] : []),
      ...part(count('failed'), 'failed'),
    ],
    [...part(count('done'), 'done'), ...part(count('idle'), 'idle')],
    [...part(count('suspended'), 'suspended'), ...part(count('stopped'), 'stopped')],
  ];
  return tiers.find((parts) => parts.length > 0)?.join(' · ') ?? '';
}
