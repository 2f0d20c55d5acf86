import { LATER_TOPIC, NOTES_TOPIC, stepHeadingOf, topicsAround, type Heading } from './headings';
import { keyOf } from './ids';
import { holdsChecks, nameOf } from './labels';
import { ancestorsOf, topicOf, type Section } from './sections';

/** A numbered Phase, Task or Step heading. */
export interface Step extends Heading {
  section: Section;
}

/** Sections whose steps are something to read, or for a person to follow. */
const NARRATIVE_TOPIC =
  /\b(?:repro\w*|flow|journey|usage|examples?|walkthrough|tutorial|how (?:it works|to)|background|context|current (?:state|behaviou?r)|roll ?back|roll ?out|runbook|timeline|estimates?)\b/i;
const OVERVIEW_TOPIC = /\b(?:overview|summary|outline|glance|dependenc\w+|strategy|order)\b/i;

export function stepsAmong(sections: Section[]): Step[] {
  return sections.flatMap((section) => {
    const heading = stepHeadingOf(topicOf(section));
    return heading ? { ...heading, section } : [];
  });
}

/**
 * Whether the section is under a heading, such as notes, examples or later work, whose
 * steps are not work to do now.
 */
export function isAside(section: Section): boolean {
  return topicsAround(section).some(
    (topic) =>
      !stepHeadingOf(topic) &&
      (holdsChecks(nameOf(topic)) ||
        [NARRATIVE_TOPIC, NOTES_TOPIC, LATER_TOPIC].some((kind) => kind.test(topic))),
  );
}

/** The groups of a plan that has no Group headings: its outermost steps, if there are several. */
export function stepsAsGroups(sections: Section[]): Step[] {
  let steps = stepsAmong(sections).filter(({ section }) => !isAside(section));
  for (;;) {
    const all = new Set(steps.map(({ section }) => section));
    const outer = steps.filter(({ section }) => !ancestorsOf(section).some((around) => all.has(around)));
    const chosen = withoutRepeats(outer);
    if (chosen.length > 1) return withOwnIds(chosen);
    if (outer.length === steps.length) return [];
    steps = steps.filter((step) => !outer.includes(step));
  }
}

/** Drops the steps that only repeat another: those in an overview, and notes such as `Phase 1 notes`. */
function withoutRepeats(steps: Step[]): Step[] {
  const keyOfStep = ({ word, id }: Step): string => `${word} ${keyOf(id)}`;
  const clear = new Set(steps.filter(({ isClear }) => isClear).map(keyOfStep));
  const isOverview = ({ section }: Step): boolean => OVERVIEW_TOPIC.test(topicsAround(section)[0] ?? '');
  const detailed = new Set(steps.filter((step) => !isOverview(step)).map(keyOfStep));
  return steps.filter((step) => {
    const key = keyOfStep(step);
    const isNote = !step.isClear && clear.has(key) && NOTES_TOPIC.test(step.title);
    return !isNote && !(isOverview(step) && detailed.has(key));
  });
}

/** Renumbers all the steps from 1 if their numbers repeat, as under "Backend" and "Frontend". */
function withOwnIds(steps: Step[]): Step[] {
  if (new Set(steps.map(({ id }) => keyOf(id))).size === steps.length) return steps;
  return steps.map((step, at) => ({ ...step, id: String(at + 1) }));
}
