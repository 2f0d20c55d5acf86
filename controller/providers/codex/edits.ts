import type { FileEdit, Rewrite } from '../../domain/file-edit';
import { asText } from '../../domain/log-format';
import type { ToolUse } from '../../domain/tool-use';

const FILE_START = /^(?=\*\*\* (?:Add|Update|Delete) File: .)/m;
const MOVE = /^\*\*\* Move to: ./;
/** Such a line may be a file's own text, or may start the next file. */
const INDENTED_MARKER = /^[^\S\n]+\*\*\* /m;

/** Codex looks for a line with each of these in turn. */
const LOOSENINGS: ((line: string) => string)[] = [
  (line) => line.replace(/\r?\n$/, ''),
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) =>
    line
      .trim()
      .replace(/[\u2010-\u2015\u2212]/g, '-')
      .replace(/[\u2018-\u201b]/g, "'")
      .replace(/[\u201c-\u201f]/g, '"')
      .replace(/\p{Zs}/gu, ' '),
];

interface Chunk {
  /** The line that it comes after. */
  anchor: string;
  /** Each starts with a space, `+` or `-`. */
  lines: string[];
  isAtEnd: boolean;
}

/** Only for a patch that Codex applies itself. What a shell command does around one can't be foreseen. */
export function editsOf({ tool, input, files }: ToolUse): FileEdit[] {
  if (tool !== 'apply_patch' || !files) return [];
  const patch = asText(input.command).replace(/\s*\*\*\* End Patch\s*$/, '\n');
  if (INDENTED_MARKER.test(patch)) return [];
  // The call's paths are in the order in which the patch names them.
  const paths = [...files.paths];
  const sections = patch.split(FILE_START).filter((section) => section.search(FILE_START) === 0);
  return sections.map((section): FileEdit => {
    const [head = '', ...body] = section.split(/\r?\n/).slice(0, -1);
    const path = paths.shift() ?? '';
    if (head.startsWith('*** Delete')) return { type: 'delete', path };
    if (head.startsWith('*** Add')) {
      const added = body.filter((line) => line.startsWith('+')).map((line) => `${line.slice(1)}\n`);
      return { type: 'write', path, text: added.join('') };
    }
    const movedTo = MOVE.test(body[0] ?? '') ? paths.shift() : undefined;
    const chunks = chunksOf(body.slice(movedTo === undefined ? 0 : 1));
    return { type: 'update', path, movedTo, apply: (text) => chunks && applyChunks(text, chunks) };
  });
}

/** Null if a line is no part of a patch. */
function chunksOf(body: string[]): Chunk[] | null {
  let chunk: Chunk = { anchor: '', lines: [], isAtEnd: false };
  const chunks = [chunk];
  for (const line of body) {
    if (line.startsWith('@@')) chunks.push((chunk = { anchor: line.slice(3), lines: [], isAtEnd: false }));
    else if (line.trim() === '*** End of File') chunk.isAtEnd = true;
    else if (/^([ +-]|$)/.test(line)) chunk.lines.push(line || ' ');
    else return null;
  }
  return chunks;
}

/** Lines that stay keep their white space and their ending. New ones end as the file's first line does. */
function applyChunks(text: string, chunks: Chunk[]): Rewrite | null {
  const ending = /\r?\n/.exec(text)?.[0] ?? '\n';
  const old = (text === '' || text.endsWith('\n') ? text : text + ending).match(/[^\n]*\n/g) ?? [];
  let after = '';
  let appended = '';
  let copied = 0;
  let from = 0;
  for (const { anchor, lines: given, isAtEnd } of chunks) {
    if (anchor !== '') {
      from = find(old, [anchor], from) + 1;
      if (from === 0) return null;
    }
    if (given.every((line) => line.startsWith('+'))) {
      appended += given.map((line) => line.slice(1) + ending).join('');
      continue;
    }
    const startOf = (lines: string[]): number => {
      const wanted = lines.filter((line) => !line.startsWith('+')).map((line) => line.slice(1));
      return find(old, wanted, isAtEnd ? Math.max(from, old.length - wanted.length) : from);
    };
    // An empty last line may stand for the end of the file.
    const lines = startOf(given) < 0 && given.at(-1) === ' ' ? given.slice(0, -1) : given;
    from = startOf(lines);
    if (from < 0) return null;
    after += old.slice(copied, from).join('');
    for (const line of lines) {
      if (line.startsWith('+')) after += line.slice(1) + ending;
      else if (line.startsWith(' ')) after += old[from++] ?? '';
      else from += 1;
    }
    copied = from;
  }
  return { after: after + old.slice(copied).join('') + appended };
}

function find(lines: string[], wanted: string[], from: number): number {
  for (const loosen of LOOSENINGS) {
    const pattern = wanted.map(loosen);
    for (let start = from; start + pattern.length <= lines.length; start++)
      if (pattern.every((line, offset) => loosen(lines[start + offset] ?? '') === line)) return start;
  }
  return -1;
}
