import { spawnSync } from 'node:child_process';
import { closeSync, mkdtempSync, openSync, realpathSync, rmSync, statSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { atExit } from '../rig/at-exit';

const DISK_SIZE = '400m';

/** Where GENIE_HOME lies, and the way to make writes there fail. */
export interface Disk {
  description: string;
  /** Missing where the sandbox's own folder will do. */
  folder?: string;
  /** Missing where this machine has no way. Returns what makes room again. */
  fill?: (controllerPid: number) => () => void;
  remove(): void;
}

const succeeds = (program: string, ...args: string[]) => spawnSync(program, args).status === 0;

/** A small tmpfs of the soak's own; where mounting is not permitted, a file-size limit on the controller. */
export function openDisk({ mayMount }: { mayMount: boolean }): Disk {
  return (mayMount && mountTmpfs()) || fileSizeLimit();
}

function mountTmpfs(): Disk | undefined {
  const folder = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-disk-')));
  if (!succeeds('mount', '-t', 'tmpfs', '-o', `size=${DISK_SIZE}`, 'tmpfs', folder)) {
    rmSync(folder, { recursive: true });
    return undefined;
  }
  const remove = () => {
    cancel();
    if (succeeds('umount', '--lazy', folder)) rmSync(folder, { recursive: true, force: true });
  };
  const cancel = atExit(remove);
  return { description: `a tmpfs of ${DISK_SIZE}`, folder, fill: () => fillUp(folder), remove };
}

function fillUp(folder: string): () => void {
  if (statSync(folder).dev === statSync(path.dirname(folder)).dev)
    throw new Error(`${folder} is no disk of its own, so it is not filled.`);
  const ballast = path.join(folder, 'ballast');
  const descriptor = openSync(ballast, 'w');
  const block = Buffer.alloc(1024 * 1024);
  try {
    for (;;) writeSync(descriptor, block);
  } catch (error: any) {
    if (error.code !== 'ENOSPC') throw error;
  } finally {
    closeSync(descriptor);
  }
  return () => rmSync(ballast);
}

function fileSizeLimit(): Disk {
  const remove = () => {};
  if (!succeeds('prlimit', '--version')) return { description: 'none: no tmpfs and no prlimit', remove };
  const fill = (pid: number) => {
    succeeds('prlimit', '--pid', String(pid), '--fsize=0:');
    return () => void succeeds('prlimit', '--pid', String(pid), '--fsize=unlimited:');
  };
  return { description: 'a file-size limit on the controller, in place of a tmpfs', fill, remove };
}
