import { MAX_WISH_GROUPS } from '../../../protocol/limits';
import { oneLine } from '../../../protocol/text';
import type { Document } from './blocks';
import { ID, keyOf } from './ids';
import { fieldsOf, labelOf, listDepthOf, type Field } from './labels';
import type { Report } from './report';
import { ancestorsOf, bodyOf, BOLD_LINE_LEVEL, topicOf, type Section } from './sections';

export interface GroupSection extends Section {
  id: string;
  fields: Field[];
}

interface Candidate {
  section: Section;
  id: string;
  title: string;
  /** `Group 1:`, as against `Group 1 execution review` or `Group chat:`. */
  isClear: boolean;
  place: 'groups' | 'notes' | 'elsewhere';
  /** It has a goal, deliverables, criteria or a `depends-on`, which notes about a group lack. */
  describesWork: boolean;
}

const WORD = String.raw`(?:(?:execution|task|work) )?group(?: #?|-|(?=\d))`;
const SEPARATOR = String.raw` ?(?:[:：.)\]|·–—]|--?(?= )|(?=\()|$) ?`;
const CLEAR = new RegExp(String.raw`^(?:${WORD}|(?=g\d))(${ID})(?!\.\d)${SEPARATOR}(.*)`, 'i');
const LOOSE = new RegExp(String.raw`^(?:${WORD}|(?=g\d))(${ID}) (.*)`, 'i');
const NAMED = new RegExp(String.raw`^${WORD}([\p{L}\d][\p{L}\d_-]{0,63})(?: ?:| [-–—] ) ?(.*)`, 'iu');
const GROUPS_TOPIC = /^(?:(?:execution|task|work|implementation) )?groups\b/i;
const NOTES_TOPIC =
  /\b(?:reviews?|reviewer|results?|findings|verdicts?|log|changelog|history|notes|evidence|status|progress|qa|deferred|out of scope)\b/i;

/** Finds the headings that define groups, and tells them from the notes that only talk about one. */
export function findGroups(document: Document, sections: Section[], report: Report): GroupSection[] {
  const candidates = sections.flatMap((section) => candidateOf(document, section) ?? []);
  const chosen = new Map<string, Candidate>();
  const rank = ({ place, describesWork, isClear }: Candidate): number =>
    place === 'groups' ? 0 : place === 'notes' ? 3 : describesWork && isClear ? 1 : 2;

  for (const candidate of candidates.toSorted((a, b) => rank(a) - rank(b))) {
    const { id, section } = candidate;
    const first = chosen.get(keyOf(id));
    if (first && isRepeat(candidate, first)) {
      const message = `Group ${id} is already defined on line ${first.section.line}. Give this one another id.`;
      report.error(section.line, 'duplicate-group', message);
    } else if (!first && isDefinition(candidate)) chosen.set(keyOf(id), candidate);
    else if (!first && /\d/.test(id)) warnNotAGroup(section, report);
  }
  const groups = withBodies(document, sections, [...chosen.values()]);
  if (groups.length > MAX_WISH_GROUPS) return groups;
  const known = new Set(candidates.map(({ section }) => section));
  for (const section of sections) {
    if (!known.has(section) && looksLikeGroup(document, section, groups)) warnNotAGroup(section, report);
  }
  return groups;
}

function candidateOf(document: Document, section: Section): Candidate | undefined {
  const topic = topicOf(section).replace(/^wave \w+ ?[-–—/:,] ?(?=group \w+:)/i, '');
  const clear = CLEAR.exec(topic);
  const [, id, title = ''] = clear ?? LOOSE.exec(topic) ?? NAMED.exec(topic) ?? [];
  if (id === undefined) return undefined;
  const describesWork = fieldsOf(bodyOf(document, section)).some(
    ({ name }) => name === 'work' || name === 'dependsOn',
  );
  const isClear = clear !== null && section.level !== BOLD_LINE_LEVEL;
  return { section, id, title, isClear, place: placeOf(section), describesWork };
}

