import { ID } from './ids';
import { ancestorsOf, topicOf, type Section } from './sections';

export interface Heading {
  /** `group`, or the word of a numbered step, in lower case. */
  word: string;
  id: string;
  title: string;
  /** True for an unmistakable heading like `Group 1:`; false for `Group 1 execution review` or `Group chat:`. */
  isClear: boolean;
}

/** What plans call their numbered pieces, as a pattern. */
export const STEP_WORD = '(?:phase|task|step|stage|milestone)';
export const GROUPS_TOPIC = /^(?:(?:execution|task|work|implementation) )?groups\b/i;
export const NOTES_TOPIC =
  /\b(?:reviews?|reviewer|results?|findings|verdicts?|log|changelog|history|notes|evidence|status|progress|qa|deferred|out of scope)\b/i;
/** Work that the plan itself puts off. */
export const LATER_TOPIC =
  /\b(?:deferred|out[- ]of[- ]scope|future|later|non-goals?|not doing|backlog|follow-?ups?)\b|^out$/i;

const WORD = String.raw`(?:(?:execution|task|work) )?group(?: #?|-|(?=\d))`;
const SEPARATOR = String.raw` ?(?:[:：.)\]|·–—]|--?(?= )|(?=[([])|$) ?`;
const CLEAR = new RegExp(String.raw`^(?:${WORD}|(?=g\d))(${ID})(?!\.\d)${SEPARATOR}(.*)`, 'i');
const LOOSE = new RegExp(String.raw`^(?:${WORD}|(?=g\d))(${ID}) (.*)`, 'i');
const NAMED = new RegExp(String.raw`^${WORD}([\p{L}\d][\p{L}\d_-]{0,63})(?: ?:| [-–—] ) ?(.*)`, 'iu');
const NUMBERS = ['one', 'two', 'three', 'four', 'five', 'six', 'seven', 'eight', 'nine', 'ten'];
const STEP = new RegExp(
  String.raw`^(?:x\] )?(?:implementation )?(${STEP_WORD})(?: #?|-|(?=\d))(${ID}|[ivx]{2,4}|${NUMBERS.join('|')})(?!\.\d)(?:(${SEPARATOR})|(?<=\d[a-z]?) )(.*)`,
  'i',
);
const LAST_STEP = new RegExp(String.raw`^(?:final|last) (${STEP_WORD})${SEPARATOR}(.*)`, 'i');

export function groupHeadingOf(topic: string): Heading | undefined {
  const own = topic.replace(/^(?:wave|phase) \w+ ?[-–—/:,] ?(?=group \w+:)/i, '');
  const clear = CLEAR.exec(own);
  const [, id, title = ''] = clear ?? LOOSE.exec(own) ?? NAMED.exec(own) ?? [];
  return id === undefined ? undefined : { word: 'group', id, title, isClear: clear !== null };
}

/** `Phase 2: …`, `Task 3 - …`, `Step One`, `Final phase: …` */
export function stepHeadingOf(topic: string): Heading | undefined {
  const [, lastWord, lastTitle = ''] = LAST_STEP.exec(topic) ?? [];
  if (lastWord) return { word: lastWord.toLowerCase(), id: 'final', title: lastTitle, isClear: true };
  const [, word, written = '', separator, title = ''] = STEP.exec(topic) ?? [];
  if (word === undefined) return undefined;
  const id = String(NUMBERS.indexOf(written.toLowerCase()) + 1 || written);
  return { word: word.toLowerCase(), id, title, isClear: separator !== undefined };
}

/** The topics of the sections around it, innermost first. The wish's own title may hold any word, and is left out. */
export function topicsAround(section: Section): string[] {
  return ancestorsOf(section)
    .filter((outer) => !isTitle(outer))
    .map(topicOf);
}

export function isTitle({ parent, level, start }: Section): boolean {
  return parent === undefined && level === 1 && start === 0;
}
