import { install, type Clock } from '@sinonjs/fake-timers';
import type { ChildProcess } from 'node:child_process';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import zlib from 'node:zlib';

const turn = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));
/** What Node lists while a file is being read, or code is waiting for the next turn of the event loop. */
const WORK = /^(FSReq|FileHandle|CloseReq|Immediate)/;
/** Node lists nothing while these work on another thread, as they do for a checkpoint. */
const COMPRESSORS = { gzip: zlib.gzip, gunzip: zlib.gunzip };

/**
 * Replaces the process's timers, `Date` and `performance`. Time moves only from one timer to the next, and only
 * when nothing else is left to do, so all work takes no time and no test depends on the machine's speed.
 */
export class VirtualTime {
  private readonly clock: Clock;
  /** Real programs that are running, such as the git that looks for a stalled agent's changes. */
  private readonly children = new Set<Promise<void>>();
  private compressions = 0;
  private readonly onChild = (message: unknown): void => {
    const closed: Promise<void> = new Promise((resolve) =>
      (message as { process: ChildProcess }).process.once('close', () => {
        this.children.delete(closed);
        resolve();
      }),
    );
    this.children.add(closed);
  };

  constructor(private readonly isBusy: () => boolean) {
    subscribe('child_process', this.onChild);
    for (const [name, real] of Object.entries<(...args: any[]) => void>(COMPRESSORS)) {
      zlib[name] = (...args: any[]) => {
        const callback = args.pop();
        this.compressions++;
        real(...args, (...outcome: unknown[]) => {
          this.compressions--;
          callback(...outcome);
        });
      };
    }
    this.clock = install({
      now: new Date('2027-01-04T09:00:00Z'),
      // Postgres sets timers of its own, also between two simulations.
      shouldClearNativeTimers: true,
      toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date', 'performance'],
    });
  }

  /** Lets everything happen that needs no time. */
  async settle(): Promise<void> {
    do {
      // To poll for a program would take the processor from it.
      await Promise.all(this.children);
      await turn();
    } while (
      this.isBusy() ||
      this.children.size + this.compressions > 0 ||
      process.getActiveResourcesInfo().some((kind) => WORK.test(kind))
    );
  }

  async pass(ms: number): Promise<void> {
    await this.until(new Promise((resolve) => setTimeout(resolve, ms)), ms);
  }

  /** Lets time pass until the promise is settled. */
  async until<T>(promise: Promise<T>, limitMs = 60_000): Promise<T> {
    let isSettled = false;
    const note = () => (isSettled = true);
    promise.then(note, note);
    const deadline = Date.now() + limitMs;
    for (await this.settle(); !isSettled; await this.settle()) {
      if (Date.now() > deadline || this.clock.countTimers() === 0)
        throw new Error(`Still waiting after ${limitMs} virtual ms.`);
      this.clock.next();
    }
    return promise;
  }

  dispose(): void {
    unsubscribe('child_process', this.onChild);
    Object.assign(zlib, COMPRESSORS);
    this.clock.uninstall();
  }
}
