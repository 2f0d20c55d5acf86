import { GenieError } from '../../protocol/errors';
import { MAX_ATTACHED_BYTES, MAX_ATTACHED_FILES } from '../../protocol/limits';
import { megabytes, oneLine } from '../../protocol/text';
import type { Attachment } from '../webviews/contracts';

const NAME_WIDTH = 80;

export function isImageName(name: string): boolean {
  return /\.(png|jpe?g|gif|webp)$/i.test(name);
}

export function formatSize(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : megabytes(bytes);
}

/** Says at once what the controller would say when the message is sent. */
export function refuseIfTooMany(files: { name: string; bytes: number }[]): void {
  const total = files.reduce((sum, { bytes }) => sum + bytes, 0);
  const refuse = (cause: string): never => {
    throw new GenieError('limit_exceeded', `Not attached. ${cause}`);
  };
  const limit = `a message takes ${megabytes(MAX_ATTACHED_BYTES)} of files`;
  const large = files.find(({ bytes }) => bytes > MAX_ATTACHED_BYTES);
  if (large)
    refuse(
      `${oneLine(large.name, NAME_WIDTH)} has ${megabytes(large.bytes)}, and ${limit}. Name its path instead.`,
    );
  if (files.length > MAX_ATTACHED_FILES)
    refuse(
      `That makes ${files.length} files, and a message takes ${MAX_ATTACHED_FILES}. Send some separately.`,
    );
  if (total > MAX_ATTACHED_BYTES)
    refuse(`That makes ${megabytes(total)}, and ${limit}. Send some separately.`);
}

export function notAFile(name: string): GenieError {
  return new GenieError(
    'not_found',
    `Not attached. ${oneLine(name, NAME_WIDTH)} is a folder, or can't be read. Attach files, or name its path.`,
  );
}

/** How a prompt tells the model of a file, and quotes a short text file. */
const MENTION =
  /(?:^|\n\n)Attached (?:image|file) "(?<name>.*)", kept at (?<path>\/.*) \((?<bytes>\d+) bytes\)\.(?: It holds:\n<attached_file>\n[^]*?\n<\/attached_file>)?/g;
/** What the providers put in an image's place. */
const IMAGE_LABELS = /\[image(?: #\d+)?\]/gi;

/** A prompt's own words, and the files that genie named after them. */
export function splitAttachments(prompt: string): { words: string; files: Attachment[] } {
  const mentions = [...prompt.matchAll(MENTION)];
  const start = mentions[0]?.index ?? prompt.length;
  // Anything else among them was written by someone, and must show.
  if (prompt.slice(start).replace(MENTION, '').replace(IMAGE_LABELS, '').trim() !== '')
    return { words: prompt, files: [] };
  const files = mentions.map(({ groups: { name = '', path = '', bytes } = {} }) => ({
    name,
    path,
    bytes: Number(bytes),
  }));
  return { words: prompt.slice(0, start), files };
}
