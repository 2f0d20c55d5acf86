import { createRequire } from 'node:module';
import path from 'node:path';
import type * as vscode from 'vscode';
import { messageOf } from '../../protocol/errors';

// The part of node-pty that is used. Its own types are absent wherever the optional package did not build.
export interface PtyProcess {
  onData(listener: (data: string) => void): void;
  onExit(listener: (exit: { exitCode: number }) => void): void;
  write(data: string): void;
  resize(columns: number, rows: number): void;
  kill(): void;
}

export interface NodePty {
  spawn(
    command: string,
    args: string[],
    options: { name: string; cols: number; rows: number; cwd: string; env: Record<string, string> },
  ): PtyProcess;
}

/** Null when this package has no binary that loads on this machine. */
export function loadNodePty(distDir: string, log: vscode.LogOutputChannel): NodePty | null {
  try {
    return createRequire(__filename)(path.join(distDir, 'node-pty')) as NodePty;
  } catch (error) {
    log.info(`Agents open in plain terminals, since node-pty did not load: ${messageOf(error)}`);
    return null;
  }
}
