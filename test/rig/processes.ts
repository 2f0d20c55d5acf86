import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { waitFor } from './wait';

function readProc(pid: number | string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** False for a zombie too: in a container, nothing may be there to reap it. */
export function isAlive(pid: number): boolean {
  try {
    process.kill(pid, 0);
  } catch {
    return false;
  }
  // The main thread turns zombie first, and sockets and locks stay open until the last thread has gone.
  const status = readProc(pid, 'status');
  return !(/^State:\s+Z/m.test(status) && /^Threads:\s+1$/m.test(status));
}

/** The processes that were started with this HOME, wherever they have been re-parented to. */
export function processesWithHome(home: string): number[] {
  return processesWith(`HOME=${home}`);
}

/** The processes of a team's checks. In a sandbox, a check can't tell its own ids. */
export function processesOfChecks(team: { id: string }): number[] {
  return [team.id, `baseline-${team.id}`].flatMap((mark) => processesWith(`GENIE_VALIDATION=${mark}`));
}

function processesWith(entry: string): number[] {
  if (process.platform === 'linux') {
    return readdirSync('/proc')
      .filter((name) => /^\d+$/.test(name) && readProc(name, 'environ').split('\0').includes(entry))
      .map(Number);
  }
  return execFileSync('ps', ['-xEww', '-o', 'pid=,command='], { encoding: 'utf8', maxBuffer: Infinity })
    .split('\n')
    .filter((line) => `${line} `.includes(` ${entry} `))
    .map((line) => parseInt(line));
}

/** Sends SIGKILL to what was started with this throw-away HOME, and says whether there was anything. */
export function killProcessesWithHome(home: string): boolean {
  const pids = processesWithHome(home);
  for (const pid of pids) {
    try {
      process.kill(pid, 'SIGKILL');
    } catch {
      // It ended by itself meanwhile.
    }
  }
  return pids.length > 0;
}

/** Sends SIGKILL to one process and waits until it is gone. */
export async function crash(pid: number): Promise<void> {
  if (!(pid > 1)) throw new Error(`${pid} is not the id of a process that a test started.`);
  process.kill(pid, 'SIGKILL');
  await waitFor(`process ${pid} to end`, () => !isAlive(pid), { interval: 10 });
}
