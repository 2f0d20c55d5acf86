import { plain, type Block, type Document } from './blocks';
import type { GroupSection } from './groups';
import { STEP_WORD } from './headings';
import { bodyOf } from './sections';

const PARALLEL = /\b(?:parallel\w*|independent\w*|concurrent\w*|alongside|any order|same time)\b/i;
const DENIED = /\b(?:not|never|cannot|no|within|inside|marked)\b|n['’]t\b/i;
const ALL = new RegExp(
  String.raw`^(?:all |the |these )*(?:\w+ )?${STEP_WORD}s (?:below )?(?:are|can|may) (?:all |fully |be |run |done |proceed |in )*(?:independent(?! ?ly test)|parallel|any order)`,
  'i',
);
const ITSELF = new RegExp(
  String.raw`^(?:note: )?(?:(?:this(?: ${STEP_WORD})?|it) )?(?:(?:is|can|may|be|runs?|done|fully|in) )*(?:parallel(?: with|: ?yes|\W*$)|independent(?: of|\W*$)|alongside|concurrently)`,
  'i',
);
const MARK =
  /[([][^)\]]*\b(?:parallel|independent)\b[^)\]]*[)\]]|\[P\]|[-–—,] (?:can run )?(?:in )?(?:parallel|independent)\b.*/i;
const CONDITION = /\b(?:after|once|when|but|depends?|requires?)\b.*/i;

/** Tells whether a plan says that one of its steps need not wait for an earlier one. */
export function parallelsOf(
  document: Document,
  steps: GroupSection[],
  outside: Block[],
  named: (sentence: string) => string[],
): (step: string, earlier: string) => boolean {
  const sets: Set<string>[] = [];
  const free = new Set<string>();
  const marked = new Set<string>();
  const peersIn = (sentence: string): string[] =>
    named(sentence.replace(/^(?:after|once)\b[^,]*,/i, '').replace(CONDITION, ''));
  for (const sentence of sentencesOf(outside)) {
    // If the groups are phases, "the tasks are independent" is about tasks within a phase, and does not count.
    const isAboutAll = ALL.test(sentence) && sentence.toLowerCase().includes(`${steps[0]?.word ?? ''}s`);
    sets.push(
      new Set(isAboutAll && !CONDITION.test(sentence) ? steps.map(({ id }) => id) : peersIn(sentence)),
    );
  }
  for (const step of steps) {
    const mark = MARK.exec(step.title)?.[0];
    const said = sentencesOf(bodyOf(document, step).filter((block) => block.kind === 'text'));
    for (const sentence of mark === undefined || DENIED.test(mark) ? said : [mark, ...said]) {
      const peers = peersIn(sentence);
      if (sentence !== mark && !ITSELF.test(sentence)) sets.push(new Set(peers));
      else if (peers.length > 0) sets.push(...peers.map((peer) => new Set([step.id, peer])));
      else if (/\d|\bwith\b/.test(sentence) || CONDITION.test(sentence)) continue;
      else if (!/independent/i.test(sentence)) marked.add(step.id);
      else if (!/\bof (?!(?:all|any|the other|other))/i.test(sentence)) free.add(step.id);
    }
  }
  const pairs = [...sets.filter(({ size }) => size > 1), ...runsOf(steps, marked)];
  return (step, earlier) => free.has(step) || pairs.some((set) => set.has(step) && set.has(earlier));
}

function sentencesOf(blocks: Block[]): string[] {
  return blocks
    .flatMap((block) => ('raw' in block && PARALLEL.test(block.raw) ? plain(block.raw).split(/[.;] /) : []))
    .filter((sentence) => PARALLEL.test(sentence) && !DENIED.test(sentence));
}

/** Neighbours that are each marked "parallel" run together. One alone runs beside the step before it. */
function runsOf(steps: GroupSection[], marked: Set<string>): Set<string>[] {
  const runs: Set<string>[] = [];
  for (const [at, { id }] of steps.entries()) {
    if (!marked.has(id)) continue;
    const [before = '', after = ''] = [steps[at - 1]?.id, steps[at + 1]?.id];
    if (marked.has(before)) runs.at(-1)?.add(id);
    else runs.push(new Set(marked.has(after) ? [id] : [before, id]));
  }
  return runs;
}
