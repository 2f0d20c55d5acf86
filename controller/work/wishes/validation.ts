import { spawn } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import { visible } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import { endProcessTree } from '../../system/processes/tree';
import type { AwakeClock } from '../../support/clock';
import type { Environment } from '../../support/programs';
import { stripVTControlCharacters } from 'node:util';
import { within } from '../../support/times';
import { strictScript } from './checks/strict';

const MARKER = 'GENIE_VALIDATION';
const TAIL_LENGTH = 8000;
const END_GRACE_MS = 1000;

export interface ValidationRequest {
  team: Team;
  command: string;
  /**
   * Whether the check runs on the code as it was before the work. Such checks run beside the
   * others, at a lower priority.
   */
  isBaseline: boolean;
  cwd: string;
  env: Environment;
  /** 0 for no time limit. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Outcome {
  command: string;
  /** The command and the end of what it printed. */
  output: string;
  /** Such as "ended with 1"; null if it passed. */
  failure: string | null;
  hasTimedOut: boolean;
}

/** Ends what is left of the checks that a dead controller started. */
export async function endValidations(team: Team): Promise<void> {
  await Promise.all([true, false].map((isBaseline) => end(markOf({ team, isBaseline }), null)));
}

function markOf({ team, isBaseline }: Pick<ValidationRequest, 'team' | 'isBaseline'>): string {
  return isBaseline ? `baseline-${team.id}` : team.id;
}

function end(mark: string, pid: number | null): Promise<void> {
  return endProcessTree({ pid, marker: `${MARKER}=${mark}` }, { graceMs: END_GRACE_MS });
}

/** Runs one check. */
export async function validate(request: ValidationRequest, clock: AwakeClock): Promise<Outcome> {
  const { command, isBaseline, cwd, env, timeoutMs, signal } = request;
  signal.throwIfAborted();
  const child = spawn('bash', ['-c', strictScript(command)], {
    cwd,
    env: { ...env, CI: env.CI ?? 'true', [MARKER]: markOf(request) },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  if (isBaseline && child.pid) lowerPriority(child.pid);
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream
      .setEncoding('utf8')
      .on('data', (chunk: string) => (printed = (printed + chunk).slice(-TAIL_LENGTH)));
  }
  const drained = new Promise((resolve) => child.once('close', resolve));

  const timedOut = `timed out after ${timeoutMs / 1000} s`;
  const over = new AbortController();
  const failure = await new Promise<string | null>((resolve) => {
    const cancel = timeoutMs > 0 ? clock.after(timeoutMs, () => resolve(timedOut)) : undefined;
    over.signal.addEventListener('abort', () => cancel?.());
    signal.addEventListener('abort', () => resolve('was cancelled'), { signal: over.signal });
    child.on('error', (error) => resolve(`could not be started (${error.message})`));
    child.on('exit', (code, killedBy) => resolve(code === 0 ? null : `ended with ${code ?? killedBy ?? ''}`));
  });
  over.abort();
  // End whatever the check left running, since a server would hold the ports that the next check needs.
  await end(markOf(request), child.pid ?? null);
  signal.throwIfAborted();
  await within(END_GRACE_MS, drained);
  const output = `$ ${command.trim()}\n${visible(stripVTControlCharacters(printed)).trim() || '(no output)'}`;
  return { command, output, failure, hasTimedOut: failure === timedOut };
}

function lowerPriority(pid: number): void {
  try {
    setPriority(pid, constants.priority.PRIORITY_BELOW_NORMAL);
  } catch {
    // It has ended already, or the controller's own priority is lower still.
  }
}
