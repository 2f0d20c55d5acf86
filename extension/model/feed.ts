import { homedir } from 'node:os';
import * as vscode from 'vscode';
import { toGenieError } from '../../protocol/client';
import type { GenieEvent } from '../../protocol/events';
import type { Snapshot } from '../../protocol/methods/workspace';
import type { Connection } from '../connection/connection';
import type { ConnectionState } from '../connection/state';
import type { Model } from './model';

const RETRY_MS = 3000;

/** Keeps the model current: a snapshot per folder on each connection, then the pushed events. */
export class Feed implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  /** The connection's state, except that `connected` waits for the snapshots. */
  state: ConnectionState = { kind: 'connecting' };
  /** Why some folders could not be read. */
  problems: string[] = [];

  private retry: NodeJS.Timeout | undefined;
  private loading = Promise.resolve();
  /** Non-null while snapshots are awaited. */
  private overtaking: GenieEvent[] | null = null;
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
  ) {
    this.listeners = vscode.Disposable.from(
      this.changes,
      connection.onDidChangeState(() => this.follow()),
      vscode.workspace.onDidChangeWorkspaceFolders(() => this.follow()),
      connection.onEvent((event) => {
        this.overtaking?.push(event);
        model.apply(event);
        if (event.type === 'message') this.fetchBodies();
      }),
    );
  }

  /** Resolves when the snapshots that have been asked for are in the model. */
  loaded(): Promise<void> {
    return this.loading;
  }

  dispose(): void {
    clearTimeout(this.retry);
    this.listeners.dispose();
  }

  private follow(): void {
    clearTimeout(this.retry);
    this.overtaking = null;
    if (this.connection.state.kind === 'connected') this.loading = this.load();
    else this.publish([]);
  }

  private async load(): Promise<void> {
    const overtaking: GenieEvent[] = [];
    this.overtaking = overtaking;
    const snapshots = new Map<string, Snapshot>();
    const problems = new Set<string>();
    for (const folder of windowFolders()) {
      try {
        snapshots.set(folder, await this.connection.from(folder)('events/subscribe', {}));
      } catch (error) {
        const { code, message } = toGenieError(error);
        // An empty model would read as "every agent is gone". The next connection loads again.
        if (code === 'controller_lost') return;
        if (code === 'timeout' || code === 'database_unavailable') {
          this.loadLater(overtaking, message);
          return;
        }
        problems.add(message);
      }
      if (this.overtaking !== overtaking) return;
    }
    this.overtaking = null;
    this.model.reset(snapshots, overtaking);
    this.publish([...problems]);
    this.fetchBodies();
  }

  /** The model stays as it was meanwhile. */
  private loadLater(overtaking: GenieEvent[], problem: string): void {
    if (this.overtaking !== overtaking) return;
    this.problems = [problem];
    this.changes.fire();
    this.retry = setTimeout(() => this.follow(), RETRY_MS);
  }

  private fetchBodies(): void {
    const lacking = this.model.mail.filter(({ message }) => message.body === null);
    for (const workspace of new Set(lacking.map((unread) => unread.workspace))) {
      this.connection
        .from(workspace)('messages/inbox', { peek: true })
        .then((messages) => this.model.addBodies(workspace, messages))
        // The next message, or the next connection's snapshot, brings them.
        .catch(() => undefined);
    }
  }

  private publish(problems: string[]): void {
    this.state = this.connection.state;
    this.problems = problems;
    this.changes.fire();
  }
}

/** A window without a folder works in the home folder, as its terminals do. */
function windowFolders(): string[] {
  const folders = (vscode.workspace.workspaceFolders ?? []).filter(({ uri }) => uri.scheme === 'file');
  return folders.length > 0 ? folders.map(({ uri }) => uri.fsPath) : [homedir()];
}
