import type { Document } from './blocks';
import { groupHeadingOf, GROUPS_TOPIC, NOTES_TOPIC, topicsAround, type Heading } from './headings';
import { keyOf } from './ids';
import { fieldsOf, labelOf, type Field } from './labels';
import type { Report } from './report';
import { ancestorsOf, bodyOf, BOLD_LINE_LEVEL, topicOf, type Section } from './sections';
import { stepsAsGroups, type Step } from './steps';

export interface GroupSection extends Section {
  /** `group`, or in a plan of numbered steps its word for them. */
  word: string;
  id: string;
  fields: Field[];
}

interface Candidate extends Heading {
  section: Section;
  place: 'groups' | 'notes' | 'elsewhere';
  /** It has a goal, deliverables, criteria or a `depends-on`, which notes about a group lack. */
  describesWork: boolean;
}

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
  }
  return withBodies(document, sections, chosen.size > 0 ? [...chosen.values()] : stepsAsGroups(sections));
}

function candidateOf(document: Document, section: Section): Candidate | undefined {
  const heading = groupHeadingOf(topicOf(section));
  if (!heading) return undefined;
  const describesWork = fieldsOf(bodyOf(document, section)).some(
    ({ name }) => name === 'work' || name === 'dependsOn',
  );
  const isClear = heading.isClear && section.level !== BOLD_LINE_LEVEL;
  return { ...heading, section, isClear, place: placeOf(section), describesWork };
}

function placeOf(section: Section): Candidate['place'] {
  for (const topic of topicsAround(section)) {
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
function withBodies(document: Document, sections: Section[], chosen: Step[]): GroupSection[] {
  const ordered = chosen.sort((a, b) => a.section.start - b.section.start);
  const byStart = new Map(sections.map((section) => [section.start, section]));
  let hasFlatLabels = false;
  return ordered.map(({ section, word, id, title }, at) => {
    const next = ordered[at + 1]?.section;
    let last = section;
    // Some wishes give `Validation` a heading of the group's own level. After the last group, that is
    // the whole wish's, unless the groups before it did the same.
    for (let after = byStart.get(last.end); after?.level === section.level; after = byStart.get(last.end)) {
      const heading = document.blocks[after.start];
      const name = heading && labelOf(heading)?.name;
      const isOwn = name && (word === 'group' || next !== undefined || hasFlatLabels);
      if (!isOwn || !(next ?? (hasFlatLabels || section.level > 2))) break;
      hasFlatLabels = true;
      last = after;
    }
    const end = Math.min(last.end, next?.start ?? Infinity);
    const endLine = Math.min(last.endLine, (next?.line ?? Infinity) - 1);
    const fields = fieldsOf(bodyOf(document, { start: section.start, end }));
    return { ...section, word, id, title, end, endLine, fields };
  });
}
