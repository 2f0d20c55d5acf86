import { oneLine } from '../../../protocol/text';
import type { Document } from './blocks';
import { cyclesOf, reachedFrom, type Graph } from './graph';
import type { GroupSection } from './groups';
import type { GroupIds } from './ids';
import type { Field } from './labels';
import { readValue, type Mention, type Reference } from './references';
import type { Report } from './report';
import type { Strategy, Wave } from './strategy';

/** A place where dependencies are written. Columns count UTF-16 units from 0. */
export interface DependencyList {
  group: string;
  line: number;
  column: number;
  /** The ids in it, each with the groups that it stands for. */
  mentions: { column: number; length: number; groups: string[] }[];
}

interface Written {
  line: number;
  raw: string;
}

interface Sources {
  document: Document;
  groups: GroupSection[];
  ids: GroupIds;
  strategy: Strategy;
  report: Report;
}

/** Orders the groups: by their `depends-on`, else by a table's column of that name, else by the waves. */
export class Dependencies {
  readonly graph: Graph;
  readonly lists: DependencyList[] = [];
  private readonly afterAll = new Set<string>();
  private readonly doubts: { list: DependencyList; other: string }[] = [];

  constructor(private readonly sources: Sources) {
    const { groups, strategy } = sources;
    this.graph = new Map(groups.map(({ id }) => [id, new Set()]));
    const unstated = new Set<GroupSection>();
    for (const group of groups) {
      const own = writtenIn(group);
      const listed = strategy.dependencies.get(group.id);
      if (own.length === 0 && !listed) unstated.add(group);
      for (const written of own.length === 0 && listed ? [listed] : own) this.read(group.id, written);
    }
    this.orderByWaves(unstated);
    for (const id of this.afterAll) this.waitForAll(id);
    this.reportDoubts();
    this.reportCycles();
  }

  private add(id: string, dependencies: string[]): void {
    for (const dependency of dependencies) this.graph.get(id)?.add(dependency);
  }

  private read(group: string, { line, raw }: Written): void {
    const source = this.sources.document.lines[line - 1] ?? '';
    const column = Math.max(0, source.replaceAll('\u00a0', ' ').lastIndexOf(raw));
    const list: DependencyList = { group, line, column, mentions: [] };
    const { references, doubtful } = readValue(raw, this.sources.ids);
    this.lists.push(list);
    for (const reference of references) this.add(group, this.resolve(reference, list));
    for (const other of doubtful) this.doubts.push({ list, other });
  }

  private resolve(reference: Reference, list: DependencyList): string[] {
    const { ids, report } = this.sources;
    const earlier = ids.all.slice(0, ids.all.indexOf(list.group));
    const isOther = (id: string): boolean => id !== list.group;
    switch (reference.kind) {
      case 'group': {
        const { from, to } = reference;
        const first = this.find(from, list);
        if (!to) return first.length > 1 ? first.filter(isOther) : first;
        const isWhole = this.find(to, list).length > 0 && first.length > 0;
        return isWhole ? ids.between(from.written, to.written).filter(isOther) : [];
      }
      case 'wave':
        return this.inWaves(reference.from, reference.to ?? reference.from, list).filter(isOther);
      case 'earlier':
        return earlier;
      case 'previous':
        return earlier.slice(-1);
      case 'all':
        this.afterAll.add(list.group);
        return [];
      case 'outside':
        report.warn(
          list.line,
          'outside-dependency',
          `"${oneLine(reference.text, 60)}" is not a group of this wish, so Group ${list.group} does not wait for it. See to it before you start, or name a group by its id.`,
        );
        return [];
    }
  }

  private find({ written, offset }: Mention, list: DependencyList): string[] {
    const { ids, report } = this.sources;
    const groups = ids.find(written);
    list.mentions.push({ column: list.column + offset, length: written.length, groups });
    if (groups.length > 0) return groups;
    report.error(
      list.line,
      'unknown-dependency',
      `Group ${list.group} depends on Group ${written}, which does not exist. The groups are ${oneLine(ids.all.join(', '), 80)}.`,
    );
    return [];
  }

