// Separates the set-up's edits to a file from everybody else's.
import path from 'node:path';
import { isLockfile } from './lockfiles';
import { isSame, readContent, type Content } from './content';
import { redoEdit, undoEdit } from './line-edits';
import type { Edit, LocalRecord } from './local-record';
import type { Git } from './run';

/** An encoding with one character for each byte, so that any file survives decoding and encoding. */
const BYTES = 'latin1';

export interface OwnWork {
  /** Each file that the set-up edited, as it would be without the set-up's edit. */
  contents: Map<string, Content>;
  /**
   * Files in which the set-up's edit can't be separated from other work. `contents` has them
   * as they were before both.
   */
  entangled: string[];
}

export async function ownWorkIn(git: Git, record: LocalRecord): Promise<OwnWork> {
  const work: OwnWork = { contents: new Map(), entangled: [] };
  for (const edit of record.state.edits) {
    const own = withoutEdit(record, edit, await readContent(path.join(git.cwd, edit.file)));
    if (own === undefined) work.entangled.push(edit.file);
    work.contents.set(edit.file, own === undefined ? record.contentOf(edit.without) : own);
  }
  return work;
}

/** The content `now` with the set-up's edit taken out. Undefined if that can't be done. */
export function withoutEdit(record: LocalRecord, edit: Edit, now: Content): Content | undefined {
  const [original, edited] = [record.contentOf(edit.without), record.contentOf(edit.with)];
  if (isSame(now, edited)) return original;
  if (!now || !original || !edited) return now;
  const kind =
    now.kind === edited.kind && ![now.kind, original.kind].includes('link') ? original.kind : now.kind;
  if (now.bytes.equals(edited.bytes)) return { kind, bytes: original.bytes };
  if (!hasLines(edit.file, [original, edited, now])) return { kind, bytes: now.bytes };
  const text = undoEdit(
    original.bytes.toString(BYTES),
    edited.bytes.toString(BYTES),
    now.bytes.toString(BYTES),
  );
  return text === null ? undefined : { kind, bytes: Buffer.from(text, BYTES) };
}

/** The content `now` with as much of the set-up's edit as still applies. */
export function withEdit(
  record: LocalRecord,
  edit: Edit,
  now: Content,
): { content: Content; isWhole: boolean } {
  const [original, edited] = [record.contentOf(edit.without), record.contentOf(edit.with)];
  if (isSame(now, original) || isSame(now, edited)) return { content: edited, isWhole: true };
  if (!now || !original || !edited || !hasLines(edit.file, [original, edited, now]))
    return { content: now, isWhole: false };
  const { text, isWhole } = redoEdit(
    original.bytes.toString(BYTES),
    edited.bytes.toString(BYTES),
    now.bytes.toString(BYTES),
  );
  const kind = now.kind === original.kind ? edited.kind : now.kind;
  return { content: { kind, bytes: Buffer.from(text, BYTES) }, isWhole };
}

/**
 * Whether the file can be edited line by line. Links and binary files can't, and a lockfile
 * is valid only as a whole.
 */
function hasLines(file: string, contents: NonNullable<Content>[]): boolean {
  return !isLockfile(file) && contents.every(({ kind, bytes }) => kind !== 'link' && !bytes.includes(0));
}
