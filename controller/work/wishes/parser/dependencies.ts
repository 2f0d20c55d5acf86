import { oneLine } from '../../../../protocol/text';
import { plain, type Block, type Document } from './blocks';
import { cyclesOf, reachedFrom, waitingFor, type Graph } from './graph';
import type { GroupSection } from './groups';
import type { GroupIds } from './ids';
import { fieldsNamed, listDepthOf, type Field } from './labels';
import { NumberedGroups } from './numbered';
import { groupsNamed, readValue, type Mention, type Reference } from './references';
import { namesIn, readRemarks, type Remark } from './remarks';
import type { Report } from './report';
import { bodyOf } from './sections';
import { parallelsOf } from './step-order';
import type { Step } from './steps';
import type { Strategy, Wave } from './strategy';

/** A place where dependencies are written. Columns count UTF-16 units from 0. */
export interface DependencyList {
  group: string;
  line: number;
  column: number;
  /** The ids in it, each with the groups that it stands for, or else the error that it got. */
  mentions: { column: number; length: number; groups: string[]; error?: string }[];
}

interface Written {
  line: number;
  raw: string;
}

interface Sources {
  document: Document;
  groups: GroupSection[];
  /** Every numbered heading, whether it is a group, is inside one or contains some. */
  steps: Step[];
  /** The blocks outside the groups. */
  outside: Block[];
  ids: GroupIds;
  strategy: Strategy;
  report: Report;
}

const NEED = String.raw`(?:depends? (?:up)?on|requires?|needs?|builds? on|(?:(?:must|should|can only|only) )?(?:runs?|starts?|comes?|lands?|be done) (?:only )?after|waits? for)`;
const A_GROUP = String.raw`(?:(?:task )?(?:group|phase|task|step)s? \w{1,4}\b|g\d)`;
const OWN_NEED = new RegExp(
  String.raw`(?:^|[.;] )(?:note: )?(?:(?:this(?: \w+)?|it) )?((?:${NEED}|(?:do this |only )?after|once) ${A_GROUP}[^.;]*)`,
  'i',
);
const STATED_NEED = new RegExp(
  String.raw`^(${A_GROUP}[\w ,&]{0,30}?)(?: \([^)]*\))?:? (${NEED} ${A_GROUP}.*)`,
  'i',
);

/** Orders the groups: by their `depends-on`, else by a table's column of that name, else by the waves or the steps' order. */
export class Dependencies {
  readonly graph: Graph;
  readonly lists: DependencyList[] = [];
  private readonly afterAll = new Map<string, { except: string[] }>();
  private readonly remarks = new Map<string, (Remark & { line: number })[]>();
  private readonly numbered: NumberedGroups;
  private readonly titles: Map<string, string>;

  constructor(private readonly sources: Sources) {
    const { groups, strategy } = sources;
    this.graph = new Map(groups.map(({ id }) => [id, new Set()]));
    this.titles = new Map(groups.map(({ id, title }) => [id, wordsOf(title)]));
    this.numbered = new NumberedGroups(groups, sources.steps, sources.ids);
    for (const { id } of groups) this.remarks.set(id, []);
    const unstated = new Set<GroupSection>();
    for (const group of groups) {
      const own = writtenIn(group);
      const listed = strategy.dependencies.get(group.id);
      const said = (own.length === 0 && listed ? [listed] : own).map((written) =>
        this.read(group.id, written),
      );
      // A step whose "Dependencies" are only packages or events keeps its place in the order.
      if (group.word === 'group' ? said.length === 0 : !said.includes(true)) unstated.add(group);
      this.readProse(group);
    }
    this.readProseOutside();
    this.followRemarks();
    this.orderByWaves(unstated);
    for (const [id, { except }] of this.afterAll) this.waitForAll(id, except);
    this.reportDoubts();
    this.reportCycles();
  }

  private add(id: string, dependencies: string[]): void {
    for (const dependency of dependencies) this.graph.get(id)?.add(dependency);
  }

