import { spansOf } from './blocks';
import {
  isCheck,
  isCommand,
  isName,
  mayBeCommand,
  serves,
  setsUp,
  unquotedCommandIn,
  withoutPrompts,
} from './commands';

/**
 * How likely code is to be a check, given where it stands. Under "Validation" (`labelled`), any code is.
 * Under a label such as "Tests" (`likely`), commands are. `elsewhere`, only a test run or the like is, if
 * the words around it say so.
 */
export type Standing = 'labelled' | 'likely' | 'elsewhere';

/**
 * What happens to a piece of code. `run-with-prose` is run, but its line asks for more than a pass. Besides
 * that and `run`, each value is a reason not to run it.
 */
export type Fate =
  | 'run'
  | 'run-with-prose'
  | 'in-prose'
  | 'unquoted'
  | 'must-fail'
  | 'serves'
  | 'not-shell'
  | 'unlabelled'
  | 'described'
  | 'no-command';

export interface Reading {
  code: string;
  fate: Fate;
}

const ITEM_START = /^\s*(?:\[[ x]\]\s*)?(?:(?:T\d+|[A-Z]{0,2}\d[\d.]*)\s+(?:[-–—]\s+)?)?(?:\[\w+\]\s*)*/i;
const PLAIN_LEAD =
  /^(?:(?:then )?(?:run|execute):?|(?:\w+ )?(?:tests?|unit|integration|e2e|lint|types|build|commands?):)?\s*$/i;
const ORDERS =
  /\b(?:(?:re-?)?run(?:ning)?|execute|ensure|make sure|verify|confirm|check|(?:verif(?:y|ied)|check|test|pass(?:es)?|run)\b.* (?:with|via|using))(?: that)?:?\s*$/i;
