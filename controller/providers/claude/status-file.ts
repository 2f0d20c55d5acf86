import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import type { Agent } from '../../entities/agent';
import { isFolder, readJson } from '../../support/files';
import type { Environment } from '../../support/programs';

const statusSchema = z.object({
  sessionId: z.string(),
  tmux: z.string().optional(),
  status: z.string().optional(),
  waitingFor: z.string().optional(),
  messagingSocketPath: z.string().optional(),
});

/** What Claude Code writes about itself to `sessions/<pid>.json`. It is absent during start-up dialogs. */
export type StatusFile = z.output<typeof statusSchema>;

export function configFolder(agent: Pick<Agent, 'cwd'>, env: Partial<Environment>): string {
  return path.resolve(agent.cwd, env.CLAUDE_CONFIG_DIR ?? path.join(env.HOME ?? homedir(), '.claude'));
}

export function readStatusFile(agent: Agent, env: Environment): StatusFile | null {
  const folder = path.join(configFolder(agent, env), 'sessions');
  const read = (name: string): StatusFile | undefined =>
    statusSchema.safeParse(readJson(path.join(folder, name))).data;
  const own = read(`${agent.pid ?? ''}.json`);
  if (own || !isFolder(folder)) return own ?? null;
  // A wrapper script gives Claude Code another pid than the pane's. A killed process leaves its file behind.
  const living = readdirSync(folder).filter((name) => /^\d+\.json$/.test(name) && isAlive(parseInt(name)));
  return living.map(read).find((status) => status?.sessionId === agent.session) ?? null;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
