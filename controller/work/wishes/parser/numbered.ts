import type { GroupSection } from './groups';
import { keyOf, type GroupIds } from './ids';
import type { Named } from './remarks';
import type { Step } from './steps';

/**
 * Finds the groups that a name such as `Phase 2` stands for: those that are that heading,
 * contain it or are under it.
 */
export class NumberedGroups {
  private readonly byName = new Map<string, GroupSection[][]>();

  constructor(
    private readonly groups: GroupSection[],
    steps: Step[],
    private readonly ids: GroupIds,
  ) {
    for (const { word, id, section } of steps) {
      const own = groups.filter(({ start, end }) => start < section.end && section.start < end);
      const name = `${word} ${keyOf(id)}`;
      const namesakes = this.byName.get(name) ?? [];
      if (own.length > 0 && own[0] !== namesakes.at(-1)?.[0]) this.byName.set(name, [...namesakes, own]);
    }
  }

  /** The groups that the names stand for. A number that is used twice means the nearest one above `asker`. */
  groupsIn(names: Named[], asker?: string): string[] {
    const start = this.groups.find(({ id }) => id === asker)?.start ?? 0;
    const found = names.flatMap(({ word, from, to }) => {
      const first = this.find(word, from, start);
      const [head, tail] = [first[0], to === undefined ? undefined : this.find(word, to, start).at(-1)];
      return head !== undefined && tail !== undefined ? this.ids.between(head, tail) : first;
    });
    return [...new Set(found)];
  }

  private find(word: string, written: string, start: number): string[] {
    const namesakes = this.byName.get(`${word} ${keyOf(written)}`) ?? [];
    const nearest =
      namesakes.findLast(([first]) => first !== undefined && first.start <= start) ?? namesakes[0];
    return (
      nearest?.map(({ id }) => id) ??
      (word === 'group' || word === this.ids.word ? this.ids.find(written) : [])
    );
  }
}
