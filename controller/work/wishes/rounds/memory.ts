import type { AwakeClock } from '../../../support/clock';

const KEEP_MS = 180_000;

/** Keeps GitHub's answers for a while, so that a pull request that waits for a person does not ask at every look. */
export class Memory {
  private readonly answers = new Map<string, { value: unknown; at: number }>();

  constructor(private readonly clock: Pick<AwakeClock, 'now'>) {}

  async of<T>(key: string, ask: () => Promise<T>): Promise<T> {
    const known = this.answers.get(key);
    if (known && this.clock.now() - known.at < KEEP_MS) return known.value as T;
    const value = await ask();
    this.answers.set(key, { value, at: this.clock.now() });
    return value;
  }

  forget(): void {
    this.answers.clear();
  }
}
