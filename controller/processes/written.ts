import { readFileSync } from 'node:fs';
import { listProc } from './proc';

/**
 * The bytes that a pane's commands have written so far. Agents run each command in a session of its own,
 * which tells it from the agent's own redrawing. Always 0 where there is no /proc.
 */
export function bytesWrittenUnder(panePid: number): number {
  const all = process.platform === 'linux' ? listProc() : [];
  const family = new Set([panePid]);
  // A set's loop also visits what is added during it.
  for (const parent of family) for (const entry of all) if (entry.parent === parent) family.add(entry.pid);
  return [...family].reduce((sum, pid) => sum + writtenOutside(pid, panePid), 0);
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
