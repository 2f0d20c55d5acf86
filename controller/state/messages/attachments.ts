import { existsSync } from 'node:fs';
import { mkdir, rm, rmdir, stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import { oneLine } from '../../../protocol/text';
import type { Attachment, Message } from '../../entities/message';
import { namesIn } from '../../support/folders';
import { DAY_MS } from '../../support/times';

const RETENTION_MS = 30 * DAY_MS;

/** An attachment with its bytes. */
export interface Parcel {
  file: Attachment;
  content: Buffer;
}

type Carrier = Pick<Message, 'id' | 'recipientId' | 'files'>;

export function attachmentsOf(paths: GeniePaths, agentId: string): string {
  return path.join(paths.attachments, agentId);
}

/** The message's files, each with the path of its copy. */
export function copiesOf(
  paths: GeniePaths,
  { id, recipientId, files }: Carrier,
): (Attachment & { path: string })[] {
  return (files ?? []).map((file) => ({
    ...file,
    path: path.join(attachmentsOf(paths, recipientId ?? ''), id, path.basename(file.copy)),
  }));
}

/** `contents` are in the order of the message's files. */
export async function keepCopies(paths: GeniePaths, message: Carrier, contents: Buffer[]): Promise<void> {
  for (const [index, copy] of copiesOf(paths, message).entries()) {
    await mkdir(path.dirname(copy.path), { recursive: true, mode: 0o700 });
    await writeFile(copy.path, contents[index] ?? '', { mode: 0o600, flush: true });
  }
}

export function lostCopyOf(paths: GeniePaths, message: Carrier): Attachment | undefined {
  return copiesOf(paths, message).find((copy) => !existsSync(copy.path));
}

/** The body, followed by what the model is told of the files. No line ends in a path, which would paste as an image. */
export function bodyWithFiles(paths: GeniePaths, message: Carrier & Pick<Message, 'body'>): string {
  const parts = copiesOf(paths, message).map(({ name, path: copy, bytes, isImage, text }) => {
    const line = `Attached ${isImage ? 'image' : 'file'} "${oneLine(name, 200)}", kept at ${copy} (${bytes} bytes).`;
    return text === undefined ? line : `${line} It holds:\n<attached_file>\n${text}\n</attached_file>`;
  });
  return [message.body, ...parts].filter((part) => part !== '').join('\n\n');
}

/** Removes the copies that are past their retention, unless their message is still on its way. */
export async function pruneCopies(
  paths: GeniePaths,
  isOnItsWay: (messageId: string) => boolean,
): Promise<void> {
  for (const agentId of namesIn(paths.attachments)) {
    const own = attachmentsOf(paths, agentId);
    for (const id of namesIn(own)) {
      const { mtimeMs } = await stat(path.join(own, id));
      if (Date.now() - mtimeMs < RETENTION_MS || isOnItsWay(id)) continue;
      await rm(path.join(own, id), { recursive: true });
      if (namesIn(own).length === 0) await rmdir(own);
    }
  }
}
