// Over the protocol, Gemini CLI gives a call's arguments only in a title, which cuts a long path or prompt. Its own
// record of the conversation has them whole, and is written before it asks.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { asFields, asList, asText } from '../../../domain/log-format';
import { namesIn } from '../../../support/folders';
import { geminiFolder } from '../files';
import type { GateCall } from '../wire';

const NEWLINE = 10;

export function recordedCall(session: string, id: string): GateCall | undefined {
  const projects = path.join(geminiFolder(process.env), 'tmp');
  return namesIn(projects)
    .map((project) => path.join(projects, project, 'chats'))
    .flatMap((chats) => namesIn(chats).map((name) => path.join(chats, name)))
    .filter((file) => file.endsWith(`-${session.slice(0, 8)}.jsonl`))
    .map((file) => callIn(file, id))
    .find(Boolean);
}

function callIn(file: string, id: string): GateCall | undefined {
  try {
    // As bytes, which keeps a long record out of the heap.
    const record = readFileSync(file);
    const at = record.lastIndexOf(`{"id":${JSON.stringify(id)},"name"`);
    if (at < 0) return undefined;
    const line = record.toString('utf8', record.lastIndexOf(NEWLINE, at) + 1, record.indexOf(NEWLINE, at));
    const call = asList(asFields(JSON.parse(line)).toolCalls)
      .map(asFields)
      .find((one) => one.id === id);
    return call && { tool: asText(call.name), input: call.args };
  } catch {
    // Without a record, rules know nothing of the call, and so allow nothing.
    return undefined;
  }
}
