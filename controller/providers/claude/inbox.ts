import net from 'node:net';

const WRITE_DEADLINE_MS = 5000;
/** Claude Code drops a line of more than about 1 MiB. The rest is room for the frame. */
const MAX_JSON_BYTES = 1_000_000;

export function fitsInbox(text: string): boolean {
  return Buffer.byteLength(JSON.stringify(text)) <= MAX_JSON_BYTES;
}

/** Writes one message to Claude Code's inbox socket, which takes the text exactly and replies nothing. */
export function writeToInbox(socketPath: string, text: string): Promise<void> {
  const frame = `${JSON.stringify({ type: 'user', message: { role: 'user', content: text } })}\n`;
  return new Promise((resolve, reject) => {
    const socket = net.connect(socketPath).on('error', reject).resume();
    socket.setTimeout(WRITE_DEADLINE_MS, () =>
      socket.destroy(new Error("Claude Code's inbox is not being read.")),
    );
    socket.end(frame, () => resolve());
  });
}