  /** Adds the dependencies that one list names. False if it is empty, or names only things outside the wish. */
  private read(group: string, { line, raw }: Written): boolean {
    const source = this.sources.document.lines[line - 1] ?? '';
    const column = Math.max(0, source.replaceAll('\u00a0', ' ').lastIndexOf(raw));
    const list: DependencyList = { group, line, column, mentions: [] };
    const { references, remarks } = readValue(raw, this.sources.ids);
    this.lists.push(list);
    for (const reference of references) this.add(group, this.resolve(reference, list));
    this.note(group, line, remarks);
    const isOutside = references.length > 0 && this.graph.get(group)?.size === 0 && !this.afterAll.has(group);
    return raw !== '' && !isOutside;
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
      case 'step':
        return this.bySteps(reference, list);
      case 'wave':
        return this.inWaves(reference.from, reference.to ?? reference.from, list).filter(isOther);
      case 'earlier':
        return earlier;
      case 'previous':
        return earlier.slice(-1);
      case 'all':
        this.afterAll.set(list.group, reference);
        return [];
      case 'outside': {
        // Free text may still name a group, as in "the types from Group 1".
        const named = /\bwish\b/i.test(reference.text)
          ? []
          : this.numbered.groupsIn(namesIn(reference.text), list.group);
        return named.length > 0 ? named.filter(isOther) : this.byTitle(reference.text, list);
      }
    }
  }

  private bySteps({ word, from, to }: Extract<Reference, { kind: 'step' }>, list: DependencyList): string[] {
    const groups = this.numbered.groupsIn([{ word, from: from.written, to: to?.written }], list.group);
    if (groups.length === 0) {
      if (word === this.sources.ids.word) return this.find(from, list);
      const message = `This names a ${word} that the wish does not have, so Group ${list.group} does not wait for it. See to it before you start, or name a group by its id.`;
      this.sources.report.warn(list.line, 'outside-dependency', message);
      return [];
    }
    list.mentions.push({ column: list.column + from.offset, length: from.written.length, groups });
    return groups.filter((id) => id !== list.group);
  }

  /** Reads the dependencies in a group's Blocks label, and in sentences such as "This depends on Group 1." */
  private readProse(group: GroupSection): void {
    for (const { block, value } of fieldsNamed(group.fields, 'blocks')) {
      if (/\bwish\b/i.test(value) || !/^\W*(?:g|\d|phase|task|step)/i.test(value)) continue;
      const names = namesIn(
        plain(value)
          .replace(/^(?=\d)/, 'Group ')
          .replace(/\(.*/, ''),
      );
      this.remarks.get(group.id)?.push({ line: block.line, names, sense: 'blocks', text: value });
    }
    for (const block of bodyOf(this.sources.document, group)) {
      const text = block.kind === 'text' ? OWN_NEED.exec(plain(block.raw))?.[1] : undefined;
      if (text !== undefined) this.note(group.id, block.line, [text]);
    }
  }

  /** Reads sentences such as "Group 3 depends on Group 2" outside the groups. */
  private readProseOutside(): void {
    for (const block of this.sources.outside) {
      const [, subject, need] = (block.kind === 'text' && STATED_NEED.exec(plain(block.raw))) || [];
      if (subject === undefined || need === undefined) continue;
      for (const group of this.numbered.groupsIn(namesIn(subject)))
        this.note(group, block.line, [
          need.split(/[.;] |, (?:and |while )?(?=\w+ \w+ (?:depends|needs|on)\b)/)[0] ?? '',
        ]);
    }
  }

  private note(group: string, line: number, remarks: string[]): void {
    for (const remark of remarks.flatMap(readRemarks)) this.remarks.get(group)?.push({ ...remark, line });
  }

  /**
   * Adds the dependencies that remarks state, but only between groups that have no order yet,
   * so that no cycle results.
   */
  private followRemarks(): void {
    for (const [group, remarks] of this.remarks) {
      for (const sense of ['waits', 'blocks']) {
        const named = this.numbered.groupsIn(
          remarks.flatMap((remark) => (remark.sense === sense ? remark.names : [])),
          group,
        );
        for (const other of named.length > 0 ? named.filter(this.unorderedWith(group)) : []) {
          const [waiter, awaited] = sense === 'waits' ? [group, other] : [other, group];
          if (!this.afterAll.has(awaited)) this.add(waiter, [awaited]);
        }
      }
    }
  }

  /** A test for whether another group comes neither before this one nor after it. */
  private unorderedWith(id: string): (other: string) => boolean {
    const [before, after] = [reachedFrom(this.graph, [id]), waitingFor(this.graph, id)];
    return (other) => other !== id && !before.has(other) && !after.has(other);
  }

  /** Makes each step wait for those above it, except those that the plan lets it run in parallel with. */
  private orderInSequence(open: Map<string, GroupSection>): void {
    const { document, groups, outside, ids } = this.sources;
    const isParallel = parallelsOf(document, groups, outside, (sentence) =>
      this.numbered.groupsIn(namesIn(sentence)),
    );
    for (const id of open.keys()) {
      const later = waitingFor(this.graph, id);
      const earlier = ids.all
        .slice(0, ids.all.indexOf(id))
        .filter((other) => !isParallel(id, other) && !later.has(other));
      const implied = reachedFrom(this.graph, earlier);
      this.add(
        id,
        earlier.filter((other) => !implied.has(other)),
      );
    }
  }

  /**
   * Finds the group that the words name by its title. If there is none, it warns that they name
   * something outside the wish.
   */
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
    const mention = { column: list.column + offset, length: written.length, groups };
    if (groups.length > 0) {
      list.mentions.push(mention);
      return groups;
    }
    const error = `Group ${list.group} depends on Group ${written}, which does not exist. The groups are ${oneLine(ids.all.join(', '), 80)}.`;
    list.mentions.push({ ...mention, error });
    report.error(list.line, 'unknown-dependency', error);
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
    if (this.sources.ids.word !== 'group') {
      this.orderInSequence(open);
      return;
    }
    for (const { id, line } of open.values()) {
      if (id === groups[0]?.id || this.graph.get(id)?.size) continue;
      const message = `Group ${id} has no depends-on and is in no wave, so it starts at once. Add "**depends-on:** none", or the groups that it needs.`;
      report.warn(line, 'no-order', message);
    }
  }

  /** Makes a group that depends on "all" wait for every other, except those that wait for it or for a later "all". */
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

  /** Reports where a remark or a table suggests that a group needs another that it does not wait for. */
  private reportDoubts(): void {
    const { ids, strategy, report } = this.sources;
    const omit = (group: string, line: number, quote: string, message: string): void => {
      report.omit({ line, code: 'unclear-dependency', message, kind: 'dependency', group, quote });
    };
    for (const [group, remarks] of this.remarks) {
      const unclear = remarks.filter(({ sense }) => sense === 'unclear');
      if (unclear.length === 0) continue;
      const isUnordered = this.unorderedWith(group);
      for (const { line, names, text } of unclear) {
        const other = this.numbered.groupsIn(names, group).find(isUnordered);
        if (other === undefined) continue;
        const message = `Group ${other} is only mentioned here, so Group ${group} does not wait for it. List it if it should, or write "in parallel with Group ${other}".`;
        omit(group, line, text, message);
      }
    }
    for (const [id, { line, raw }] of strategy.dependencies) {
      const reached = reachedFrom(this.graph, [id]);
      const other = groupsNamed(raw, ids).find((named) => named !== id && !reached.has(named));
      if (other === undefined) continue;
      omit(
        id,
        line,
        plain(raw),
        `This row has Group ${id} wait for Group ${other}, but the group's own depends-on does not, and that is what counts. Make them agree.`,
      );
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
  const inTitle = /\b(?:depends[- ]on:?|\(after) ((?:g|\d|(?:phase|task|step)s? )[^)]*)/i.exec(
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
