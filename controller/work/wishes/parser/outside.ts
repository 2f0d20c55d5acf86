import { oneLine } from '../../../../protocol/text';
import { plain, type Block, type Document } from './blocks';
import { isCheck } from './commands';
import type { GroupSection } from './groups';
import {
  groupHeadingOf,
  GROUPS_TOPIC,
  isTitle,
  LATER_TOPIC,
  NOTES_TOPIC,
  stepHeadingOf,
  topicsAround,
} from './headings';
import { keyOf } from './ids';
import { fieldsOf, holdsChecks, listDepthOf, nameOf } from './labels';
import type { Report } from './report';
import { bodyOf, topicOf, type Section } from './sections';
import { sightingsIn, type Sighting } from './sightings';
import { isAside } from './steps';

/** Matches the headings of a plan that give context rather than work. */
const CONTEXT_TOPIC =
  /\b(?:summary|overview|scope|context|background|purpose|problem|motivation|goals?|objectives?|requirements|decisions?|design|architecture|approach|assumptions?|risks?|criteria|acceptance|definition of done|success|strategy|order|sequencing|dependenc\w+|prerequisites?|references?|resources|links|appendix|glossary|questions?|considerations|constraints|conventions|guidelines|rules|principles|files|structure|format|legend|examples?|roll ?back|rollout|timeline|estimates?|checklist|checkpoint|gates?|metrics|handoff|wave)\b/i;
const WORK_TOPIC =
  /^(?:(?:add|remove|delete|drop|update|upgrade|migrate|implement|create|write|fix|refactor|rename|move|replace|wire|extract|convert|document|backfill|clean up|set up) \S|wrap[- ]up|(?:finally|also|then|lastly|afterwards|bonus)\b|(?:(?:final|remaining|additional|other|extra|more|last) )?(?:clean-?up|polish|docs|documentation|tasks?|to-?dos?|work|changes|steps?)(?::|$)|groups \w+ ?(?:and|[,&+–-]))/i;
const OPEN_BOX = /^\[ \] /;

/** The blocks outside the groups, except those in notes or in work that is put off. */
export function blocksOutside(document: Document, sections: Section[], groups: Section[]): Block[][] {
  const opening = document.blocks.slice(0, sections[0]?.start);
  const own = sections.flatMap((section, at) => {
    const topics = isTitle(section) ? [] : [topicOf(section), ...topicsAround(section)];
    const isNote = topics.some((topic) => isNotes(topic) || groupHeadingOf(topic));
    if (isNote || groups.some(({ start, end }) => start <= section.start && section.start < end)) return [];
    return [{ section, blocks: document.blocks.slice(section.start, sections[at + 1]?.start) }];
  });
  // A section about checks includes its subsections, so their blocks join its run.
  const runs = [opening];
  let checking: Section | undefined;
  for (const { section, blocks } of own) {
    if (checking && section.start < checking.end) for (const block of blocks) runs.at(-1)?.push(block);
    else {
      runs.push(blocks);
      checking = isAboutChecks(topicOf(section)) ? section : undefined;
    }
  }
  return runs;
}

/** The checks of the whole plan: what stands under a validation label or heading outside its groups. */
export function checksOutside(runs: Block[][]): Sighting[] {
  return runs.flatMap((blocks) => {
    const [first] = blocks;
    const topic = first?.kind === 'heading' ? plain(first.raw) : '';
    const isCriteria = /\b(?:criteria|acceptance|definition of done|done when)\b/i.test(topic);
    const isChecking = isAboutChecks(topic.replace(/^\P{L}+/u, ''));
    return sightingsIn(blocks).filter(({ place, fate, code, block }) => {
      if (fate === 'no-command' || fate === 'described') return false;
      if (place === 'elsewhere')
        return isChecking || (fate === 'run' && (isCriteria || block.kind === 'row'));
      // "- Tests: …" in a list of what is in scope is a description.
      return isChecking || place === 'labelled' || block.kind === 'code' || (fate === 'run' && isCheck(code));
    });
  });
}

function isNotes(topic: string): boolean {
  return (
    (NOTES_TOPIC.test(topic) || LATER_TOPIC.test(topic)) && !isAboutChecks(topic) && !stepHeadingOf(topic)
  );
}

