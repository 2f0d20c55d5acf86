import { isFields } from '../../../protocol/fields';
import { countOf, diffLines, type DiffLine } from '../../../protocol/file-changes';

export interface FileEdit {
  file: string;
  /** What the lines alone do not say. */
  remark: string | null;
  lines: DiffLine[];
  /** Null unless the lines are all that changes. */
  count: string | null;
}

interface ReadInput {
  edits: FileEdit[];
  /** The fields that `edits` do not stand for. Between the two, nothing is left out. */
  rest: Record<string, unknown>;
}

/**
 * Finds the edits in a tool's input, by its shape: Claude Code's tools, Codex's patch and its logged changes.
 * No file is read, so what a whole file replaces is unknown, and gets no count.
 */
export function readInput(tool: string, input: unknown): ReadInput {
  if (!isFields(input)) return { edits: [], rest: { input } };
  const found = (edits: FileEdit[] | null, ...used: string[]): ReadInput =>
    edits
      ? { edits, rest: Object.fromEntries(Object.entries(input).filter(([key]) => !used.includes(key))) }
      : { edits: [], rest: input };
  const {
    file_path: file,
    content,
    edits,
    command,
    changes,
    notebook_path: notebook,
    new_source: source,
  } = input;
  if (tool === 'Write' && typeof file === 'string' && typeof content === 'string')
    return found(
      [{ file, remark: 'whole file', lines: marked('added', content), count: null }],
      'file_path',
      'content',
    );
  if (tool === 'NotebookEdit' && typeof notebook === 'string' && typeof source === 'string')
    return found(
      [{ file: notebook, remark: 'whole cell', lines: marked('added', source), count: null }],
      'notebook_path',
      'new_source',
    );
  if (tool === 'Edit')
    return found(replacements(file, [input]), 'file_path', 'old_string', 'new_string', 'replace_all');
  if (tool === 'MultiEdit' && Array.isArray(edits))
    return found(replacements(file, edits), 'file_path', 'edits');
  if (tool === 'apply_patch' && typeof command === 'string') return found(patched(command), 'command');
  if (tool === 'apply_patch' && isFields(changes))
    return found(Object.entries(changes).map(logged), 'changes');
  return found(null);
}

function replacements(file: unknown, edits: unknown[]): FileEdit[] | null {
  const read: FileEdit[] = [];
  for (const edit of edits) {
    const { old_string: before, new_string: after, replace_all: isEverywhere } = isFields(edit) ? edit : {};
    if (typeof file !== 'string' || typeof before !== 'string' || typeof after !== 'string') return null;
    const lines = difference(before, after);
    read.push({
      file,
      remark: isEverywhere ? 'every occurrence' : null,
      lines,
      count: isEverywhere ? null : countOf(lines),
    });
  }
  return read;
}

function difference(before: string, after: string): DiffLine[] {
  const split = (text: string): string[] => (text === '' ? [] : text.split('\n'));
  return diffLines(split(before), split(after));
}

const PATCHED_FILE = /^\s*\*\*\* (Add|Update|Delete) File: (.+)$/;
const PATCH_FRAME = /^\*\*\* (?:Begin|End) Patch$/;
const REMARKS: Record<string, string> = { add: 'whole file', delete: 'deleted' };

/** Null for a patch with anything before its first file, which is then shown as it is. */
function patched(patch: string): FileEdit[] | null {
  const edits: FileEdit[] = [];
  for (const line of patch
    .trim()
    .split('\n')
    .filter((text) => !PATCH_FRAME.test(text))) {
    const [, verb = '', file] = PATCHED_FILE.exec(line) ?? [];
    const current = edits.at(-1);
    if (file !== undefined)
      edits.push({ file, remark: REMARKS[verb.toLowerCase()] ?? null, lines: [], count: null });
    else if (current) current.lines.push(diffLine(line));
    else return null;
  }
  if (edits.length === 0) return null;
  return edits.map((edit) => (edit.remark === null ? { ...edit, count: countOf(edit.lines) } : edit));
}

function logged([file, change]: [string, unknown]): FileEdit {
  const { type, content, unified_diff: diff, move_path: target } = isFields(change) ? change : {};
  const remark = typeof target === 'string' ? `moved to ${target}` : (REMARKS[String(type)] ?? null);
  const lines =
    typeof diff === 'string'
      ? linesOf(diff).map(diffLine)
      : marked(type === 'delete' ? 'removed' : 'added', typeof content === 'string' ? content : '');
  return { file, remark, lines, count: type === 'add' ? null : countOf(lines) };
}

const KINDS: Record<string, DiffLine['kind']> = { '+': 'added', '-': 'removed', ' ': 'same', '': 'same' };

function diffLine(line: string): DiffLine {
  const kind = KINDS[line.charAt(0)];
  return kind ? { kind, text: line.slice(1) } : { kind: 'gap', text: line };
}

function marked(kind: DiffLine['kind'], text: string): DiffLine[] {
  return linesOf(text).map((line) => ({ kind, text: line }));
}

function linesOf(text: string): string[] {
  return text === '' ? [] : text.replace(/\n$/, '').split('\n');
}
