import { oneLine } from '../../../protocol/text';
import type { Document } from './blocks';
import { cyclesOf, reachedFrom, type Graph } from './graph';
import type { GroupSection } from './groups';
import type { GroupIds } from './ids';
import { fieldsNamed, listDepthOf, type Field } from './labels';
import { groupsNamed, readValue, type Mention, type Reference } from './references';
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
  private readonly afterAll = new Map<string, { except: string[] }>();
  private readonly doubts = new Map<string, { line: number; other: string }[]>();
  private readonly titles: Map<string, string>;

  constructor(private readonly sources: Sources) {
    const { groups, strategy } = sources;
    this.graph = new Map(groups.map(({ id }) => [id, new Set()]));
    this.titles = new Map(groups.map(({ id, title }) => [id, wordsOf(title)]));
    const unstated = new Set<GroupSection>();
    for (const group of groups) {
      const own = writtenIn(group);
      const listed = strategy.dependencies.get(group.id);
      if (own.length === 0 && !listed) unstated.add(group);
      for (const written of own.length === 0 && listed ? [listed] : own) this.read(group.id, written);
    }
    this.orderByWaves(unstated);
    for (const [id, { except }] of this.afterAll) this.waitForAll(id, except);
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
    const doubts = this.doubts.get(group) ?? [];
    for (const other of new Set(doubtful)) doubts.push({ line, other });
    this.doubts.set(group, doubts);
  }

  private resolve(reference: Reference, list: DependencyList): string[] {
    const { ids } = this.sources;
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
        this.afterAll.set(list.group, reference);
        return [];
      case 'outside':
        return this.byTitle(reference.text, list);
    }
  }

  /** Words that are no id may still name a group by its title; else they are another wish, or an event. */
  private byTitle(text: string, { group, line }: DependencyList): string[] {
    const { report } = this.sources;
    const words = wordsOf(text);
    const others = [...this.titles].filter(([id]) => id !== group);
    const exact = others.filter(([, title]) => title === words && words.trim() !== '');
    const partial = words.trim().includes(' ') ? others.filter(([, title]) => title.includes(words)) : [];
    const [match, rival] = exact.length > 0 ? exact : partial;
    const quoted = `"${oneLine(text, 60)}"`;
    if (!match || rival) {
      const message = `${quoted} is not a group of this wish, so Group ${group} does not wait for it. See to it before you start, or name a group by its id.`;
      report.warn(line, 'outside-dependency', message);
      return [];
    }
    if (exact.length === 0) {
      const message = `${quoted} is read as Group ${match[0]}, whose title has these words. Write "Group ${match[0]}", or put it in parentheses if it is something else.`;
      report.warn(line, 'unclear-dependency', message);
    }
    return [match[0]];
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
  private waitForAll(id: string, except: string[]): void {
    this.afterAll.delete(id);
    const later = [id, ...this.afterAll.keys()];
    const comesAfter = (other: string): boolean => {
      const reached = reachedFrom(this.graph, [other]);
      return later.some((last) => last === other || reached.has(last));
    };
    this.add(
      id,
      this.sources.ids.all.filter((other) => !except.includes(other) && !comesAfter(other)),
    );
  }

  /** Where the wish says in passing, or in a table, that a group needs one that it does not wait for. */
  private reportDoubts(): void {
    const { ids, strategy, report } = this.sources;
    for (const id of ids.all) {
      const reached = reachedFrom(this.graph, [id]);
      const isMissed = (other: string): boolean => other !== id && !reached.has(other);
      for (const { line, other } of this.doubts.get(id)?.filter(({ other }) => isMissed(other)) ?? []) {
        const message = `Group ${other} is only mentioned here, so Group ${id} does not wait for it. List it first if it should, or put the remark in parentheses.`;
        report.warn(line, 'unclear-dependency', message);
      }
      const row = strategy.dependencies.get(id);
      const other = row && groupsNamed(row.raw, ids).find(isMissed);
      if (row && other !== undefined) {
        const message = `This row has Group ${id} wait for Group ${other}, but the group's own depends-on does not, and that is what counts. Make them agree.`;
        report.warn(row.line, 'unclear-dependency', message);
      }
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

/** With a space around each word, so that `includes` matches whole ones. */
function wordsOf(text: string): string {
  return ` ${text
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, ' ')
    .trim()} `;
}

function writtenIn({ fields, title, line }: GroupSection): Written[] {
  const labelled = fieldsNamed(fields, 'dependsOn').flatMap(linesOf);
  const inTitle = /\b(?:depends[- ]on:?|\(after) ((?:g|\d)[^)]*)/i.exec(
    title.replace('(after', 'depends on'),
  )?.[1];
  return labelled.length === 0 && inTitle !== undefined ? [{ line, raw: inTitle }] : labelled;
}

/** The label's own line, the lines that it runs on to, and the list under an empty label. */
function linesOf({ block, value, body }: Field): Written[] {
  const written = [{ line: block.line, raw: value }];
  const depth = listDepthOf(block);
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
