import { homedir } from 'node:os';
import path from 'node:path';
import { z } from 'zod';
import type { Agent } from '../../entities/agent';
import { readJson } from '../../support/files';
import { namesIn } from '../../support/folders';
import type { Environment } from '../../support/programs';
import { readProc } from '../../system/processes/proc';
import { HAS_PROC } from '../../system/processes/table';

const statusSchema = z.object({
  sessionId: z.string(),
  /** On Linux, when its process started, as /proc counts it. */
  procStart: z.string().optional().catch(undefined),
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
  const own = readStatus(agent, env, `${agent.pid ?? ''}.json`);
  // A wrapper script gives Claude Code another pid than the pane's.
  return own ?? livingStatusFiles(agent, env).find(({ sessionId }) => sessionId === agent.session) ?? null;
}

/** A killed process leaves its file behind, and another may get its pid. */
export function livingStatusFiles(agent: Pick<Agent, 'cwd'>, env: Environment): StatusFile[] {
  return namesIn(path.join(configFolder(agent, env), 'sessions')).flatMap((name) => {
    const pid = parseInt(name);
    const status = /^\d+\.json$/.test(name) && isAlive(pid) ? readStatus(agent, env, name) : undefined;
    if (!status || !HAS_PROC) return status ?? [];
    const started = readProc(pid)?.started;
    return started !== undefined && started === (status.procStart ?? started) ? status : [];
  });
}

function readStatus(agent: Pick<Agent, 'cwd'>, env: Environment, name: string): StatusFile | undefined {
  return statusSchema.safeParse(readJson(path.join(configFolder(agent, env), 'sessions', name))).data;
}

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}
