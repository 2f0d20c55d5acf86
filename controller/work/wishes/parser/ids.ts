/** The usual ids, as a pattern: `1`, `1a`, `1.2`, `A`, `A1`. */
export const ID = String.raw`(?:[a-z]?\d{1,4}(?:\.\d{1,3})?[a-z]?|[a-z])`;

/** `G1`, `01` and `1` are one group, and so are `A` and `a`. */
export function keyOf(id: string): string {
  return id.toLowerCase().replace(/^g?0*(?=\d)/, '');
}

/** Made on first use: loading the locale's data would slow every start of the controller. */
let collator: Intl.Collator | undefined;

/** Orders ids and waves as people count: 2 before 10. */
export function compareIds(one: string, other: string): number {
  collator ??= new Intl.Collator('en', { numeric: true });
  return collator.compare(one, other);
}

/** The ids of a wish's groups. */
export class GroupIds {
  private readonly byKey = new Map<string, string[]>();
  private readonly sorted: string[];

  /** `all` is in the order of the file, and `word` is what the wish calls them. */
  constructor(
    readonly all: string[],
    readonly word: string,
  ) {
    this.sorted = all.toSorted((a, b) => compareIds(keyOf(a), keyOf(b)));
    for (const id of all) {
      const whole = /^(.*\d)(?:[a-z]|\.\d+)$|^([a-z])\d+$/.exec(keyOf(id));
      const key = whole?.[1] ?? whole?.[2];
      if (key !== undefined) this.byKey.set(key, [...this.find(key), id]);
    }
    for (const id of all) this.byKey.set(keyOf(id), [id]);
  }

  /** The group with this id. For `4` in a wish that has only `4a` and `4b`, both of those. */
  find(written: string): string[] {
    return this.byKey.get(keyOf(written)) ?? [];
  }

  /** From one group to another, by their ids rather than by their places in the file. */
  between(from: string, to: string): string[] {
    const ends = [...this.find(from), ...this.find(to)].map((id) => this.sorted.indexOf(id));
    return this.sorted.slice(Math.min(...ends), Math.max(...ends) + 1);
  }
}
