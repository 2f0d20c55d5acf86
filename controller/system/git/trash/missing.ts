import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { GenieError } from '../../../../protocol/errors';
import type { Git } from '../run';
import { slicer, statOf, under } from './folders';
import { GITLINK, indexOf } from './tracked';

const BATCH_BYTES = 32 * 2 ** 20;

/** Writes the tracked files that are not there, as git stores them: a filter could be an agent's program. */
export async function writeMissing(git: Git, to: string): Promise<void> {
  const index = await indexOf(git);
  const missing = [...index].filter(([file, { isSkipped }]) => !isSkipped && !statOf(under(to, file)));
  const blobs = missing.filter(([, { mode }]) => mode.startsWith('100'));
  const links = missing.filter(([, { mode }]) => mode === '120000');
  const wanted = [...blobs, ...links];
  const ask = (flag: string, part: typeof wanted): Promise<Buffer> =>
    git.bytes(['cat-file', flag], undefined, part.map(([, { id }]) => `${id}\n`).join(''));
  for (const [file, { mode }] of missing)
    mkdirSync(under(to, mode === GITLINK ? file : path.dirname(file)), { recursive: true });
  const sizes = (await ask('--batch-check=%(objectsize)', wanted)).toString().split('\n').map(Number);
  if (sizes.some(Number.isNaN)) {
    throw new GenieError(
      'git_failed',
      `${git.cwd} no longer has the commit that this worktree was on. It held no unsaved work, and its other files are in ${to}.`,
    );
  }
  const pause = slicer();
  for (let from = 0, end = 0; from < wanted.length; from = end) {
    for (let bytes = 0; end < wanted.length && bytes < BATCH_BYTES; end++) bytes += sizes[end] ?? 0;
    const part = wanted.slice(from, end);
    const output = await ask('--batch', part);
    let at = 0;
    for (const [number, [file, { mode }]] of part.entries()) {
      const start = output.indexOf('\n', at) + 1;
      at = start + (sizes[from + number] ?? 0) + 1;
      const bytes = output.subarray(start, at - 1);
      if (mode === '120000') symlinkSync(bytes, under(to, file));
      else writeFileSync(under(to, file), bytes, { flag: 'wx', mode: mode === '100755' ? 0o777 : 0o666 });
      await pause();
    }
  }
}
