import { closeSync, constants, fstatSync, lstatSync, openSync, rmSync, type Stats } from 'node:fs';
import { Socket } from 'node:net';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { CONNECTION_NAME, doorOf, makePipes, PipePair, pipesOf } from '../../../protocol/pipes';
import { makePrivateFolder, namesIn } from '../../support/folders';

/** One sandbox must not use up the controller's file descriptors. Further clients wait for their turn. */
const MAX_CONNECTIONS = 64;
/** A package manager or a pool may keep many open. */
const MAX_TUNNELS = 256;
const MAX_LINE = 32;
/** Longer than any client waits to be accepted. */
const ABANDONED_MS = 60_000;

const { O_RDONLY, O_WRONLY, O_RDWR, O_NONBLOCK, O_NOFOLLOW, O_NOCTTY } = constants;

/** Makes a channel's folder and its door, where they are missing. */
export function makeChannel(channel: string): void {
  for (const folder of [path.dirname(channel), channel]) makePrivateFolder(folder);
  const door = doorOf(channel);
  if (lstatSync(door, { throwIfNoEntry: false })?.isFIFO()) return;
  rmSync(door, { recursive: true, force: true });
  makePipes(door);
}

/** Accepts the connections of one sandbox. The sandbox can write the folder, so nothing in it is taken on trust. */
export class ChannelListener {
  private readonly door: Socket;
  private readonly inode: number;
  private connections = 0;
  private tunnels = 0;

  constructor(
    private readonly channel: string,
    private readonly onConnection: (connection: Duplex, service: string) => void,
    /** Serves a connection that names a port, and settles when that has ended. */
    private readonly onTunnel?: (port: number, input: Socket, output: Socket) => Promise<void>,
  ) {
    makeChannel(channel);
    // Also open for writing, so that the door does not end with each client.
    const fd = openPipe(doorOf(channel), O_RDWR);
    this.inode = fstatSync(fd).ino;
    this.door = new Socket({ fd, readable: true, writable: false }).setEncoding('latin1');
    let rest = '';
    this.door.on('error', () => this.door.destroy());
    this.door.on('data', (text: string) => {
      const lines = (rest + text).split('\n');
      rest = (lines.pop() ?? '').slice(0, MAX_LINE);
      for (const [name = '', service = ''] of [...new Set(lines)].map((line) => line.split(' ')))
        if (CONNECTION_NAME.test(name)) this.accept(name, service);
    });
  }

  /** False once the door has been deleted or replaced. */
  get isIntact(): boolean {
    return !this.door.destroyed && statOf(doorOf(this.channel))?.ino === this.inode;
  }

  /** Removes the pipes of clients that were killed while they dialled. */
  sweep(): void {
    for (const entry of namesIn(this.channel)) {
      const file = path.join(this.channel, entry);
      const stats = CONNECTION_NAME.test(path.parse(entry).name) ? statOf(file) : undefined;
      if (stats?.isFIFO() && Date.now() - stats.mtimeMs > ABANDONED_MS) rmSync(file, { force: true });
    }
  }

  /** Open connections stay. Without the door, clients know that no successor is coming. */
  close({ removeDoor }: { removeDoor: boolean }): void {
    if (removeDoor && this.isIntact) rmSync(doorOf(this.channel), { force: true });
    this.door.destroy();
  }

  private accept(name: string, service: string): void {
    const onTunnel = /^\d+$/.test(service) ? this.onTunnel : undefined;
    if (onTunnel ? this.tunnels >= MAX_TUNNELS : this.connections >= MAX_CONNECTIONS) return;
    const { requests, replies } = pipesOf(this.channel, name);
    let input: number | undefined;
    let output: number | undefined;
    try {
      input = openPipe(requests, O_RDONLY);
      output = openPipe(replies, O_WRONLY);
      for (const file of [replies, requests]) rmSync(file);
    } catch {
      // The client is gone, or has been accepted already, or these are no pipes.
      for (const fd of [input, output]) if (fd !== undefined) closeSync(fd);
      return;
    }
    if (onTunnel) {
      this.tunnels += 1;
      void onTunnel(
        Number(service),
        new Socket({ fd: input, readable: true, writable: false }),
        new Socket({ fd: output, readable: false, writable: true }),
      ).finally(() => (this.tunnels -= 1));
      return;
    }
    this.connections += 1;
    this.onConnection(
      new PipePair(input, output).once('close', () => (this.connections -= 1)),
      service,
    );
  }
}

/** Never waits, and opens nothing but a named pipe that has no other name. */
function openPipe(file: string, flags: number): number {
  const fd = openSync(file, flags | O_NONBLOCK | O_NOFOLLOW | O_NOCTTY);
  const stats = fstatSync(fd);
  if (stats.isFIFO() && stats.nlink === 1) return fd;
  closeSync(fd);
  throw new Error(`${file} is not a named pipe.`);
}

function statOf(file: string): Stats | undefined {
  try {
    return lstatSync(file);
  } catch {
    return undefined;
  }
}
