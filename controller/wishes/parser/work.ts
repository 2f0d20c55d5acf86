import { plain, readDocument, type Block } from './blocks';
import { titleIn } from './groups';
import { fieldsNamed, fieldsOf, listDepthOf, splitAtLabels, type Field } from './labels';

const STATUS = /^\P{L}*status ?[:：]/iu;

/** What a group asks for, in a form that stays the same when only its id, checks, order, agent or progress change. */
export function workIn(groupText: string): string {
  const [first, ...rest] = readDocument(groupText).blocks;
  if (!first) return '';
  const body = rest.flatMap(splitAtLabels);
  const fields = fieldsOf(body);
  const aside = new Set<Block>([
    ...fieldsNamed(fields, 'validation').flatMap(blocksOf),
    ...fieldsNamed(fields, 'dependsOn').flatMap(blocksOf),
    ...fieldsNamed(fields, 'role').map(({ block }) => block),
  ]);
  const work = body.filter((block) => !aside.has(block) && !STATUS.test(plain(textOf(block))));
  // Agents read comments too.
  const comments = groupText
    .split('<!--')
    .slice(1)
    .map((after) => after.split('-->')[0]);
  return [titleIn(plain(textOf(first))), ...work.map(textOf), ...comments]
    .join(' ')
    .replace(/\s+/g, ' ')
    .trim();
}

/** A paragraph of plain prose after a field's value may well be more work, so the field ends there. */
function blocksOf({ name, block, value, body }: Field): Block[] {
  const end = body.findIndex((next, at) => {
    if (next.kind !== 'text') return name !== 'validation';
    if (value === '' && (at === 0 || next.listDepth > listDepthOf(block))) return false;
    return name !== 'validation' || !/`|:$/.test(next.raw);
  });
  return [block, ...(end < 0 ? body : body.slice(0, end))];
}

function textOf(block: Block): string {
  if (block.kind === 'rule') return '';
  if (block.kind === 'code') return block.code;
  return block.kind === 'row' ? block.cells.join(' | ') : block.raw.replace(/^\[[ xX]\] /, '');
}
