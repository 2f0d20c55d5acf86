import { createHash } from 'node:crypto';

/** A stream of choices per name, so that one part's timing changes no other part's choices. */
export class Random {
  private drawn = 0;

  constructor(private readonly name: string) {}

  fork(part: string): Random {
    return new Random(`${this.name}/${part}`);
  }

  /** From `min` to `max`, both included. */
  between(min: number, max: number): number {
    const digest = createHash('sha256').update(`${this.name}#${this.drawn++}`).digest();
    return min + (digest.readUInt32BE() % (max - min + 1));
  }

  chance(percent: number): boolean {
    return this.between(1, 100) <= percent;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.between(0, choices.length - 1)];
  }

  shuffled<T>(items: readonly T[]): T[] {
    const left = [...items];
    return items.map(() => left.splice(this.between(0, left.length - 1), 1)[0]);
  }
}
