import { spawn } from 'node:child_process';
import { quoted, visible } from '../../protocol/text';
import type { Team } from '../entities/team';
import { endProcessTree } from '../processes/tree';
import type { AwakeClock } from '../support/clock';
import type { Environment } from '../support/programs';
import { stripVTControlCharacters } from 'node:util';
import { within } from '../support/times';

const MARKER = 'GENIE_VALIDATION';
export const TAIL_LENGTH = 8000;
const END_GRACE_MS = 1000;

export interface ValidationRequest {
  team: Team;
  script: string;
  cwd: string;
  env: Environment;
  /** 0 for never. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Outcome {
  /** The command and the end of what it printed. */
  output: string;
  /** For the agent that has to repair it; null if it passed. */
  complaint: string | null;
}

/** Ends what is left of a team's validation, also of one that a dead controller started. */
export function endValidation(team: Team, pid: number | null = null): Promise<void> {
  return endProcessTree({ pid, marker: `${MARKER}=${team.id}` }, { graceMs: END_GRACE_MS });
}

/** Runs the script with `bash -e`. */
export async function validate(request: ValidationRequest, clock: AwakeClock): Promise<Outcome> {
  const { team, script, cwd, env, timeoutMs, signal } = request;
  signal.throwIfAborted();
  const child = spawn('bash', ['-e', '-c', script], {
    cwd,
    env: { ...env, CI: env.CI ?? 'true', [MARKER]: team.id },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream
      .setEncoding('utf8')
      .on('data', (chunk: string) => (printed = (printed + chunk).slice(-TAIL_LENGTH)));
  }
  const drained = new Promise((resolve) => child.once('close', resolve));

  const over = new AbortController();
  const failure = await new Promise<string | null>((resolve) => {
    const cancel =
      timeoutMs > 0
        ? clock.after(timeoutMs, () => resolve(`timed out after ${timeoutMs / 1000} s`))
        : undefined;
    over.signal.addEventListener('abort', () => cancel?.());
    signal.addEventListener('abort', () => resolve('was cancelled'), { signal: over.signal });
    child.on('error', (error) => resolve(`could not be started (${error.message})`));
    child.on('exit', (code, killedBy) => resolve(code === 0 ? null : `ended with ${code ?? killedBy ?? ''}`));
  });
  over.abort();
  // A server that it left running would hold the ports of the next one.
  await endValidation(team, child.pid);
  signal.throwIfAborted();
  await within(END_GRACE_MS, drained);
  const output = `$ ${script.trim()}\n${visible(stripVTControlCharacters(printed)).trim() || '(no output)'}`;
  return { output, complaint: failure && `The validation ${failure}:\n${quoted(output)}` };
}
