import { constants } from 'node:os';

const cleanUps = new Set<() => void>();
let listening = false;

/** Runs a synchronous clean-up when this process ends, by Ctrl-C too. Returns a function that cancels it. */
export function atExit(cleanUp: () => void): () => void {
  if (!listening) {
    listening = true;
    process.on('exit', () => cleanUps.forEach((run) => run()));
    // Left to itself, a signal ends Node without an `exit` event.
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
      process.on(signal, () => process.exit(128 + constants.signals[signal]));
    }
  }
  cleanUps.add(cleanUp);
  return () => cleanUps.delete(cleanUp);
}
