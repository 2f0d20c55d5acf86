import type { ProcessEntry } from './entry';
import { bootId, listProc, readProc } from './proc';
import { listPs, startTimeFromPs } from './ps';

export const HAS_PROC = process.platform === 'linux';

export async function listProcesses(): Promise<ProcessEntry[]> {
  return HAS_PROC ? listProc() : listPs();
}

/** Tells this process from any other that gets its pid, also after a reboot. Null when it is gone. */
export async function processIdentity(pid: number): Promise<string | null> {
  if (!HAS_PROC) return startTimeFromPs(pid);
  const entry = readProc(pid);
  return entry && `${bootId()} ${entry.started}`;
}

/** False when the process is gone, or isn't ours to signal. */
export function sendSignal(pid: number, ...signals: NodeJS.Signals[]): boolean {
  try {
    for (const signal of signals) process.kill(pid, signal);
    return true;
  } catch {
    return false;
  }
}
