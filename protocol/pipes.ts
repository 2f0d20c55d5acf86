import { readSync } from 'node:fs';
import { Socket } from 'node:net';
import path from 'node:path';
import { Duplex } from 'node:stream';
import { systemCodeOf } from './errors';

const PROBE_MS = 500;
const PROBE_BYTES = 8192;

/** A client makes up such a name for each connection. */
export const CONNECTION_NAME = /^[\da-f]{16}$/;

/** Follows the name of a connection that brings what git has changed. */
export const GIT_SERVICE = 'git';

/** The named pipe on which the controller reads the names of new connections, one on a line. */
export function doorOf(channel: string): string {
  return path.join(channel, 'door');
}

export function pipesOf(channel: string, name: string): { requests: string; replies: string } {
  return { requests: path.join(channel, `${name}.requests`), replies: path.join(channel, `${name}.replies`) };
}

/** Node has no call for this. */
export function makePipes(...files: string[]): void {
  process
    .getBuiltinModule('node:child_process')
    .execFileSync('/usr/bin/env', ['mkfifo', '-m', '600', ...files], { stdio: 'pipe' });
}

/** Two open, non-blocking named pipes as one connection. It closes both when the other side goes away. */
export class PipePair extends Duplex {
  private readonly input: Socket;
  private readonly output: Socket;
  private readonly probe: NodeJS.Timeout;

  constructor(inputFd: number, outputFd: number) {
    super();
    this.input = new Socket({ fd: inputFd, readable: true, writable: false });
    this.output = new Socket({ fd: outputFd, readable: false, writable: true });
    this.input.on('data', (chunk: Buffer) => this.push(chunk));
    this.input.on('end', () => this.destroy());
    for (const side of [this.input, this.output, this]) side.on('error', () => this.destroy());
    this.probe = setInterval(() => this.lookForEnd(inputFd), PROBE_MS);
  }

  override _read(): void {
    // The input flows all the time.
  }

  override _write(chunk: Buffer, _encoding: BufferEncoding, done: (error?: Error | null) => void): void {
    this.output.write(chunk, done);
  }

  override _final(): void {
    this.destroy();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    clearInterval(this.probe);
    this.input.destroy();
    this.output.destroy();
    done(error);
  }

  /** macOS raises no event when a named pipe loses its writer. Only a read shows it. */
  private lookForEnd(fd: number): void {
    if (this.input.destroyed || this.input.readableLength > 0) return;
    const buffer = Buffer.alloc(PROBE_BYTES);
    try {
      const length = readSync(fd, buffer);
      if (length === 0) this.destroy();
      else this.push(buffer.subarray(0, length));
    } catch (error) {
      if (systemCodeOf(error) !== 'EAGAIN') this.destroy();
    }
  }
}
