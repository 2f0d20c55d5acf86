import net from 'node:net';

const WRITE_DEADLINE_MS = 5000;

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
