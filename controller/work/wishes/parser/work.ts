import { plain, readDocument, type Block } from './blocks';
import { groupHeadingOf, stepHeadingOf } from './headings';
import { fieldsNamed, fieldsOf, isOutputLabel, listDepthOf, splitAtLabels, type Field } from './labels';
import { sightingsIn } from './sightings';
import { isRun } from './validation';

const STATUS = /^\P{L}*status ?(?:[:：]|\|)/iu;
const TICK = String.raw`[✅✔✓☑]\uFE0F?|\[[ xX]\]`;
const DONE = '(?:done|completed?|finished|merged)';
const MARK = String.raw`\*{0,2}(?:(?:${TICK})(?: ?${DONE}\b(?=\W*$))?|[([]${DONE}[)\]])\*{0,2}`;
/**
 * Progress marks count only at a line's start or end. In mid-sentence, a mark may be part
 * of the work's description.
 */
const LEADING_MARK = new RegExp(
  String.raw`^([\s>*+-]{0,20}(?:\d+\. )?|#{1,6} (?:[^:]{1,40}: )?)(?:${MARK} ){1,3}`,
  'iu',
);
const TRAILING_MARK = new RegExp(
  String.raw`(?:(?: [-–—])? ?${MARK}| [-–—] \*{0,2}${DONE}\*{0,2}){1,3}$`,
  'iu',
);

/** What a group asks for, in a form that stays the same when only its id, checks, order, agent, provider or progress change. */
export function workIn(groupText: string): string {
  const [first, ...rest] = readDocument(groupText.split('\n').map(withoutProgress).join('\n')).blocks;
  if (!first) return '';
  const body = rest.flatMap(splitAtLabels);
  const fields = fieldsOf(body);
  const checkLines = new Set(
    sightingsIn(body)
      .filter(isRun)
      .map(({ line }) => line),
  );
  const holdsCheck = (block: Block): boolean =>
    checkLines.has(block.line + (block.kind === 'code' && block.fence ? 1 : 0));
  const aside = new Set<Block>([
    ...fieldsNamed(fields, 'validation').flatMap((field) => blocksOf(field, holdsCheck)),
    // Under "Tests", only the checks are set aside, because it may also list tests to write, which are work.
    ...fieldsNamed(fields, 'tests').flatMap(({ block, value, body }) =>
      [block, ...body].filter((each) => holdsCheck(each) || (each === block && value === '')),
    ),
    ...fieldsNamed(fields, 'dependsOn').flatMap((field) => blocksOf(field, holdsCheck)),
    ...fieldsNamed(fields, 'role').map(({ block }) => block),
    ...fields.filter(({ name }) => name === 'provider').map(({ block }) => block),
  ]);
  const work = body.filter((block) => !aside.has(block) && !STATUS.test(plain(textOf(block))));
  // HTML comments count as part of the work, because agents read them too.
  const comments = groupText
    .split('<!--')
    .slice(1)
    .map((after) => after.split('-->')[0]);
  return [titleOf(first), ...work.map(textOf), ...comments].join(' ').replace(/\s+/g, ' ').trim();
}

function withoutProgress(line: string): string {
  return line
    .replace(/(?<!~)~~(?!~)/g, '')
    .trimEnd()
    .replace(TRAILING_MARK, '')
    .replace(LEADING_MARK, '$1');
}

function titleOf(heading: Block): string {
  const text = plain(textOf(heading));
  const topic = text.replace(/^\P{L}+/u, '');
  return (groupHeadingOf(topic) ?? stepHeadingOf(topic))?.title ?? textOf(heading);
}

/** The blocks of a field, up to the first plain prose after its value, since that may describe more work. */
function blocksOf({ name, block, value, body }: Field, holdsCheck: (block: Block) => boolean): Block[] {
  const end = body.findIndex((next, at) => {
    if (next.kind !== 'text') return name !== 'validation';
    if (value === '' && (at === 0 || next.listDepth > listDepthOf(block))) return false;
    const following = body[at + 1];
    const leadsIn = next.raw.endsWith(':') && following !== undefined && holdsCheck(following);
    return name !== 'validation' || !(leadsIn || holdsCheck(next) || isOutputLabel(next.raw));
  });
  return [block, ...(end < 0 ? body : body.slice(0, end))];
}

function textOf(block: Block): string {
  if (block.kind === 'rule') return '';
  if (block.kind === 'code') return block.code;
  return block.kind === 'row' ? block.cells.join(' | ') : block.raw.replace(/^\[[ xX]\] /, '');
}
