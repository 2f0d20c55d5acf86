import type { Duplex } from 'node:stream';
import { StreamMessageReader, StreamMessageWriter, type Message } from 'vscode-jsonrpc/node';

/** Room for the largest message or wish, even when JSON escapes every character. */
export const MAX_FRAME_BYTES = 16 * 1024 * 1024;
const MAX_HEADER_BYTES = 256;
const MAX_UNREAD_MESSAGES = 10_000;
const HEADER = /^Content-Length: *(\d+)\r\n(?:Content-Type:[^\r\n]*\r\n)?\r\n/i;

/** Follows the frames of a stream, because vscode-jsonrpc buffers headers and bodies of any size. */
export class FrameGuard {
  private header = '';
  private bodyLeft = 0;

  /** False once the stream holds anything but frames of an allowed size. */
  accepts(chunk: Buffer): boolean {
    let offset = 0;
    while (offset + this.bodyLeft < chunk.length) {
      offset += this.bodyLeft;
      this.bodyLeft = 0;
      const text =
        this.header + chunk.toString('latin1', offset, offset + MAX_HEADER_BYTES - this.header.length);
      const match = HEADER.exec(text);
      if (!match) {
        this.header = text;
        return text.length < MAX_HEADER_BYTES && !text.includes('\r\n\r\n');
      }
      offset += match[0].length - this.header.length;
      this.header = '';
      this.bodyLeft = Number(match[1]);
      if (this.bodyLeft > MAX_FRAME_BYTES) return false;
    }
    this.bodyLeft -= chunk.length - offset;
    return true;
  }
}

type Drop = (why: string) => void;

export function guardedReader(socket: Duplex, drop: Drop): StreamMessageReader {
  const guard = new FrameGuard();
  socket.on('data', (chunk: Buffer) => {
    if (!guard.accepts(chunk)) drop('it sent a malformed or oversized frame');
  });
  const reader = new StreamMessageReader(socket);
  // The reader's timer for partial messages is off, because it would outlive the connection.
  reader.partialMessageTimeout = 0;
  reader.onError(() => drop('it sent something other than JSON-RPC'));
  return reader;
}

/** Never rejects, and never queues without end for a client that has stopped reading. */
export class BoundedWriter extends StreamMessageWriter {
  private unread = 0;

  constructor(
    socket: Duplex,
    private readonly drop: Drop,
  ) {
    super(socket);
  }

  override async write(message: Message): Promise<void> {
    if (this.unread >= MAX_UNREAD_MESSAGES) {
      this.drop('it stopped reading');
      return;
    }
    this.unread += 1;
    try {
      await super.write(message);
    } catch {
      this.drop('a reply could not be sent');
    }
    this.unread -= 1;
  }
}
