import { setTimeout as sleep } from 'node:timers/promises';

/** Gemini CLI never says that a command has ended, so its process is looked at this often while it runs. */
const LOOK_AGAIN_MS = 1000;
const MOVED = /^Command (?:moved to background \(|is running in background\. )PID: (\d+)/;

/** The work that goes on after the turn that started it. */
export class Background {
  private count = 0;

  constructor(private readonly onEnd: () => void) {}

  get isRunning(): boolean {
    return this.count > 0;
  }

  /** Counts as running until `work` settles. */
  keep(work: Promise<unknown>): void {
    this.count++;
    const end = (): void => {
      this.count--;
      this.onEnd();
    };
    work.then(end, end);
  }

  /** Takes what a command has returned, which may say that it runs on. */
  noteResult(text: string): void {
    const group = Number(MOVED.exec(text)?.[1]);
    if (group > 1) this.keep(endOfGroup(group));
  }
}

/** Rejects once no process of that group is left. */
async function endOfGroup(group: number): Promise<void> {
  for (;;) {
    process.kill(-group, 0);
    await sleep(LOOK_AGAIN_MS);
  }
}
