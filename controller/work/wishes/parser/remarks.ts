import { plain } from './blocks';
import { STEP_WORD } from './headings';
import { ID } from './ids';
import { NOT_A_DEPENDENCY } from './references';

/** A group, a step or a range of them, as prose names it. */
export interface Named {
  word: string;
  from: string;
  to?: string;
}

/** A remark about other groups: this group `waits` for them, `blocks` them, or the sense is `unclear`. */
export interface Remark {
  names: Named[];
  sense: 'waits' | 'blocks' | 'unclear';
  text: string;
}

const WORD = String.raw`(?:(?:task )?group|${STEP_WORD})`;
const RANGE = String.raw`(${ID})(?: ?(?:[-–]|to|through) ?(${ID}))?\b`;
const MORE = String.raw`(?:(?:,? and |,? or |, ?| ?[&+/] ?)(?:\d[\w.]*\b|[A-Z]\b)(?: ?[-–] ?\d+)?)*`;
const NAMES = new RegExp(String.raw`\b(?:(${WORD})s?[ -]|(?=g\d))(${RANGE}${MORE})`, 'gi');
/** Matches before a bare number that means a group, as in `(and 2, for its types)` but not `(and 2 approvals)`. */
const BARE_NUMBER =
  /((?:^\W*(?:and|plus|[+&])|\b(?:also|needs|requires|after)) )(?=\d+[a-z]?(?:[,)]|$| (?:for|too|and|is)\b))/gi;
const WAITS =
  /^\W*(?:and|or|plus|[+&])\s|\b(?:also|after|once|until|not before|needs?|needing|requires?|uses|using|depends?|dependent|builds? on|based on|relies|waits?|follows|following|assumes|except)\b/i;
const WAITED_FOR = /^\W*(?:\w+ ){0,4}(?:first|merged|landed|done|finished|completed?|too|as well)\b/i;
const BLOCKS = /(?<!not )\b(?:before|(?:un)?blocks|(?:needed|required|used) by|prerequisite (?:for|of))\b/i;
const WAITS_ITSELF = /^\W*(?:needs?|depends?|uses?|builds?|waits?|requires?|will)\b/i;
const ELSEWHERE = /\b(?:see|cf|unlike|like|wish|no (?:need|dependency|overlap))\b|n['’]t\b/i;

export function namesIn(text: string): Named[] {
  return [...text.matchAll(NAMES)].flatMap(([, written = 'group', list = '']) => {
    const word = written.toLowerCase().replace('task group', 'group');
    return [...list.matchAll(new RegExp(String.raw`\b${RANGE}`, 'gi'))].map(([, from = '', to]) => ({
      word,
      from,
      to,
    }));
  });
}

/** Reads the prose around a list of dependencies, clause by clause. */
export function readRemarks(raw: string): Remark[] {
  return plain(raw)
    .replace(BARE_NUMBER, '$1Group ')
    .split(/[.;]\s|\s[–—]\s|,? (?=but\b)|, (?=not\b|after\b|once\b)/i)
    .flatMap((text): Remark[] => {
      // In "after Group 1, in parallel with Group 2", only the start is about order.
      const denial = text.search(NOT_A_DEPENDENCY);
      const isDenied = denial >= 0 && !/\bnot\b.*\b(?:until|before|parallel)\b/i.test(text);
      const clause = isDenied && !/^(?:un)?blocks/i.test(text.slice(denial)) ? text.slice(0, denial) : text;
      const [first] = clause.matchAll(NAMES);
      if (!first || ELSEWHERE.test(clause.replace(/n['’]t\b(?=.*\b(?:until|before)\b)/, ''))) return [];
      const [before, after] = [clause.slice(0, first.index), clause.slice(first.index + first[0].length)];
      if (WAITS_ITSELF.test(after)) return [];
      const isBlocking = BLOCKS.test(before) && !/(?:not|n['’]t)\b/i.test(before);
      const isWaiting =
        WAITS.test(before) ||
        /^\W*$/.test(before + after) ||
        WAITED_FOR.test(after) ||
        /\bbefore\b/i.test(before);
      const sense = isBlocking ? 'blocks' : isWaiting ? 'waits' : 'unclear';
      return sense === 'unclear' && isDenied ? [] : [{ names: namesIn(clause), sense, text }];
    });
}
