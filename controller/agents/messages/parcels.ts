import { constants } from 'node:fs';
import { open, type FileHandle } from 'node:fs/promises';
import path from 'node:path';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import { MAX_ATTACHED_BYTES, MAX_ATTACHED_FILES } from '../../../protocol/limits';
import { canonical } from '../../../protocol/paths';
import { decodeText } from '../../../protocol/text';
import type { Parcel } from '../../state/messages/attachments';
import { followLinks } from '../../support/files';
import { HAS_PROC } from '../../system/processes/table';

/** Text files are quoted in the prompt for as long as they fit in this together. */
const MAX_QUOTED_BYTES = 32 * 1024;
const MAX_COPY_NAME_LENGTH = 80;

/** The kinds that both providers take, by their first bytes, since a name may say anything. */
const IMAGE_KINDS = Object.entries({
  png: /^89504e470d0a1a0a/,
  jpg: /^ffd8ff/,
  gif: /^474946383[79]61/,
  webp: /^52494646.{8}57454250/,
});

/** Throws if the sender may not read a file, given as it was named and as it really is. */
export type CheckReading = (named: string, real: string) => Promise<void>;

/** Reads what is to come with a message. Throws unless all of it can be sent. */
export async function parcelsOf(
  files: string[],
  cwd: string,
  check: CheckReading | undefined,
): Promise<Parcel[]> {
  if (files.length > MAX_ATTACHED_FILES) {
    throw new GenieError(
      'limit_exceeded',
      `A message takes at most ${MAX_ATTACHED_FILES} files. Send the rest in another one.`,
    );
  }
  const parcels: Parcel[] = [];
  let [room, quotable] = [MAX_ATTACHED_BYTES, MAX_QUOTED_BYTES];
  for (const file of files) {
    const name = path.basename(file);
    const content = await read(path.resolve(cwd, file), room, check);
    checkRoom(name, content.length, room);
    const parcel = parcelOf(name, content, parcels.length + 1, quotable);
    room -= content.length;
    if (parcel.file.text !== undefined) quotable -= content.length;
    parcels.push(parcel);
  }
  return parcels;
}

function parcelOf(name: string, content: Buffer, number: number, quotable: number): Parcel {
  const start = content.subarray(0, 12).toString('hex');
  const kind = IMAGE_KINDS.find(([, magic]) => magic.test(start))?.[0];
  const plain = name.replace(/[^\p{L}\p{N}.-]+/gu, '_').slice(-MAX_COPY_NAME_LENGTH);
  const copy = `${number}-${kind ? `${path.parse(plain).name}.${kind}` : plain}`;
  const mayBeText = !kind && content.length <= quotable && !content.includes(0);
  const text = mayBeText ? decodeText(content)?.replaceAll('\r\n', '\n').trimEnd() : undefined;
  return { file: { name, copy, bytes: content.length, isImage: kind !== undefined, text }, content };
}

async function read(file: string, room: number, check: CheckReading | undefined): Promise<Buffer> {
  // First, or the error would tell whether a hidden file exists.
  const real = followLinks(file);
  await check?.(file, real);
  // Without the flag, opening a named pipe would wait for a writer.
  const handle = await open(file, constants.O_RDONLY | constants.O_NONBLOCK).catch((error: unknown) => {
    throw systemCodeOf(error) === 'ENOENT'
      ? new GenieError('not_found', `There is no file ${file}. Check the path; nothing was sent.`)
      : new GenieError('usage', `Could not read ${file}, so nothing was sent: ${messageOf(error)}`);
  });
  try {
    const opened = realPathOf(handle, file);
    if (opened !== real) await check?.(file, opened);
    const found = await handle.stat();
    if (found.isDirectory())
      throw new GenieError('usage', `${file} is a folder. Name the files in it, or an archive of them.`);
    if (!found.isFile()) throw new GenieError('usage', `${file} is not a plain file. Save it to one first.`);
    checkRoom(file, found.size, room);
    return await handle.readFile();
  } finally {
    await handle.close();
  }
}

/** Of the file that was opened, where the system tells: a link on the way to it may have been changed since. */
function realPathOf({ fd }: FileHandle, file: string): string {
  return canonical(HAS_PROC ? `/proc/self/fd/${fd}` : file);
}

function checkRoom(name: string, bytes: number, room: number): void {
  if (bytes <= room) return;
  throw new GenieError(
    'limit_exceeded',
    `${name} has ${bytes} bytes, and a message's files may have ${MAX_ATTACHED_BYTES / 2 ** 20} MiB together. Send less, or put the path in the text.`,
  );
}
