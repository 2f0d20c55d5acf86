import type { CheckpointView } from '../../../protocol/checkpoints';
import { isTurnUndone, type PastRewind } from '../../domain/rewinds';
import type { Checkpoint } from '../../entities/checkpoint';

export function shortId({ id }: Pick<Checkpoint, 'id'>): string {
  return id.slice(0, 8);
}

export function checkpointView(row: Checkpoint, rewinds: PastRewind[] = []): CheckpointView {
  const { changes, reason, missed, leftOut, turn, transcript } = row;
  return {
    id: shortId(row),
    prompt: row.prompt.text,
    at: row.createdAt.toISOString(),
    files: changes.flatMap(({ path, basePath }) => (path === basePath ? path : [basePath, path])),
    changes,
    reason,
    missed,
    areChangesKnown: missed === null && (reason !== null || row.isOpen || row.endSnapshot !== null),
    isRewound: reason === null && isTurnUndone(rewinds, row.createdAt.getTime()),
    leftOut,
    turn,
    transcript,
    offset: row.transcriptOffset,
  };
}
