import { createHash } from 'node:crypto';
import type { SearchHit } from '../../../../protocol/search';
import type { Entry } from '../../../../protocol/transcripts';
import type { Passage } from '../../../entities/passage';
import { storableTime } from '../../../support/times';

export type NewPassage = Pick<Passage, 'fingerprint' | 'role' | 'at' | 'text'>;

/** Short enough that indexing one, or finding its snippet, holds up nothing else. */
const PASSAGE_LENGTH = 2000;
/** Passages overlap by up to this much, so that a phrase on the border is whole in one of them. */
const OVERLAP = 100;
/** Of a longer entry, the start and the end are searchable. */
const MAX_LENGTH: Record<Entry['role'], number> = {
  user: 2 ** 20,
  assistant: 2 ** 20,
  tool_call: 2 ** 15,
  tool_result: 2 ** 15,
};

export function* passagesOf(entries: Entry[]): Generator<NewPassage> {
  for (const { role, timestamp, text, toolCall } of entries) {
    const at = storableTime(timestamp);
    for (const cut of piecesOf(clipped(text, MAX_LENGTH[role]))) {
      // A cut can fall inside a surrogate pair, and Postgres refuses half of one.
      const piece = cut.replace(/\p{Surrogate}/gu, '');
      const identity = JSON.stringify([role, timestamp, toolCall?.id, piece]);
      const fingerprint = createHash('sha256').update(identity).digest('hex').slice(0, 32);
      yield { fingerprint, role, at, text: piece };
    }
  }
}

export function isEntryOf(hit: Pick<SearchHit, 'passage' | 'timestamp'>, entry: Entry): boolean {
  if ((storableTime(entry.timestamp)?.toISOString() ?? null) !== hit.timestamp) return false;
  return [...passagesOf([entry])].some(({ fingerprint }) => fingerprint === hit.passage);
}

function clipped(text: string, maxLength: number): string {
  return text.length > maxLength ? `${text.slice(0, maxLength / 2)} … ${text.slice(-maxLength / 2)}` : text;
}

function* piecesOf(text: string): Generator<string> {
  const afterSpace = (from: number): number => from + text.slice(from, from + OVERLAP / 2).search(/\s/) + 1;
  let start = 0;
  while (text.length - start > PASSAGE_LENGTH + OVERLAP) {
    yield text.slice(start, afterSpace(start + PASSAGE_LENGTH));
    start = afterSpace(start + PASSAGE_LENGTH - OVERLAP);
  }
  if (text.slice(start).trim() !== '') yield text.slice(start);
}
