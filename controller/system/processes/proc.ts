import { readdirSync, readFileSync, readlinkSync, statSync } from 'node:fs';
import { systemCodeOf } from '../../../protocol/errors';
import type { ProcessEntry } from './entry';

/** Counted from the state, which follows the command's name in /proc/<pid>/stat. */
const START_TIME_FIELD = 19;
const THREADS_FIELD = 17;

export function listProc(): ProcessEntry[] {
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (readProc(Number(name)) ?? []) : []));
}

export function readProc(pid: number): ProcessEntry | null {
  try {
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    // The name can hold spaces and brackets.
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    // The main thread turns zombie first, and files and locks stay open until the last thread has gone.
    if (fields[0] === 'X' || (fields[0] === 'Z' && Number(fields[THREADS_FIELD]) <= 1)) return null;
    return {
      pid,
      parent: Number(fields[1]),
      uid: statSync(`/proc/${pid}`).uid,
      started: fields[START_TIME_FIELD] ?? '',
      carries: (entry) => carries(pid, entry),
      command: () => commandOf(pid),
      folder: () => linkTarget(`/proc/${pid}/cwd`),
    };
  } catch (error) {
    // Running out of file handles, say, is no proof that the process is gone.
    if (['ENOENT', 'ESRCH', 'EACCES', 'EPERM'].includes(systemCodeOf(error) ?? '')) return null;
    throw error;
  }
}

/** Start times count from the boot, so they repeat after the next one. */
export function bootId(): string {
  try {
    return readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim();
  } catch {
    return '';
  }
}

function carries(pid: number, entry: string): boolean | null {
  try {
    return readFileSync(`/proc/${pid}/environ`, 'utf8').split('\0').includes(entry);
  } catch (error) {
    return ['EACCES', 'EPERM'].includes(systemCodeOf(error) ?? '') ? null : false;
  }
}

function commandOf(pid: number): string {
  try {
    return readFileSync(`/proc/${pid}/cmdline`, 'utf8').replaceAll('\0', ' ').trim();
  } catch {
    return '';
  }
}

/** Null once the process has gone or closed that file, and for another user's. */
export function linkTarget(link: string): string | null {
  try {
    return readlinkSync(link);
  } catch {
    return null;
  }
}
