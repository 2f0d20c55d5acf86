// A copy is the earlier lines under a new session id, with their tokens at zero. Claude Code resumes it like any other.
import path from 'node:path';
import type { Fields } from '../../../protocol/fields';
import { asFields } from '../../domain/log-format';
import {
  moved,
  recordsOf,
  writeRecords,
  zeroed,
  type ConversationCopier,
  type CopyRequest,
} from '../conversation-copy';

/** A resume would go on counting from the original's total, and queue its prompts again. */
const NOT_COPIED: unknown[] = ['cost-state', 'queue-operation'];

export const claudeCopier: ConversationCopier = {
  // The lines form a tree, so a turn follows its parent, and not what was taken back in between.
  async startOfTurn(transcript, turn) {
    const ends = new Map<unknown, number>();
    for await (const { record, end } of recordsOf(transcript)) {
      if (record.type === 'user' && record.promptId === turn)
        return record.parentUuid === null ? 0 : (ends.get(record.parentUuid) ?? null);
      if (record.uuid !== undefined && !ends.has(record.uuid)) ends.set(record.uuid, end);
    }
    return null;
  },

  async copy(request) {
    const { session } = request;
    if (!(await hasPrompt(request))) return null;
    const transcript = path.join(path.dirname(request.transcript), `${session}.jsonl`);
    return { session, transcript, bytes: await writeRecords(transcript, copiedRecords(request)) };
  },
};

async function hasPrompt({ transcript, end }: CopyRequest): Promise<boolean> {
  for await (const { record } of recordsOf(transcript, end)) if (record.type === 'user') return true;
  return false;
}

async function* copiedRecords({ transcript, end, session, move }: CopyRequest): AsyncGenerator<Fields> {
  for await (const { record } of recordsOf(transcript, end)) {
    if (NOT_COPIED.includes(record.type)) continue;
    const message = asFields(record.message);
    if (message.usage !== undefined) message.usage = zeroed(message.usage);
    for (const key of ['sessionId', 'session_id']) if (key in record) record[key] = session;
    if ('cwd' in record) record.cwd = moved(record.cwd, move);
    yield record;
  }
}
