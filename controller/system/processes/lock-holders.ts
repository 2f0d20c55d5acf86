import { readFileSync } from 'node:fs';
import { canonical } from '../../../protocol/paths';
import { namesIn } from '../../support/folders';
import { runProgram } from '../../support/programs';
import { linkTarget } from './proc';
import { HAS_PROC } from './table';

/** The pid of the process that holds each of these lock files, by the file's real path. A stale one is left out. */
export async function lockHolders(files: string[]): Promise<Map<string, number>> {
  const wanted = new Set(files.map(canonical));
  if (wanted.size === 0) return new Map();
  const open = HAS_PROC ? openByLockers() : parseLsof(await lsof([...wanted]));
  return new Map(open.filter(([file]) => wanted.has(file)));
}

/** The table of locks names a file by a device that `stat` does not report on every file system. */
function openByLockers(): [string, number][] {
  const pids = [...readFileSync('/proc/locks', 'latin1').matchAll(/FLOCK +\w+ +WRITE +(\d+)/g)];
  return [...new Set(pids.map(([, pid]) => Number(pid)))].flatMap((pid) =>
    namesIn(`/proc/${pid}/fd`).map((fd): [string, number] => [
      linkTarget(`/proc/${pid}/fd/${fd}`) ?? '',
      pid,
    ]),
  );
}

async function lsof(files: string[]): Promise<string> {
  const { stdout } = await runProgram('/usr/sbin/lsof', ['-Fpn', '--', ...files]).catch((error: unknown) => {
    // It exits with 1 when one of the files is open nowhere.
    if (error instanceof Error && 'code' in error && error.code === 1 && 'stdout' in error) return error;
    throw error;
  });
  return String(stdout);
}

export function parseLsof(listing: string): [string, number][] {
  return listing
    .split(/^p/m)
    .flatMap((entry) =>
      [...entry.matchAll(/^n(.*)$/gm)].map(([, file = '']): [string, number] => [file, parseInt(entry)]),
    );
}
