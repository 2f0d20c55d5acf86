import type { Fields } from '../../../protocol/fields';
import type { Rewrite } from '../../domain/file-edit';
import { asFields, asList, asText } from '../../domain/log-format';
import { parseJson } from '../../support/json';

/** What `NotebookEdit` does to the source of its cell. Null if the notebook has no such cell. */
export function editCell(notebook: string, input: Fields): Rewrite | null {
  const cells = asList(asFields(parseJson(notebook)).cells).map(asFields);
  const [id, source] = [asText(input.cell_id), asText(input.new_source)];
  const cell = cells.find((one) => one.id === id) ?? cells[Number(/^cell-(\d+)$/.exec(id)?.[1])];
  const name = cell && `cell ${cells.indexOf(cell) + 1} of ${cells.length}`;
  if (input.edit_mode === 'insert' && (cell || id === '')) {
    const remark = `a new ${asText(input.cell_type) || 'code'} cell ${name ? `after ${name}` : 'at the top'}`;
    return { before: '', after: source, remark };
  }
  if (!cell || !name) return null;
  const before = [cell.source].flat().map(asText).join('');
  if (input.edit_mode === 'delete') return { before, after: '', remark: `deletes ${name}` };
  const type = asText(input.cell_type);
  const remarks = [
    name,
    type !== '' && type !== cell.cell_type && `turns it into ${type}`,
    asList(cell.outputs).length > 0 && 'clears its output',
  ];
  return { before, after: source, remark: remarks.filter(Boolean).join(', ') };
}
