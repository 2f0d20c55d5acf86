import type { Entry, EntryRole } from '../../../protocol/transcripts';
import { parseSince } from '../../support/since';
import type { Visit } from './conversation';
import { RegexWorker } from './regex-worker';

export interface Criteria {
  role?: EntryRole | undefined;
  after?: string | undefined;
  search?: string | undefined;
  grep?: string | undefined;
}

/** Lets through what meets all its criteria. */
export class Filter {
  private readonly regex: RegexWorker | undefined;
  private readonly search: string | undefined;
  private readonly after: string | undefined;

  private constructor(private readonly criteria: Criteria) {
    this.regex = criteria.grep === undefined ? undefined : new RegexWorker(criteria.grep);
    this.search = criteria.search?.toLowerCase();
    this.after =
      criteria.after === undefined ? undefined : parseSince(criteria.after, new Date()).toISOString();
  }

  static async using<T>(criteria: Criteria, task: (filter: Filter) => Promise<T>): Promise<T> {
    const filter = new Filter(criteria);
    try {
      return await task(filter);
    } finally {
      await filter.regex?.close();
    }
  }

  /** The same visits, each with only its entries that pass. */
  async narrow(incoming: Visit[]): Promise<Visit[]> {
    const candidates = incoming.flatMap((visit) => visit.entries).filter(({ entry }) => this.fits(entry));
    const passed = new Set(await this.byText(candidates, ({ entry }) => entry.text));
    return incoming.map((visit) => ({
      ...visit,
      entries: visit.entries.filter((found) => passed.has(found)),
    }));
  }

  async byText<T>(items: T[], textOf: (item: T) => string): Promise<T[]> {
    const { search, regex } = this;
    const found = search ? items.filter((item) => textOf(item).toLowerCase().includes(search)) : items;
    if (!regex) return found;
    const matches = await regex.test(found.map(textOf));
    return found.filter((_item, index) => matches[index]);
  }

  private fits({ role, timestamp }: Entry): boolean {
    return role === (this.criteria.role ?? role) && (this.after === undefined || timestamp > this.after);
  }
}
