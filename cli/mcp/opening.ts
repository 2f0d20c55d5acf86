import { readFileSync, rmSync } from 'node:fs';
import { isFields, type Fields } from '../../protocol/fields';
import { isOffered } from './offered';

/** What the real server answered when the build asked it (scripts/mcp-opening.mjs). */
interface Recording {
  protocolVersions: unknown[];
  initialize: Fields;
  tools: { tools: { name: string }[] };
  /** The error for `server/discover`, with which a client first tries a protocol that the SDK lacks. */
  discover: Fields;
}

/**
 * Answers a client's greeting and its list of tools without the SDK, whose loading would hold up the agent's start.
 * Resolves with true at the first message that needs the server, which stays on the paused stdin; with false at its end.
 */
export function answerOpening(recordingFile: string): Promise<boolean> {
  const recording = readRecording(recordingFile);
  if (!recording) return Promise.resolve(true);
  const { stdin } = process;
  return new Promise((resolve) => {
    let unread = Buffer.alloc(0);
    const read = (chunk: Buffer): void => {
      unread = Buffer.concat([unread, chunk]);
      for (let end = unread.indexOf('\n'); end >= 0; end = unread.indexOf('\n')) {
        if (!answer(unread.toString('utf8', 0, end), recording)) {
          stdin.off('data', read).pause().unshift(unread);
          resolve(true);
          return;
        }
        unread = unread.subarray(end + 1);
      }
    };
    stdin.on('data', read).once('end', () => resolve(false));
  });
}

/** Lets the agent's first mail go, which waits for this file to be gone. */
function reportToolsListed(): void {
  const file = process.env.GENIE_TOOLS_PENDING;
  if (file) rmSync(file, { force: true });
}

function readRecording(file: string): Recording | null {
  try {
    return JSON.parse(readFileSync(file, 'utf8')) as Recording;
  } catch {
    return null;
  }
}

/** False for a line that is the server's business, as a broken one is. */
function answer(line: string, recording: Recording): boolean {
  let message: unknown;
  try {
    message = JSON.parse(line);
  } catch {
    return false;
  }
  if (!isFields(message)) return false;
  if (message.method === 'notifications/initialized') return true;
  const reply = message.id === undefined ? null : replyTo(message, recording);
  if (reply) process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', id: message.id, ...reply })}\n`);
  if (message.method === 'tools/list') reportToolsListed();
  return reply !== null;
}

function replyTo({ method, params }: Fields, recording: Recording): Fields | null {
  if (method === 'server/discover') return { error: recording.discover };
  if (method === 'tools/list')
    return { result: { tools: recording.tools.tools.filter(({ name }) => isOffered(name)) } };
  if (method !== 'initialize' || !isFields(params)) return null;
  const { protocolVersion } = params;
  const isKnown = recording.protocolVersions.includes(protocolVersion);
  return { result: isKnown ? { ...recording.initialize, protocolVersion } : recording.initialize };
}
