// Finds a commit's subject in what someone said of their work.
import { CONVENTIONAL_HEADER, STANDARD_TYPES } from './convention';

const VERBS =
  `add address adjust allow apply avoid build bump cache change check clarify clean close configure convert correct
  cover create define delete describe disable document drop enable ensure export expose extend extract fix format guard
  handle hide implement import improve include inline install introduce keep limit load log make mend merge migrate
  move optimise optimize parse prevent print put read reduce refactor refuse reject remove rename reorder repair replace
  report resolve restore restructure return revert rework rewrite save send set show simplify skip sort speed split
  stop store support switch test tidy trim update upgrade use validate wire wrap write`.split(/\s+/);
const IRREGULAR: Partial<Record<string, string>> = {
  built: 'build',
  hid: 'hide',
  kept: 'keep',
  made: 'make',
  rewrote: 'rewrite',
  sent: 'send',
  sped: 'speed',
  wrote: 'write',
};
/** With `s`, these more often open a report, as in "Tests pass" or "Changes are in". */
const ALSO_NOUNS = /^(tests|checks|changes|builds|logs|imports|exports|reports|documents)$/;
/** Says that work was done, but not which. */
const FILLER =
  /^\S+( (it|this|that|them|all|everything|(all )?(the |my )?(requested )?(work|task|group( \S+)?|assignment|changes?|findings?|issues?)))?( as (asked|requested))?$/i;

/** The text's first sentence in the imperative, if that says what was changed: "I added a table." gives "add a table". */
export function subjectIn(text: string): string | null {
  const line = text.split('\n').find((each) => /\p{L}/u.test(each) && !/^#+ /.test(each)) ?? '';
  const [sentence = ''] = line
    .slice(0, 1000)
    .replace(/^[\s*-]*(I(['’]ve| have)? )?/, '')
    .split(/(?<!\b(?:e\.g|i\.e|etc|vs))[.!;](?:\s|$)|:\s*$/);
  if (isWorded(sentence)) return sentence.trim();
  const [first = '', ...rest] = sentence.trim().split(/\s+/);
  const verb = imperativeOf(first.toLowerCase());
  if (verb === undefined || FILLER.test(sentence.trim())) return null;
  // A second verb follows the first into the imperative, as in "add a table and update the docs".
  const words = rest.map((word, at) =>
    rest[at - 1] === 'and' && word.endsWith('ed') && first.endsWith('ed')
      ? (imperativeOf(word) ?? word)
      : word,
  );
  return [verb, ...words].join(' ');
}

/** Whether the text is a header of Conventional Commits already. */
export function isWorded(text: string): boolean {
  return STANDARD_TYPES.includes(CONVENTIONAL_HEADER.exec(text)?.groups?.type ?? '');
}

function imperativeOf(word: string): string | undefined {
  if (ALSO_NOUNS.test(word)) return undefined;
  const stems = [
    word,
    word.replace(/[ds]$/, ''),
    word.replace(/e[ds]$/, ''),
    word.replace(/(.)\1ed$/, '$1'),
    word.replace(/ie[ds]$/, 'y'),
    IRREGULAR[word],
  ];
  return VERBS.find((verb) => stems.includes(verb));
}
