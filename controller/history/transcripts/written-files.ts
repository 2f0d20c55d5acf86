import path from 'node:path';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { AgentLogs } from '../../state/agents/agent-logs';
import { findLogs } from './sources';
import { summarise } from './summary';

/** The absolute paths that these agents, or their subagents, have written with their edit tools. */
export async function filesWrittenBy(agents: Agent[], logs: Pick<AgentLogs, 'logsOf'>): Promise<string[]> {
  const files: string[] = [];
  for (const { id, provider, cwd } of agents) {
    const format = providerOf(provider).logFormat;
    if (!format) continue;
    const { conversation } = findLogs(logs.logsOf(id), format);
    const options = { prices: { prices: {} }, isLive: true, signal: new AbortController().signal };
    const { filesModified } = await summarise(conversation, options);
    files.push(...filesModified.map((file) => path.resolve(cwd, file)));
  }
  return files;
}
