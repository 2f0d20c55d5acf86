import { messageOf } from '../../protocol/errors';
import type { Log } from './log';

const MB = 1024 * 1024;
/** Below this, a collection costs more than the memory that it frees is worth. */
const ROOM_BYTES = 200 * MB;
/** What the last collection could not free is not tried again. */
const MIN_GROWTH_BYTES = 16 * MB;
/** The share of time at work below which a pause holds up nobody. */
const QUIET_UTILIZATION = 0.1;

export interface Heap {
  residentBytes(): number;
  /** The share of time that the process has worked since the last call. */
  utilization(): number;
  collect(): void;
}

/**
 * Gives memory back in a quiet moment, once the process has outgrown its room. It stands in for V8's memory
 * reducer, which would run after any work at all, and so make up most of an idle controller's CPU time.
 */
export class MemoryKeeper {
  private lowestBytes = 0;

  constructor(
    private readonly log: Log,
    private readonly heap: Heap = ownHeap(),
  ) {}

  check(): void {
    const isQuiet = this.heap.utilization() < QUIET_UTILIZATION;
    const bytes = this.heap.residentBytes();
    this.lowestBytes = Math.min(this.lowestBytes, bytes);
    if (!isQuiet || bytes < Math.max(ROOM_BYTES, this.lowestBytes + MIN_GROWTH_BYTES)) return;
    this.lowestBytes = bytes;
    try {
      this.heap.collect();
    } catch (error) {
      this.log.error('Could not give memory back', messageOf(error));
    }
  }
}

function ownHeap(): Heap {
  let last = performance.eventLoopUtilization();
  return {
    residentBytes: () => process.memoryUsage.rss(),
    utilization() {
      const before = last;
      last = performance.eventLoopUtilization();
      return performance.eventLoopUtilization(last, before).utilization;
    },
    // Only the inspector can ask for a collection that also shrinks the heap. Its session opens no port.
    collect() {
      const session = new (process.getBuiltinModule('node:inspector').Session)();
      session.connect();
      session.post('HeapProfiler.collectGarbage', () => setImmediate(() => session.disconnect()));
    },
  };
}