function isAboutChecks(topic: string): boolean {
  return holdsChecks(nameOf(topic));
}

/** Reports the sections beside the groups that read like work. Gives those that it has reported. */
export function checkWorkOutside(
  document: Document,
  sections: Section[],
  groups: GroupSection[],
  report: Report,
): Section[] {
  const reported: Section[] = [];
  for (const [at, section] of sections.entries()) {
    const { start, end, line, title } = section;
    if (start < (reported.at(-1)?.end ?? 0)) continue;
    if (groups.some((group) => group.start <= start && start < group.end)) continue;
    if (groups.some((group) => start < group.start && group.start < end)) {
      const own = document.blocks.slice(start + 1, sections[at + 1]?.start);
      const box = own.find(isOpenBox);
      if (box && 'raw' in box && !fieldsOf(own).some(({ body }) => body.includes(box))) {
        omitWork(
          box.line,
          plain(box.raw).replace(OPEN_BOX, ''),
          'is in no group, so no agent is given it. If it is work, move it into one.',
          report,
        );
      }
    } else if (topicsAround(section).some((outer) => LATER_TOPIC.test(outer))) {
      const message = `"${oneLine(title, 60)}" stands under work that is put off, so no agent is given it.`;
      if (groupHeadingOf(topicOf(section))?.isClear) report.warn(line, 'not-a-group', message);
    } else if (looksLikeWork(document, section, groups)) {
      reported.push(section);
      const word = groups[0]?.word.replace(/^./, (first) => first.toUpperCase()) ?? 'Group';
      omitWork(
        line,
        title,
        `is not read as a group, so no agent is given it. If it is work, head it "${word} <number>: <title>".`,
        report,
      );
    }
  }
  return reported;
}

function omitWork(line: number, quote: string, remedy: string, report: Report): void {
  const message = `"${oneLine(quote, 60)}" ${remedy}`;
  report.omit({ line, code: 'not-a-group', message, kind: 'work', group: null, quote });
}

function isOpenBox(block: Block): boolean {
  return block.kind === 'text' && OPEN_BOX.test(block.raw);
}

function looksLikeWork(document: Document, section: Section, groups: GroupSection[]): boolean {
  const topic = topicOf(section);
  const around = topicsAround(section);
  if (isTitle(section)) return false;
  const isSibling = groups.some(({ parent, level }) => parent === section.parent && level <= section.level);
  const body = bodyOf(document, section);
  const labels = fieldsOf(body).filter(
    ({ name, block }) => name !== null && listDepthOf(block) === 0 && block.kind !== 'heading',
  );

  const numbered = groupHeadingOf(topic) ?? stepHeadingOf(topic);
  if (numbered) {
    const { word, id } = numbered;
    const isTwin = groups.some((group) => group.word === word && keyOf(group.id) === keyOf(id));
    if (isTwin) return false;
    if (word === 'group') return isSibling || /\d/.test(id);
    if (isSibling || groups.some((group) => group.word === word)) return true;
    // A numbered phase under a heading such as "Strategy" only lists groups, and is not work itself.
    return !isAside(section) && !around.some((outer) => CONTEXT_TOPIC.test(outer));
  }

  if (
    isAboutChecks(topic) ||
    isAside(section) ||
    around.some((outer) => CONTEXT_TOPIC.test(outer) || groupHeadingOf(outer) !== undefined)
  )
    return false;
  if (LATER_TOPIC.test(topic)) return false;
  const hasContent = body.some(({ kind }) => kind !== 'rule');
  const isLate = section.start > (groups[0]?.start ?? 0);
  if (WORK_TOPIC.test(topic) && (isLate || /^\w+ \S/.test(topic) || body.some(isOpenBox))) return hasContent;
  const isDescribed = labels.some(({ name }) => name === 'work');
  if (isDescribed && labels.length > 1 && (isLate || isSibling)) return true;
  if (CONTEXT_TOPIC.test(topic) || NOTES_TOPIC.test(topic)) return false;
  const isAmongGroups = isSibling && GROUPS_TOPIC.test(around[0] ?? '');
  const isBetween = isSibling && isLate && section.start < (groups.at(-1)?.start ?? 0);
  return (
    ((isAmongGroups || isBetween) && hasContent) || body.some(isOpenBox) || (isLate && labels.length > 0)
  );
}
