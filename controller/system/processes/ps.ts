import { runProgram } from '../../support/programs';
import type { ProcessEntry } from './entry';

const COLUMNS = ['pid', 'ppid', 'uid', 'stat', 'lstart', 'command'].flatMap((name) => ['-o', `${name}=`]);
const ROW = /^\s*(\d+)\s+(\d+)\s+(-?\d+)\s+(\S+)\s+(\w+\s+\w+\s+\d+\s+[\d:]+\s+\d{4})\s*(.*)$/;

type Row = Omit<ProcessEntry, 'carries' | 'command' | 'folder'> & { command: string };

export async function listPs(): Promise<ProcessEntry[]> {
  const [plain, withEnvironment] = await Promise.all([ps('-A'), ps('-A', '-E')]);
  return parsePs(plain, withEnvironment);
}

export async function startTimeFromPs(pid: number): Promise<string | null> {
  try {
    return parseRows(await ps('-p', String(pid)))[0]?.started ?? null;
  } catch (error) {
    // ps exits with 1 when there is no such process.
    if (error instanceof Error && 'code' in error && error.code === 1) return null;
    throw error;
  }
}

/** Each process with its group and the processor time that it has used. */
export async function listTimes(): Promise<
  { pid: number; parent: number; group: number; seconds: number }[]
> {
  const columns = ['pid', 'ppid', 'pgid', 'time'].flatMap((name) => ['-o', `${name}=`]);
  const { stdout } = await runProgram('/bin/ps', ['-A', ...columns], {
    env: { LC_ALL: 'C' },
    maxBuffer: Infinity,
  });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +([\d:.]+)$/gm)].map(
    ([, pid, parent, group, time = '']) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      seconds: time.split(':').reduce((sum, part) => sum * 60 + Number(part), 0),
    }),
  );
}

/** `ps -E` appends the environment to the arguments; only the listing without it shows where they end. */
export function parsePs(plain: string, withEnvironment: string): ProcessEntry[] {
  const commands = new Map(parseRows(plain).map((row) => [row.pid, row.command]));
  return parseRows(withEnvironment).map(({ command, ...row }) => {
    const own = commands.get(row.pid) ?? '';
    const environment = (command.startsWith(own) ? command.slice(own.length) : command).trim();
    return {
      ...row,
      carries: (entry) => (environment ? ` ${environment} `.includes(` ${entry} `) : null),
      command: () => own || command,
      folder: () => null,
    };
  });
}

function parseRows(listing: string): Row[] {
  return listing.split('\n').flatMap((line) => {
    const [, pid, parent, uid, state, started = '', command = ''] = ROW.exec(line) ?? [];
    if (state === undefined || state.startsWith('Z')) return [];
    return { pid: Number(pid), parent: Number(parent), uid: Number(uid), started, command };
  });
}

async function ps(...selection: string[]): Promise<string> {
  const { stdout } = await runProgram('/bin/ps', [...selection, '-ww', ...COLUMNS], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    maxBuffer: Infinity,
  });
  return stdout;
}
