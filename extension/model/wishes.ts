import path from 'node:path';
import * as vscode from 'vscode';
import { toGenieError } from '../../protocol/client';
import type { WishCheck } from '../../protocol/wishes';
import type { Connection } from '../connection/connection';
import type { Feed } from './feed';
import type { Model } from './model';

/** A checkout or a save touches several files at once. */
const SETTLE_MS = 100;

export interface KnownWish extends WishCheck {
  workspace: string;
}

/** The wishes of this window's workspaces, read again by the controller whenever their files change. */
export class Wishes implements vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changes.event;
  /** Undefined until they have been read. */
  all: KnownWish[] | undefined;
  /** Why some could not be listed. */
  problems: string[] = [];

  private readonly listeners: vscode.Disposable;
  private watchers: vscode.Disposable | undefined;
  private timer: NodeJS.Timeout | undefined;
  private reading = Promise.resolve();

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
    private readonly feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.changes,
      feed.onDidChange(() => this.follow()),
      // A watcher can miss the files of a folder that was made a moment before them.
      vscode.workspace.onDidSaveTextDocument(({ uri }) => {
        if (uri.path.includes('/.genie/wishes/')) this.readSoon();
      }),
    );
  }

  /** Resolves when `all` is as new as this call. */
  read(): Promise<void> {
    return (this.reading = this.reading.then(() => this.list()));
  }

  dispose(): void {
    clearTimeout(this.timer);
    this.watchers?.dispose();
    this.listeners.dispose();
  }

  private follow(): void {
    if (this.feed.state.kind !== 'connected') return;
    this.watchers?.dispose();
    this.watchers = vscode.Disposable.from(...this.model.workspaces.map((each) => this.watch(each)));
    void this.read();
  }

  private watch(workspace: string): vscode.Disposable {
    // In a team's worktree, the main checkout is not open, and need not be watched whole.
    const pattern = this.model.folders.some((folder) => folder.path === workspace)
      ? new vscode.RelativePattern(workspace, '{.genie,.genie/wishes,.genie/wishes/**}')
      : new vscode.RelativePattern(path.join(workspace, '.genie'), '{wishes,wishes/**}');
    const watcher = vscode.workspace.createFileSystemWatcher(pattern);
    for (const on of [watcher.onDidCreate, watcher.onDidChange, watcher.onDidDelete])
      on(() => this.readSoon());
    return watcher;
  }

  private readSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.read(), SETTLE_MS);
  }

  private async list(): Promise<void> {
    if (this.feed.state.kind !== 'connected') return;
    const all: KnownWish[] = [];
    const problems: string[] = [];
    for (const workspace of this.model.workspaces) {
      try {
        const checks = await this.connection.from(workspace)('wishes/list', {});
        all.push(...checks.map((check) => ({ ...check, workspace })));
      } catch (error) {
        const { code, message } = toGenieError(error);
        // The next connection reads them again.
        if (code.startsWith('controller_')) return;
        problems.push(message);
      }
    }
    this.all = all;
    this.problems = problems;
    this.changes.fire();
  }
}