/** A group's heading without its word and id. */
export function titleIn(heading: string): string {
  const topic = heading.replace(/^\P{L}+/u, '');
  return (CLEAR.exec(topic) ?? LOOSE.exec(topic) ?? NAMED.exec(topic))?.[2] ?? heading;
}

function placeOf(section: Section): Candidate['place'] {
  // The wish's own title may hold any word.
  const around = ancestorsOf(section).filter(
    ({ parent, level, start }) => parent ?? (level > 1 || start > 0),
  );
  for (const topic of around.map(topicOf)) {
    if (GROUPS_TOPIC.test(topic)) return 'groups';
    if (NOTES_TOPIC.test(topic) && !/^(?:wave|phase|group|wish)\b/i.test(topic)) return 'notes';
  }
  return 'elsewhere';
}

function isDefinition({ place, isClear, describesWork, id }: Candidate): boolean {
  if (describesWork) return true;
  return place === 'groups' ? isClear || /\d|^[A-Z]$/.test(id) : place === 'elsewhere' && isClear;
}

function isRepeat(candidate: Candidate, first: Candidate): boolean {
  const { section, place, isClear, describesWork, title } = candidate;
  if (place === 'notes' || ancestorsOf(section).includes(first.section)) return false;
  if (describesWork) return isClear || !NOTES_TOPIC.test(title);
  const readsLikeNote = NOTES_TOPIC.test(title) || /\b(?:SHIP|FIX-FIRST|BLOCKED)\b/.test(title);
  return isClear && !readsLikeNote && (place === 'groups' || section.parent === first.section.parent);
}

/** A group ends where its section does, or where the next group starts. */
function withBodies(document: Document, sections: Section[], chosen: Candidate[]): GroupSection[] {
  const ordered = chosen.sort((a, b) => a.section.start - b.section.start);
  const byStart = new Map(sections.map((section) => [section.start, section]));
  let hasFlatLabels = false;
  return ordered.map(({ section, id, title }, at) => {
    const next = ordered[at + 1]?.section;
    let last = section;
    // Some wishes give `Validation` a heading of the group's own level. After the last group, that is
    // the whole wish's, unless the groups before it did the same.
    for (let after = byStart.get(last.end); after?.level === section.level; after = byStart.get(last.end)) {
      const heading = document.blocks[after.start];
      if (!heading || !labelOf(heading)?.name || !(next ?? (hasFlatLabels || section.level > 2))) break;
      hasFlatLabels = true;
      last = after;
    }
    const end = Math.min(last.end, next?.start ?? Infinity);
    const endLine = Math.min(last.endLine, (next?.line ?? Infinity) - 1);
    const fields = fieldsOf(bodyOf(document, { start: section.start, end }));
    return { ...section, id, title, end, endLine, fields };
  });
}

/** Work under a heading such as `Task 3` or `Groups 4 and 5` would be left out without a word. */
function looksLikeGroup(document: Document, section: Section, groups: GroupSection[]): boolean {
  const { start, end, parent } = section;
  if (groups.some((group) => group.start < end && start < group.end)) return false;
  const isAmongGroups = parent !== undefined && GROUPS_TOPIC.test(topicOf(parent));
  if (!isAmongGroups && (placeOf(section) === 'notes' || !/^\S+ \w{0,2}\d/.test(section.title))) return false;
  return fieldsOf(bodyOf(document, section)).some(
    ({ name, block }) => name !== null && (name !== 'validation' || listDepthOf(block) === 0),
  );
}

function warnNotAGroup({ line, title }: Section, report: Report): void {
  report.omit({
    line,
    code: 'not-a-group',
    kind: 'work',
    group: null,
    quote: title,
    message: `"${oneLine(title, 60)}" is not read as a group, so no agent is given it. If it is one, head it "Group <id>: <title>" under "Execution Groups".`,
  });
}
