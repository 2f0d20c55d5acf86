// A sandbox blocks Unix sockets and has a network of its own. So an agent's sandbox has a channel: a folder that no
// other sandbox sees, in which the CLI reaches the controller through named pipes.
import { closeSync, constants, existsSync, openSync, rmSync, writeFileSync, writeSync } from 'node:fs';
import type { Duplex } from 'node:stream';
import { pause } from './dial';
import { GenieError, messageOf, systemCodeOf } from './errors';
import { doorOf, makePipes, PipePair, pipesOf } from './pipes';

/** Writing this file in the channel asks for a controller to be started. */
export const WANTED_FILE = 'controller-wanted';

/** A controller may be busy, or on its way. */
const RESTART_TIMEOUT_MS = 30_000;
const RING_MS = 200;
const POLL_MS = 2;

const { O_RDONLY, O_WRONLY, O_NONBLOCK } = constants;

/** The folder of this process's channel, if it runs in an agent's sandbox. */
export function ownChannel(): string | undefined {
  return process.env.GENIE_CHANNEL ? process.env.GENIE_CHANNEL : undefined;
}

/** Connects to the running controller; null when there is none. */
export async function dialChannel(channel: string, service = ''): Promise<Duplex | null> {
  const name = Array.from({ length: 16 }, () => Math.floor(Math.random() * 16).toString(16)).join('');
  if (!ring(channel, '')) return null;
  const { requests, replies } = pipesOf(channel, name);
  const open: number[] = [];
  const openPipe = (file: string, flags: number): number => {
    const fd = openSync(file, flags | O_NONBLOCK);
    open.push(fd);
    return fd;
  };
  try {
    makePipes(requests, replies);
    // A pipe opens for writing only while it has a reader.
    openPipe(requests, O_RDONLY);
    const [input, output] = [openPipe(replies, O_RDONLY), openPipe(requests, O_WRONLY)];
    if (!(await isAccepted(channel, name, service))) return null;
    // The connection owns the last two from here on.
    open.splice(-2);
    return new PipePair(input, output);
  } catch (error) {
    if (error instanceof GenieError) throw error;
    throw new GenieError(
      'controller_failed',
      `Could not open a connection in ${channel}: ${messageOf(error).trim()}. Use the tools of the MCP server "genie" instead.`,
    );
  } finally {
    for (const fd of open) closeSync(fd);
    for (const file of [requests, replies]) rmSync(file, { force: true });
  }
}

/** Connects, waiting for a controller that is starting. One that a person stopped has taken its door away. */
export async function dialChannelOrWait(channel: string, service = ''): Promise<Duplex> {
  const deadline = Date.now() + RESTART_TIMEOUT_MS;
  while (existsSync(doorOf(channel)) && Date.now() < deadline) {
    const connection = await dialChannel(channel, service);
    if (connection) return connection;
    writeFileSync(`${channel}/${WANTED_FILE}`, String(process.pid));
    await pause(RING_MS);
  }
  throw new GenieError(
    'controller_failed',
    "The controller is not running, and a command in a sandbox can't start it. Try once more; if that fails, ask the person you work for to run 'genie controller start'.",
  );
}

/** The controller removes the pipes' names once it has opened them. False if it goes away first. */
async function isAccepted(channel: string, name: string, service: string): Promise<boolean> {
  const deadline = Date.now() + RESTART_TIMEOUT_MS;
  let nextRing = 0;
  while (existsSync(pipesOf(channel, name).requests)) {
    if (Date.now() >= deadline) {
      throw new GenieError(
        'timeout',
        "The controller took no new connection from this sandbox. End some of the 'genie' commands that still run, then try again.",
      );
    }
    if (Date.now() >= nextRing) {
      if (!ring(channel, `${name} ${service}\n`)) return false;
      nextRing = Date.now() + RING_MS;
    }
    await pause(POLL_MS);
  }
  return true;
}

/** False when no controller has the door open. */
function ring(channel: string, line: string): boolean {
  let fd: number | undefined;
  try {
    fd = openSync(doorOf(channel), O_WRONLY | O_NONBLOCK);
    if (line) writeSync(fd, line);
    return true;
  } catch (error) {
    // A full door has a reader, which is busy.
    return systemCodeOf(error) === 'EAGAIN';
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
