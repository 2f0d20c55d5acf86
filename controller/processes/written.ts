import { readFileSync } from 'node:fs';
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
  const family = new Set(all.filter(({ pid }) => pid === root));
  // A set's loop also visits what is added during it.
  for (const { pid } of family) for (const entry of all) if (entry.parent === pid) family.add(entry);
  return [...family];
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
