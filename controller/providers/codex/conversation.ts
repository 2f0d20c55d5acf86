// Codex's `thread/revert` changes the thread itself. Its `thread/fork` only points into the original's rollout, and
// takes the permissions of the server that was asked. So genie writes a rollout that stands alone, under a new id.
import { z } from 'zod';
import type { Fields } from '../../../protocol/fields';
import { asFields } from '../../domain/log-format';
import { lastLineOf } from '../../support/log-file';
import {
  moved,
  recordsOf,
  writeRecords,
  zeroed,
  type ConversationCopier,
  type CopyRequest,
} from '../conversation-copy';
import { rolloutBeside } from './transcript-files';

/** The types, of lines and of events, that say where Codex works and what it may write. */
const SETTINGS: unknown[] = ['session_meta', 'turn_context', 'thread_settings_applied'];

const settingsSchema = z.looseObject({
  payload: z.looseObject({ type: z.literal('thread_settings_applied') }),
});

export const codexCopier: ConversationCopier = {
  async startOfTurn(transcript, turn) {
    let start = 0;
    for await (const { record, end } of recordsOf(transcript)) {
      const { type, turn_id } = asFields(record.payload);
      if (type === 'task_started' && turn_id === turn) return start;
      start = end;
    }
    return null;
  },

  async copy(request) {
    const { session } = request;
    const transcript = rolloutBeside(request.transcript, session);
    // Even a rollout without a turn is resumed, and brings its settings along.
    if (transcript === null || (await firstLineEnd(request)) === null) return null;
    return { session, transcript, bytes: await writeRecords(transcript, copiedRecords(request)) };
  },
};

async function firstLineEnd({ transcript, end }: CopyRequest): Promise<number | null> {
  for await (const first of recordsOf(transcript, end)) return first.end;
  return null;
}

async function* copiedRecords(request: CopyRequest): AsyncGenerator<Fields> {
  let last: Fields = {};
  for await (const { record } of recordsOf(request.transcript, request.end))
    yield (last = rewritten(record, request));
  const settings = await lastLineOf(request.settingsFrom ?? request.transcript, settingsSchema);
  const ordinal = typeof last.ordinal === 'number' ? last.ordinal + 1 : undefined;
  if (settings) yield { ...rewritten(settings, request), ordinal };
}

function rewritten(record: Fields, { session, move }: CopyRequest): Fields {
  const payload = asFields(record.payload);
  const ids = record.type === 'session_meta' ? ['id', 'session_id'] : ['thread_id', 'session_id'];
  for (const key of ids) if (key in payload) payload[key] = session;
  if (record.type === 'token_usage_record') payload.usage = zeroed(payload.usage);
  const isSettings = SETTINGS.includes(record.type) || SETTINGS.includes(payload.type);
  return isSettings ? { ...record, payload: moved(payload, move) } : record;
}
