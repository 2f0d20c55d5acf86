// Reads only as much of a provider's logs as it takes to recognise them: there may be thousands, of any size.
import { open, stat } from 'node:fs/promises';
import type { Entry } from '../../../protocol/transcripts';
import type { LogFormat } from '../../domain/log-format';
import { contentOfLine } from '../../domain/log-reader';
import { LogFile } from '../../support/log-file';

/** A first prompt with images comes before its line's folder. */
const HEAD_BYTES = [8 * 1024, 256 * 1024, 16 * 1024 * 1024] as const;
/** Inside a text, these quotes would be escaped. */
const FOLDER = /"cwd": ?("(?:[^"\\\n]|\\.)*")/;

/** The folder in which a conversation began. Null for a subagent's log, and for one that is broken. */
export async function folderOfLog(file: string, subagentMark: RegExp): Promise<string | null> {
  try {
    // Opening a pipe would wait for its writer.
    if (!(await stat(file)).isFile()) return null;
    for (const bytes of HEAD_BYTES) {
      const head = await headOf(file, bytes);
      const text = head.toString();
      const found = FOLDER.exec(text);
      if (found) {
        const [line = ''] = text.slice(text.lastIndexOf('\n', found.index) + 1).split('\n', 1);
        return subagentMark.test(line) ? null : (JSON.parse(found[1] ?? '') as string);
      }
      if (head.length < bytes) break;
    }
  } catch {
    // One log that can't be read must not hide the others.
  }
  return null;
}

async function headOf(file: string, bytes: number): Promise<Buffer> {
  const handle = await open(file);
  try {
    const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafe(bytes), 0, bytes, 0);
    return buffer.subarray(0, bytesRead);
  } finally {
    await handle.close();
  }
}

/** Undefined if the conversation has had no turn before `end`. */
export function firstPromptOf(
  file: string,
  format: LogFormat,
  end: number = HEAD_BYTES[2],
): Promise<Entry | undefined> {
  return LogFile.using(file, async (log) => {
    for await (const lines of log.forward(0, Math.min(log.size, end))) {
      for (const line of lines) {
        const entries = contentOfLine(line, format)?.entries ?? [];
        const prompt = entries.find(({ role, isNotice }) => role === 'user' && !isNotice);
        if (prompt) return prompt;
      }
    }
    return undefined;
  });
}
