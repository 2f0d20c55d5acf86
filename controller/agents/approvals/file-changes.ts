import { constants } from 'node:fs';
import { readFile, readlink, stat } from 'node:fs/promises';
import path from 'node:path';
import type { FileChange } from '../../../protocol/approvals';
import { messageOf, systemCodeOf } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import { decodeText } from '../../../protocol/text';
import { formatCount } from '../../../protocol/usage';
import type { FileEdit } from '../../domain/file-edit';

const MAX_COMPARED_BYTES = 2 * 1024 * 1024;

/** What is at a path now. `text` is null for what can't be compared, which `remarks` then explain. */
interface Present {
  exists: boolean;
  text: string | null;
  remarks: string[];
}

/** What the edits would do to the files as they are now. The result holds their content, so it is for people only. */
export async function changesBy(edits: FileEdit[]): Promise<FileChange[]> {
  const changes: FileChange[] = [];
  for (const edit of edits) changes.push(...(await changesByOne(edit)));
  return changes;
}

async function changesByOne(edit: FileEdit): Promise<FileChange[]> {
  const file = edit.path;
  const link = edit.type === 'delete' ? await targetOf(file) : undefined;
  if (link !== undefined)
    return [{ path: file, before: '', after: '', remarks: [`deletes this link, and leaves ${link}`] }];
  const present = await presentAt(file);
  if (edit.type === 'delete')
    return [change(file, present, '', present.exists ? 'deleted' : 'to be deleted, but not there')];
  if (edit.type === 'write')
    return [change(file, present, edit.text, present.exists ? 'overwritten' : 'new file')];

  const { movedTo = file } = edit;
  const rewrite = present.text === null ? undefined : edit.apply(present.text);
  const after = rewrite?.after ?? null;
  const own = change(
    file,
    { ...present, text: rewrite?.before ?? present.text },
    after,
    movedTo !== file && `moved to ${movedTo}`,
    rewrite?.remark,
    !present.exists && (rewrite ? 'new file' : 'not there'),
    present.exists && rewrite === null && 'the edit does not fit the file as it is now',
  );
  const target = movedTo === file ? undefined : await presentAt(movedTo);
  if (!target?.exists) return [{ ...own, remarks: [...own.remarks, ...(target?.remarks ?? [])] }];
  return [own, change(movedTo, target, after, `overwritten by the move of ${file}`)];
}

function change(
  file: string,
  { text: before, remarks: facts }: Present,
  after: string | null,
  ...effects: (string | false | undefined)[]
): FileChange {
  const unseen = before && after ? unseenChanges(before, after) : [];
  const remarks = [...effects, ...facts, ...unseen].filter((remark) => typeof remark === 'string');
  return { path: file, before, after, remarks };
}

/** What makes lines differ that look the same. */
function unseenChanges(before: string, after: string): (string | false)[] {
  const [was, is] = [endingsOf(before), endingsOf(after)];
  const hasLastBreak = after.endsWith('\n');
  return [
    before === after && 'no line changes',
    was !== '' && is !== '' && was !== is && `line endings change from ${was} to ${is}`,
    before.endsWith('\n') !== hasLastBreak && `${hasLastBreak ? 'gains' : 'loses'} its last line break`,
  ];
}

function endingsOf(text: string): string {
  return [text.includes('\r\n') && 'CRLF', /(?<!\r)\n/.test(text) && 'LF'].filter(Boolean).join(' and ');
}

async function presentAt(file: string): Promise<Present> {
  const real = canonical((await targetOf(file)) ?? file);
  const remarks = real === file ? [] : [`leads through a link to ${real}`];
  const unshown = (why: string): Present => ({ exists: true, text: null, remarks: [...remarks, why] });
  try {
    const stats = await stat(file);
    if (!stats.isFile()) return unshown('it is no ordinary file');
    const size = `${formatCount(stats.size)} bytes`;
    if (stats.size > MAX_COMPARED_BYTES) return unshown(`its present ${size} are too many to compare`);
    // A pipe that has taken its place meanwhile must not hold the controller up.
    const text = decodeText(await readFile(file, { flag: constants.O_RDONLY | constants.O_NONBLOCK }));
    if (text === null || text.includes('\0')) return unshown(`its present ${size} are not UTF-8 text`);
    return { exists: true, text, remarks };
  } catch (error) {
    if (systemCodeOf(error) === 'ENOENT') return { exists: false, text: '', remarks };
    return unshown(`it can't be read (${systemCodeOf(error) ?? messageOf(error)})`);
  }
}

/** Undefined unless the file is a link. */
function targetOf(file: string): Promise<string | undefined> {
  return readlink(file).then(
    (target) => path.resolve(canonical(path.dirname(file)), target),
    () => undefined,
  );
}
