import type { Agent } from '../../entities/agent';

/** Names the pane of one launch of an agent, and no other. */
export function tagOf({ id, launch }: Pick<Agent, 'id' | 'launch'>): string {
  return `${id}.${launch}`;
}

export function readTag(tag: string): { agentId: string; launch: number } {
  const [agentId = '', launch] = tag.split('.');
  return { agentId, launch: Number(launch) };
}
