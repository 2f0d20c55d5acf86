import { GenieError } from '../../../protocol/errors';
import type { Agent } from '../../entities/agent';
import type { AgentProcess, Driver, Terminal } from './driver';

/** Whether the process is that of the agent's current launch. */
export function isProcessOf({ id, launch }: Agent, process: AgentProcess): boolean {
  return process.agentId === id && process.launch === launch;
}

export function requireTerminal({ terminal }: Pick<Driver, 'terminal'>): Terminal {
  if (terminal) return terminal;
  throw new GenieError(
    'unsupported',
    "These agents have no terminal. 'genie read' shows their conversations.",
  );
}
