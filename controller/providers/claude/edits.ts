import type { Fields } from '../../../protocol/fields';
import type { FileEdit, Rewrite } from '../../domain/file-edit';
import { asFields, asList, asText } from '../../domain/log-format';
import type { ToolUse } from '../../domain/tool-use';
import { editCell } from './notebook';

export function editsOf({ tool, input, files }: ToolUse): FileEdit[] {
  const [path] = files?.paths ?? [];
  if (path === undefined) return [];
  switch (tool) {
    case 'Write':
      return [{ type: 'write', path, text: asText(input.content) }];
    case 'Edit':
      return [{ type: 'update', path, apply: (text) => replaceEach(text, [input]) }];
    case 'MultiEdit':
      return [
        { type: 'update', path, apply: (text) => replaceEach(text, asList(input.edits).map(asFields)) },
      ];
    case 'NotebookEdit':
      return [{ type: 'update', path, apply: (text) => editCell(text, input) }];
    default:
      return [];
  }
}

/** Claude Code edits with LF, and gives the result the line ending that most of the file had. */
function replaceEach(text: string, edits: Fields[]): Rewrite | null {
  const isCrlf = text.split('\r\n').length > text.split(/(?<!\r)\n/).length;
  let after: string | null = withLf(text);
  for (const edit of edits) if (after !== null) after = replace(after, edit);
  return after === null ? null : { after: isCrlf ? after.replaceAll('\n', '\r\n') : after };
}

function replace(text: string, edit: Fields): string | null {
  const [asked, given] = [withLf(asText(edit.old_string)), withLf(asText(edit.new_string))];
  if (asked === '') return text.trim() === '' ? given : null;
  // Straight quotes also find curly ones, and the new text then gets curly ones too.
  const start = text.includes(asked) ? text.indexOf(asked) : straight(text).indexOf(straight(asked));
  if (start < 0) return null;
  const found = text.slice(start, start + asked.length);
  if (!edit.replace_all && text.split(found).length > 2) return null;
  // What is deleted takes its line break along.
  const takesBreak = given === '' && !found.endsWith('\n') && text.includes(`${found}\n`);
  return text.split(takesBreak ? `${found}\n` : found).join(found === asked ? given : curledAs(found, given));
}

function withLf(text: string): string {
  return text.replaceAll('\r\n', '\n');
}

function straight(text: string): string {
  return text.replace(/[“”]/g, '"').replace(/[‘’]/g, "'");
}

function curledAs(model: string, text: string): string {
  const doubles = /[“”]/.test(model) ? text.replace(/(?<=^|[\s([{])"/g, '“').replaceAll('"', '”') : text;
  return /[‘’]/.test(model) ? doubles.replace(/(?<=^|[\s([{])'/g, '‘').replaceAll("'", '’') : doubles;
}
