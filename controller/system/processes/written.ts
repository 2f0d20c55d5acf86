import { readFileSync } from 'node:fs';
import { withDescendants } from './entry';
import { listProc } from './proc';
import { listTimes } from './ps';
import { HAS_PROC } from './table';

/**
 * A number that changes while a pane's commands write: their bytes or, where there is no /proc, their processor time.
 * Agents run each command in a session of its own, which tells it from the agent's own redrawing.
 */
export async function outputUnder(panePid: number, hasProc = HAS_PROC): Promise<number> {
  if (hasProc)
    return familyOf(panePid, listProc()).reduce((sum, { pid }) => sum + writtenOutside(pid, panePid), 0);
  const commands = familyOf(panePid, await listTimes()).filter(({ group }) => group !== panePid);
  return commands.reduce((sum, { seconds }) => sum + seconds, 0);
}

function familyOf<Entry extends { pid: number; parent: number }>(root: number, all: Entry[]): Entry[] {
  return withDescendants(
    all.filter(({ pid }) => pid === root),
    all,
  );
}

function writtenOutside(pid: number, paneSession: number): number {
  try {
    const session = /\) \S \d+ \d+ (\d+)[^)]*$/.exec(readFileSync(`/proc/${pid}/stat`, 'latin1'))?.[1];
    if (Number(session) === paneSession) return 0;
    return Number(/^wchar: (\d+)/m.exec(readFileSync(`/proc/${pid}/io`, 'latin1'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}
