import type { Agent } from '../../entities/agent';
import type { Exit } from '../driver/driver';

export type ExitResponse =
  { action: 'resume'; delayMs: number } | { action: 'retire'; status: 'stopped' | 'failed'; detail: string };

const RESUME_DELAYS_MS = [0, 1000, 4000];
export const MAX_RESUMES = RESUME_DELAYS_MS.length;
/** Shells report death by signal N as exit code 128 + N. */
const SIGNAL_EXIT_CODES = 128;

/** What to do about an agent whose process ended unasked. */
export function responseTo(
  agent: Pick<Agent, 'options' | 'crashes' | 'progress'>,
  converses: boolean,
  exit: Exit,
): ExitResponse {
  const how = describe(exit);
  if (exit.exitCode === 0 || !converses) return { action: 'retire', status: 'stopped', detail: `It ${how}.` };
  const failed = (detail: string): ExitResponse => ({ action: 'retire', status: 'failed', detail });
  const refusedToStart =
    exit.exitCode !== null && exit.exitCode < SIGNAL_EXIT_CODES && !agent.progress.booted;
  if (refusedToStart && agent.crashes === 0) return failed(`It could not start: it ${how}.`);
  if (!agent.options.autoResume) return failed(`It ${how}, and auto-resume is off.`);
  const delayMs = RESUME_DELAYS_MS[agent.crashes];
  if (delayMs === undefined)
    return failed(`It ${how} after ${agent.crashes} resumes in a row, so auto-resume gave up.`);
  return { action: 'resume', delayMs };
}

function describe({ exitCode, signal }: Exit): string {
  if (signal !== null) return `was ended by signal ${signal}`;
  if (exitCode === null) return 'lost its pane';
  return exitCode === 0 ? 'exited' : `exited with code ${exitCode}`;
}
