/** The usual ids, as a pattern: `1`, `1a`, `1.2`, `A`, `A1`. */
export const ID = String.raw`(?:[a-z]?\d{1,4}(?:\.\d{1,3})?[a-z]?|[a-z])`;

/** `G1`, `01` and `1` are one group, and so are `A` and `a`. */
export function keyOf(id: string): string {
  return id.toLowerCase().replace(/^g?0*(?=\d)/, '');
}

/** The ids of a wish's groups, in the order of the file. */
export class GroupIds {
  private readonly byKey: Map<string, string>;

  constructor(readonly all: string[]) {
    this.byKey = new Map(all.map((id) => [keyOf(id), id]));
  }

  /** That group; for `4` in a wish that has only `4a` and `4b`, both. */
  find(written: string): string[] {
    const key = keyOf(written);
    const exact = this.byKey.get(key);
    if (exact !== undefined) return [exact];
    const part = /\d$/.test(key) ? /^(?:[a-z]|\.\d+)$/ : /^\d+$/;
    return this.all.filter((id) => keyOf(id).startsWith(key) && part.test(keyOf(id).slice(key.length)));
  }

  /** From one group to another, by their ids rather than by their places in the file. */
  between(from: string, to: string): string[] {
    const sorted = this.all.toSorted((a, b) => keyOf(a).localeCompare(keyOf(b), 'en', { numeric: true }));
    const ends = [...this.find(from), ...this.find(to)].map((id) => sorted.indexOf(id));
    return sorted.slice(Math.min(...ends), Math.max(...ends) + 1);
  }
}
