import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, openSync, statSync } from 'node:fs';
import { GenieError } from '../../protocol/errors';
import { findProgram } from '../support/programs';

export interface Lock {
  /** False once the file has been deleted or moved: another process could then lock a new one of that name. */
  isIntact(): boolean;
  /** The last thing that a process does, to let a successor in. */
  release(): void;
}

const HELD_BY_ANOTHER = 1;

/** Node has no flock(2). A child locks the descriptor that it shares with us, and the lock outlives it. */
const LOCKERS = [
  { program: 'flock', args: ['-n', '3'] },
  {
    program: 'perl',
    args: ['-e', 'open(LOCK, ">&=3") or exit 2; exit(flock(LOCK, 6) ? 0 : $!{EAGAIN} ? 1 : 2)'],
  },
];

/** Locks `file` until this process ends, however it ends. Null when another process holds it. */
export function takeLock(file: string, searchPath = `${process.env.PATH ?? ''}:/usr/bin:/bin`): Lock | null {
  const descriptor = openSync(file, 'a', 0o600);
  for (const { program, args } of LOCKERS) {
    const found = findProgram(program, searchPath);
    if (!found) continue;
    const { status } = spawnSync(found, args, { stdio: ['ignore', 'ignore', 'ignore', descriptor] });
    if (status === 0)
      return {
        isIntact: () => statSync(file, { throwIfNoEntry: false })?.ino === fstatSync(descriptor).ino,
        release: () => closeSync(descriptor),
      };
    if (status === HELD_BY_ANOTHER) {
      closeSync(descriptor);
      return null;
    }
  }
  closeSync(descriptor);
  throw new GenieError(
    'controller_failed',
    `${file} cannot be locked. Install flock or perl, and keep GENIE_HOME on a disk that supports locks.`,
  );
}
