import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { setTimeout as pause } from 'node:timers/promises';
import { readControllerInfo } from '../../protocol/controller-info';
import type { Sandbox } from '../../test/rig';
import { timeGenie } from '../big-log';
import type { Contender, Stage } from '../measure';

/** The controller still reads logs and saves its code cache in its first moments. */
const SETTLE_MS = 3000;
/** Short, so that anything left over from the last work weighs heavily in it. */
const FALLING_IDLE_MS = 20_000;
/** Long enough to hold any work that comes once a minute. */
const NEXT_MINUTE_MS = 60_000;

async function ps(box: Sandbox, pid: number, field: string): Promise<string> {
  return (await box.run('ps', ['-o', `${field}=`, '-p', String(pid)])).stdout.trim();
}

export async function residentMbOf(box: Sandbox, pid: number): Promise<number> {
  return Number(await ps(box, pid, 'rss')) / 1024;
}

/** Of all its threads. Linux's `ps` counts whole seconds only; macOS's prints `m:ss.cc`. */
export async function cpuMsOf(box: Sandbox, pid: number): Promise<number> {
  if (process.platform !== 'linux') {
    return (await ps(box, pid, 'time')).split(':').reduce((sum, part) => sum * 60 + Number(part), 0) * 1000;
  }
  const nanoseconds = (task: string) => parseInt(readFileSync(`/proc/${pid}/task/${task}/schedstat`, 'utf8'));
  return readdirSync(`/proc/${pid}/task`).reduce((sum, task) => sum + nanoseconds(task) / 1e6, 0);
}

export function idleStage(box: Sandbox, title: string): Stage {
  const period = (name: string, settleMs: number, wallMs: number): Contender => ({
    name,
    maxCorePercent: 0.4,
    maxResidentMb: 220,
    async sample() {
      const pid = readControllerInfo(box.paths)!.pid;
      await pause(settleMs);
      const before = await cpuMsOf(box, pid);
      await pause(wallMs);
      const cpuMs = (await cpuMsOf(box, pid)) - before;
      return { wallMs, cpuMs, residentMb: await residentMbOf(box, pid) };
    },
  });
  const contenders = [
    period('the controller, falling idle', SETTLE_MS, FALLING_IDLE_MS),
    period('the controller, next minute', 0, NEXT_MINUTE_MS),
  ];
  return { title, contenders, maxRounds: 1, warmUpRounds: 0 };
}

export function coldStart(box: Sandbox): Contender {
  const sample = async () => {
    await box.json(['controller', 'stop']);
    return timeGenie(box, 'ls')();
  };
  return { name: 'genie ls, no controller', sample, maxWallMs: 1500 };
}

/** Takes the database and the code caches away, so only for a home without agents. */
export function firstRun(box: Sandbox): Contender {
  const sample = async () => {
    await box.json(['controller', 'stop']);
    rmSync(box.genieHome, { recursive: true, force: true });
    return timeGenie(box, 'ls')();
  };
  return { name: 'genie ls, no GENIE_HOME', sample, maxWallMs: 4000 };
}