  private inWaves(from: string, to: string, { group, line }: DependencyList): string[] {
    const { strategy, report } = this.sources;
    const named = (written: string) => (wave: Wave) =>
      [wave.id, wave.id.replace(/(?<=\d)[a-z]$/, '')].includes(written.toLowerCase());
    const [first, last] = [strategy.waves.findIndex(named(from)), strategy.waves.findLastIndex(named(to))];
    if (first >= 0 && last >= first)
      return strategy.waves.slice(first, last + 1).flatMap((wave) => wave.groups);
    const message = `Group ${group} depends on Wave ${first < 0 ? from : to}, but no groups are listed for it. Name the groups instead.`;
    report.error(line, 'unknown-dependency', message);
    return [];
  }

  private orderByWaves(unstated: Set<GroupSection>): void {
    const { groups, strategy, report } = this.sources;
    const open = new Map([...unstated].map((group) => [group.id, group]));
    const earlier: string[] = [];
    for (const wave of strategy.waves) {
      for (const step of wave.isSequential ? wave.groups.map((id) => [id]) : [wave.groups]) {
        const implied = reachedFrom(this.graph, earlier);
        const before = earlier.filter((id) => !implied.has(id));
        for (const id of step) if (open.delete(id)) this.add(id, before);
        earlier.push(...step);
      }
    }
    for (const { id, line } of open.values()) {
      if (id === groups[0]?.id) continue;
      const message = `Group ${id} has no depends-on and is in no wave, so it starts at once. Add "**depends-on:** none", or the groups that it needs.`;
      report.warn(line, 'no-order', message);
    }
  }

  /** "All" cannot mean the groups that come after this one: those that wait for it, or for a later "all". */
  private waitForAll(id: string): void {
    this.afterAll.delete(id);
    const later = [id, ...this.afterAll];
    const comesAfter = (other: string): boolean => {
      const reached = reachedFrom(this.graph, [other]);
      return later.some((last) => last === other || reached.has(last));
    };
    this.add(
      id,
      this.sources.ids.all.filter((other) => !comesAfter(other)),
    );
  }

  private reportDoubts(): void {
    for (const { list, other } of this.doubts) {
      if (other === list.group || reachedFrom(this.graph, [list.group]).has(other)) continue;
      const message = `Group ${other} is only mentioned here, so Group ${list.group} does not wait for it. List it first if it should, or put the remark in parentheses.`;
      this.sources.report.warn(list.line, 'unclear-dependency', message);
    }
  }

  private reportCycles(): void {
    for (const cycle of cyclesOf(this.graph)) {
      const stated = cycle.map((id) => this.lists.find(({ group }) => group === id)).find(Boolean);
      const way = [...cycle, cycle[0]].join(' → ');
      const message = `These groups wait for each other, so none can start: ${way}. Remove one of the dependencies.`;
      this.sources.report.error(stated?.line ?? 1, 'dependency-cycle', message);
    }
  }
}

function writtenIn({ fields, title, line }: GroupSection): Written[] {
  const labelled = fields.filter(({ name }) => name === 'dependsOn').flatMap(linesOf);
  const inTitle = /\b(?:depends[- ]on:?|\(after) ((?:g|\d)[^)]*)/i.exec(
    title.replace('(after', 'depends on'),
  )?.[1];
  return labelled.length === 0 && inTitle !== undefined ? [{ line, raw: inTitle }] : labelled;
}

/** The label's own line, the lines that it runs on to, and the list under an empty label. */
function linesOf({ block, value, body }: Field): Written[] {
  const written = [{ line: block.line, raw: value }];
  const depth = block.kind === 'text' ? block.listDepth : 0;
  for (const next of body) {
    if (next.kind !== 'text') break;
    const last = written.at(-1)?.raw ?? '';
    const runsOn = last === '' || /(?:[,+&]|\band|\bgroups?)$/i.test(last.slice(-8));
    const isItem = value === '' && next.listDepth > depth;
    const startsWithGroup = next.isWrapped && /^(?:(?:and|[,+&]) ?|groups? \w+\W*$)/i.test(next.raw);
    if (!runsOn && !isItem && !startsWithGroup) break;
    written.push({ line: next.line, raw: next.raw });
  }
  return written;
}
