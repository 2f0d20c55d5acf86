import { plain, type Block, type BlockOf, type Document } from './blocks';
import type { GroupSection } from './groups';
import { stepHeadingOf } from './headings';
import { compareIds, ID, type GroupIds } from './ids';
import type { Written } from './provider';
import { groupsNamed } from './references';
import { ancestorsOf, topicOf, type Section } from './sections';

export interface Wave {
  id: string;
  line: number;
  groups: string[];
  isSequential: boolean;
}

/** What a wish says about its groups outside of them. */
export interface Strategy {
  waves: Wave[];
  roles: Map<string, string>;
  providers: Map<string, Written>;
  /** The cells of a "Depends on" column. */
  dependencies: Map<string, Written>;
}

const STRATEGY_TOPIC =
  /^(?:(?:execution|implementation) (?:strategy|plan|order)|strategy|waves?|sequencing|dependenc)/i;
const WAVE = new RegExp(String.raw`^wave (${ID})\b(.*)`, 'i');
const SEQUENTIAL = /(?<!not |non-)\b(?:sequential(?:ly)?|serial(?:ly)?|in order)\b/i;

export function readStrategy(
  document: Document,
  sections: Section[],
  groups: GroupSection[],
  ids: GroupIds,
): Strategy {
  const strategy: Strategy = { waves: [], roles: new Map(), providers: new Map(), dependencies: new Map() };
  const groupColumn = new RegExp(`^(?:wave ?/ ?|task )?(?:group|${ids.word})`, 'i');
  const placed = new Set<string>();
  const sectionAt = new Map(sections.map((section) => [section.start, section]));
  const groupAt = new Map(groups.map((group) => [group.start, group]));

  function place({ id, line, isSequential }: Omit<Wave, 'groups'>, members: string[]): void {
    const fresh = [...new Set(members)].filter((member) => !placed.has(member));
    if (fresh.length === 0) return;
    for (const member of fresh) placed.add(member);
    const wave = strategy.waves.find((known) => known.id === id);
    if (wave) wave.groups.push(...fresh);
    else strategy.waves.push({ id, line, isSequential, groups: fresh });
  }

  function readRow({ cells, header, line }: BlockOf<'row'>, wave: WaveStart | undefined): void {
    const cell = (name: RegExp): string | undefined => cells[header.findIndex((title) => name.test(title))];
    const members = groupsNamed(cell(groupColumn)?.replace(/^wave \w+ ?\//i, '') ?? '', ids);
    const role = roleOf(cell(/^(?:agent|role)s?$/i) ?? '');
    const raw = cell(/^(?:depend|blocked by)/i);
    const provider = cell(/^providers?$/i);
    for (const id of members) {
      if (provider !== undefined) strategy.providers.set(id, { line, raw: provider });
      if (role !== null && !strategy.roles.has(id)) strategy.roles.set(id, role);
      if (raw !== undefined) strategy.dependencies.set(id, { line, raw });
    }
    const own = waveOf(`Wave ${plain(cell(/^wave/i) ?? '').replace(/^wave /i, '')}`, line) ?? wave;
    if (own) place(own, members);
  }

  let around: Section[] = [];
  let wave: WaveStart | undefined;
  let groupEnd = 0;
  document.blocks.forEach((block, at) => {
    const section = sectionAt.get(at);
    const group = groupAt.get(at);
    if (section) {
      around = [section, ...ancestorsOf(section)];
      wave = around.map((outer) => waveOf(topicOf(outer), outer.line)).find(Boolean);
    }
    const own = group && (wave ?? phaseAround(group));
    if (group && own) place(own, [group.id]);
    groupEnd = group?.end ?? groupEnd;
    if (at < groupEnd || !around.some(isStrategy)) return;
    if (block.kind === 'row') readRow(block, wave);
    const started = 'raw' in block ? waveOf(plain(block.raw), block.line) : undefined;
    wave = started ?? wave;
    if (wave) place(wave, groupsNamed(started?.list ?? listedIn(block), ids));
  });
  strategy.waves.sort((a, b) => compareIds(a.id, b.id));
  return strategy;
}

/** The wave of a group that is under a numbered phase, which is that phase. */
function phaseAround(group: GroupSection): Omit<Wave, 'groups'> | undefined {
  const { parent, word } = group;
  const phase = parent && word === 'group' ? stepHeadingOf(topicOf(parent)) : undefined;
  return (
    parent &&
    phase && { id: phase.id.toLowerCase(), line: parent.line, isSequential: SEQUENTIAL.test(phase.title) }
  );
}

function isStrategy(section: Section): boolean {
  return STRATEGY_TOPIC.test(topicOf(section)) || /^(?:execution )?groups$/i.test(topicOf(section));
}

type WaveStart = Omit<Wave, 'groups'> & { list: string };

/** Reads the start of a wave, such as `Wave 2 (after Wave 1): Groups 3 and 4`. */
function waveOf(text: string, line: number): WaveStart | undefined {
  const [, id, rest = ''] = WAVE.exec(text) ?? [];
  if (id === undefined) return undefined;
  const list = /^(?: ?\([^)]*\))? ?[-–—:] ?(?!after)(.*)/i.exec(rest)?.[1] ?? '';
  return { id: id.toLowerCase(), line, isSequential: SEQUENTIAL.test(rest), list };
}

function listedIn(block: Block): string {
  const text = block.kind === 'text' && !block.isWrapped ? plain(block.raw) : '';
  return /^(?:groups?\b|g\d)/i.test(text) ? text.replace(/^groups?:/i, '') : '';
}

/** The first word of an Agent label or cell. */
export function roleOf(raw: string): string | null {
  const role = /^@?([\p{L}_][\p{L}\p{N}_-]*)/u.exec(plain(raw))?.[1]?.toLowerCase();
  return role === undefined || ['none', 'any', 'tbd', 'n'].includes(role) ? null : role;
}
