import { spawn, type ChildProcess } from 'node:child_process';
import { constants, setPriority } from 'node:os';
import type { SandboxRefusal } from '../../../protocol/sandbox';
import { visible } from '../../../protocol/text';
import type { Diagnosis } from '../../domain/sandbox';
import type { Team } from '../../entities/team';
import type { Subject } from '../../state/sandboxes/diagnosis';
import type { Sandboxes } from '../../state/sandboxes/sandboxes';
import { endProcessTree } from '../../system/processes/tree';
import { sandboxed, type Sandbox } from '../../system/sandbox/command';
import type { FailedCommand } from '../../system/sandbox/refusals';
import type { AwakeClock } from '../../support/clock';
import type { Environment } from '../../support/programs';
import { stripVTControlCharacters } from 'node:util';
import { within } from '../../support/times';
import { strictScript } from './checks/strict';

const MARKER = 'GENIE_VALIDATION';
const TAIL_LENGTH = 8000;
const END_GRACE_MS = 1000;

export interface CheckSandbox extends Sandbox {
  diagnose: (failed: FailedCommand) => Promise<Diagnosis>;
}

export function checkSandbox(
  sandboxes: Sandboxes,
  sandbox: Sandbox,
  workspace: string,
  env: Environment,
  subject: Subject = 'a check',
): CheckSandbox {
  const run = { subject, sandbox, workspace, env };
  return { ...sandbox, diagnose: (failed) => sandboxes.diagnose(run, failed) };
}

export interface ValidationRequest {
  /** Whose check it is. The id marks its processes. */
  team: Pick<Team, 'id'>;
  command: string;
  /**
   * Whether the check runs on the code as it was before the work. Such checks run beside the
   * others, at a lower priority.
   */
  isBaseline: boolean;
  /** Whether it is a git hook. That may run beside a check, and would skip its work if told that it runs in CI. */
  isHook?: boolean;
  cwd: string;
  env: Environment;
  /** Set for the check alone, and not for the programs that start its sandbox. */
  variables: Environment;
  sandbox: CheckSandbox | null;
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
  /** Set if the sandbox is why it failed. */
  refusals?: SandboxRefusal[];
}

/** Ends what is left of the checks that a dead controller started. */
export async function endValidations(team: Pick<Team, 'id'>): Promise<void> {
  const kinds = [{ isBaseline: true }, { isBaseline: false }, { isBaseline: false, isHook: true }];
  await Promise.all(kinds.map((kind) => end(markOf({ team, ...kind }), null)));
}

function markOf({
  team,
  isBaseline,
  isHook,
}: Pick<ValidationRequest, 'team' | 'isBaseline' | 'isHook'>): string {
  if (isHook) return `hook-${team.id}`;
  return isBaseline ? `baseline-${team.id}` : team.id;
}

function end(mark: string, pid: number | null): Promise<void> {
  return endProcessTree({ pid, marker: `${MARKER}=${mark}` }, { graceMs: END_GRACE_MS });
}

function start(request: ValidationRequest): ChildProcess {
  const { command, cwd, variables, sandbox } = request;
  const env: Environment = {
    ...(!request.isHook && { CI: 'true' }),
    ...request.env,
    [MARKER]: markOf(request),
  };
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${value}`);
  const words: [string, ...string[]] = ['env', ...assignments, 'bash', '-c', strictScript(command)];
  const [program, ...args] = sandbox ? sandboxed(sandbox, cwd, words) : words;
  return spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], detached: true });
}

/** Runs one check. Throws `sandbox_unavailable` if its sandbox does not start, which is no fault of the work. */
export async function validate(request: ValidationRequest, clock: AwakeClock): Promise<Outcome> {
  const { command, isBaseline, sandbox, timeoutMs, signal } = request;
  signal.throwIfAborted();
  const child = start(request);
  if (isBaseline && child.pid) lowerPriority(child.pid);
  let printed = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream
      ?.setEncoding('utf8')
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
  // A progress bar ends its lines with a carriage return alone.
  printed = visible(stripVTControlCharacters(printed).replace(/\r+\n?/g, '\n')).trim();
  const output = `$ ${command.trim()}\n${printed || '(no output)'}`;
  const outcome = { command, output, failure, hasTimedOut: failure === timedOut };
  if (failure === null || sandbox === null) return outcome;

  const { notes, refused } = await sandbox.diagnose({ command, status: child.exitCode, printed });
  return {
    ...outcome,
    output: [output, ...notes.map((note) => `genie: ${note}`)].join('\n'),
    ...(refused && { refusals: refused }),
  };
}

function lowerPriority(pid: number): void {
  try {
    setPriority(pid, constants.priority.PRIORITY_BELOW_NORMAL);
  } catch {
    // It has ended already, or the controller's own priority is lower still.
  }
}
