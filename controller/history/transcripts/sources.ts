import { stat } from 'node:fs/promises';
import { GenieError, messageOf, systemCodeOf } from '../../../protocol/errors';
import type { LogFormat } from '../../domain/log-format';
import { locateLog } from '../../domain/log-reader';
import type { PastRewind } from '../../domain/rewinds';
import { providers } from '../../providers/providers';
import { Conversation } from './conversation';
import { decodeLine, LogFile } from '../../support/log-file';

/** A log names its provider within its first few lines; this leaves room for damage there. */
const LINES_TO_RECOGNISE = 1000;

/** Follows logs that have moved, and names those that are gone. */
export function findLogs(
  files: string[],
  format: LogFormat,
  rewinds?: PastRewind[],
): { conversation: Conversation; missing: string[] } {
  const found = new Set<string>();
  const missing: string[] = [];
  for (const file of files) {
    const log = locateLog(file, format);
    if (log === null) missing.push(file);
    else found.add(log);
  }
  return { conversation: new Conversation([...found], format, rewinds), missing };
}

const USUAL_LOGS = Object.values(providers).flatMap(({ label, files }) =>
  files?.transcripts ? [`${label} (in ${files.transcripts})`] : [],
);

/** A file that a user named, in whichever of `formats` it turns out to be. */
export async function openLogFile(file: string, formats: LogFormat[]): Promise<Conversation> {
  const refuse = (problem: string): GenieError =>
    new GenieError(
      'not_a_transcript',
      `${file} ${problem}. Give a .jsonl log of ${USUAL_LOGS.join(' or ')}.`,
    );
  try {
    const stats = await stat(file);
    // Opening a pipe would wait for its writer.
    if (!stats.isFile()) throw refuse(stats.isDirectory() ? 'is a folder' : 'is not a regular file');
    if (stats.size === 0) throw refuse('is empty');
    const format = await LogFile.using(file, (log) => recognise(log, formats));
    if (format) return new Conversation([file], format);
    throw refuse(
      'is not a transcript, which has one JSON record of either provider on each line, in UTF-8 with LF or CRLF',
    );
  } catch (error) {
    if (error instanceof GenieError) throw error;
    if (systemCodeOf(error) === 'ENOENT')
      throw new GenieError('not_found', `There is no file ${file}. Check the path.`);
    throw refuse(`can't be read (${systemCodeOf(error) ?? messageOf(error)})`);
  }
}

async function recognise(log: LogFile, formats: LogFormat[]): Promise<LogFormat | null> {
  let seen = 0;
  for await (const lines of log.forward(0, log.size)) {
    for (const line of lines) {
      const fields = decodeLine(line);
      const format = typeof fields === 'object' && formats.find((known) => known.recognises(fields));
      if (format) return format;
      if (fields !== 'blank' && ++seen >= LINES_TO_RECOGNISE) return null;
    }
  }
  return null;
}
