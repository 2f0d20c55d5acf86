import path from 'node:path';
import type { Growth } from '../../../protocol/methods/transcripts';
import type { Bookmark } from '../../../protocol/transcripts';
import type { LogFormat } from '../../domain/log-format';
import { LogFile } from '../../support/log-file';
import { findLogs } from './sources';

/** What an agent's logs have gained since `bookmark`; null for nothing. `files` are as they were recorded. */
export async function growthSince(
  files: string[],
  format: LogFormat,
  bookmark: Bookmark | null,
): Promise<Growth | null> {
  // By name, which a log keeps when it moves.
  const isBookmarked = (file: string): boolean => path.basename(file) === path.basename(bookmark?.log ?? '');
  const { conversation } = findLogs(files.slice(Math.max(0, files.findIndex(isBookmarked))), format);
  const end = await conversation.end();
  if (!end) return null;
  const whole = conversation.upTo(end);
  const { log } = whole.start;
  if (!bookmark || !isBookmarked(log)) return { stretch: whole, bookmark: end, warnings: [] };

  const isIntact = await LogFile.using(
    log,
    async (file) => bookmark.offset <= file.size && (await file.markAt(bookmark.offset)) === bookmark.mark,
  );
  if (isIntact && log === end.log && bookmark.offset >= end.offset) return null;
  return {
    stretch: { ...whole, start: { log, offset: isIntact ? bookmark.offset : 0 } },
    bookmark: end,
    warnings: isIntact ? [] : [`The log ${log} was cut or replaced, so it is shown from its start.`],
  };
}