const INTRODUCES = /(?:[:(→]|\s[-–—])\s*$/;
const HEDGES =
  /\b(?:don['’]t|do not|never|no need|if|unless|optional\w*|instead|skip|e\.g|for example|such as|used to|currently|today)\b/i;
const QUOTES_OUTPUT =
  /\b(?:says?|shows?|prints?|reads?|returns?|outputs?|logs?|message|error|contains?|expect\w*)\W*$/i;
const JOINS = /^[\s,;+&]*(?:and)?\s*(?:then)?\s*$/i;
const GOES_ON = /(?:[,;]|\band|\bthen)\s*$/i;
const PASSES = String.raw`(?:(?:must|should|all|both|still|is|are|stays?|be|tests|runs) )*(?:pass(?:es|ing)?|succeeds?|exits? (?:with )?(?:code )?0|green|clean(?:ly)?|ok)\b`;
const ONLY_PASSES = new RegExp(String.raw`^[\s.,;:)→–—-]*(?:(?:expected:? )?${PASSES})?[\s.)]*$`, 'i');
const SAYS_PASSES = new RegExp(String.raw`^[\s,:(→–—-]*${PASSES}`, 'i');
const FAILS =
  /(?<!\b(?:no|not|never|0|zero|without|longer|nothing|none) (?:\w+ )?)\b(?:fails?|non-?zero|exits?(?: with)?(?: code| status)? [1-9])\b/i;
const FINDS_NOTHING = /\b(?:no|not|nothing|none|zero|0 (?:match|hit|result|line)\w*|empty|gone)\b/i;
const ASKS_TO_CHECK =
  /(?:^|[.;] )(?:(?:test|check|verify|confirm|validate)(?: it| this)?(?: with| via| using| by running| that)?:?|success(?: criteri\w+)?:) $/i;
const BEHAVES =
  /^ (?:(?:should|must|now|still) )?(?:returns?|prints?|outputs?|responds?|exits?|shows?|reports?|lists?|gives?)\b/i;
const MAX_PROSE = 200;

/** Whether these words expect the command to exit with an error. Run as a check, it would prove the opposite. */
export function mustFail(code: string, expectation: string): boolean {
  const words = expectation.slice(0, MAX_PROSE);
  if (/^!|\|\|/.test(code) || /^\W*(?:all )?pass/i.test(words)) return false;
  if (/^(?:git )?(?:grep|rg) (?!.* \| )/.test(code) && FINDS_NOTHING.test(words)) return true;
  return FAILS.test(words) && !/\bpass(?:es)?\b/i.test(words);
}

/** What in a line of prose is a check, or looks like one. */
export function readLine(raw: string, place: Standing, isCriterion = /^\[[ x]\] /i.test(raw)): Reading[] {
  if (place === 'elsewhere' && !raw.includes('`')) return [];
  const spans = spansOf(raw.replace(/~~[^~]*~~/g, ''));
  const readings: Reading[] = [];
  let hasRun = false;
  for (const [at, { text, isCode }] of spans.entries()) {
    const proseAt = (index: number): string => (spans[index]?.isCode === false ? spans[index].text : '');
    if (!isCode) {
      const code = place === 'elsewhere' ? undefined : unquotedCommandIn(text.replace(ITEM_START, ''));
      if (code !== undefined && spans.length === 1) readings.push({ code, fate: 'unquoted' });
      continue;
    }
    // In "`a` and `b` pass", what is said after the last holds for each.
    let end = at + 1;
    while (end < at + 20 && spans[end + 1]?.isCode && JOINS.test(proseAt(end).slice(0, MAX_PROSE))) end += 2;
    const code = withoutPrompts(text);
    const fate = fateOf(code, place, {
      before: (at === 1 ? proseAt(0).replace(ITEM_START, '') : proseAt(at - 1)).slice(-MAX_PROSE),
      after: proseAt(end).slice(0, MAX_PROSE),
      isFirst: at <= 1,
      hasRun,
      isCriterion,
    });
    hasRun = fate === 'run' || fate === 'run-with-prose';
    if (fate) readings.push({ code, fate });
  }
  return readings;
}

interface Surroundings {
  before: string;
  after: string;
  isFirst: boolean;
  /** The code before it in the line is run. */
  hasRun: boolean;
  /** The line says what holds once the work is done. */
  isCriterion: boolean;
}

function fateOf(code: string, place: Standing, around: Surroundings): Fate | undefined {
  const { before, after, isFirst, hasRun } = around;
  const opens = isFirst ? PLAIN_LEAD.test(before) : hasRun && JOINS.test(before);
  const isOrdered = ORDERS.test(before);
  const isIntroduced = INTRODUCES.test(before) && !QUOTES_OUTPUT.test(before);
  const isClear = ONLY_PASSES.test(after);
  const isHedged = HEDGES.test(before);

  if (place === 'elsewhere') {
    const isNamed =
      isIntroduced &&
      isClear &&
      /\b(?:pass|check|test|lint|verif|valida|accept|success|green|clean)/i.test(before);
    const isAlone = isFirst && isClear && before === '' && code.includes(' ');
    const isMeant = SAYS_PASSES.test(after) || isOrdered || isNamed || (hasRun && opens) || isAlone;
    if (isHedged || serves(code)) return undefined;
    if (!isCheck(code) || !isMeant || mustFail(code, after)) {
      const isClaim =
        isFirst && before === '' && around.isCriterion && (BEHAVES.test(after) || SAYS_PASSES.test(after));
      return (isClaim || ASKS_TO_CHECK.test(before)) && isCommand(code) && !setsUp(code)
        ? 'described'
        : undefined;
    }
    if ((!opens && !isOrdered && !isNamed) || (isAlone && !SAYS_PASSES.test(after))) return 'unlabelled';
    return isClear ? 'run' : 'run-with-prose';
  }

  const isKnown = isCommand(code);
  const isLikely = isKnown || (mayBeCommand(code) && (place === 'labelled' || isOrdered));
  const isMeant =
    (opens && (isLikely || (place === 'labelled' && isClear && !isName(code)))) ||
    (isOrdered && isLikely) ||
    (isKnown &&
      (isIntroduced ||
        (isClear && /\b(?:via|with|using) $/i.test(before)) ||
        SAYS_PASSES.test(after) ||
        (hasRun && GOES_ON.test(before))));
  if (!isMeant || isHedged) {
    if (place === 'likely' && !isMeant && !(isCheck(code) && code.includes(' '))) return undefined;
    if (isKnown || (isIntroduced && isFirst && mayBeCommand(code) && isClear)) return 'in-prose';
    if (isOrdered && /\brun:?\s*$/i.test(before)) return 'in-prose';
    return place === 'labelled' ? 'no-command' : undefined;
  }
  if (mustFail(code, after) || (/^(?:git )?(?:grep|rg) /.test(code) && mustFail(code, before)))
    return 'must-fail';
  if (serves(code)) return 'serves';
  return isClear || JOINS.test(after) ? 'run' : 'run-with-prose';
}
