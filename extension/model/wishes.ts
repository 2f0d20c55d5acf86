import type { FSWatcher } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { toGenieError } from '../../protocol/client';
import type { WishCheck } from '../../protocol/wishes';
import type { Connection } from '../connection/connection';
import { isOutage } from '../connection/state';
import type { Feed } from './feed';
import type { Model } from './model';
import { watchWishes } from './wish-watcher';

/** A checkout or a save touches several files at once. */
const SETTLE_MS = 100;

export interface KnownWish extends WishCheck {
  workspace: string;
  /** The checkout that its file is in. */
  checkout: string;
  /** It stands for a running wish whose file was moved away or deleted, or never was among the wishes. */
  isUnlisted?: true;
}

/** Adds one for each running wish that has no file among them, so that it keeps a row. */
export function withUnlisted(wishes: KnownWish[], model: Model): KnownWish[] {
  const all = [...wishes];
  for (const { name, wish: slug, phase, workspace } of model.teams) {
    if (slug === null || phase === 'done') continue;
    if (all.some((wish) => wish.workspace === workspace && wish.slug === slug)) continue;
    const file = path.join(workspace, '.genie', 'wishes', slug, 'WISH.md');
    const title = model.run(name)?.title ?? slug;
    all.push({
      ok: true,
      slug,
      file,
      title,
      groups: [],
      diagnostics: [],
      workspace,
      checkout: workspace,
      isUnlisted: true,
    });
  }
  return all;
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
  private watchers: FSWatcher[] = [];
  private timer: NodeJS.Timeout | undefined;
  private reading = Promise.resolve();

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
    private readonly feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.changes,
      feed.onDidChange(() => void this.read()),
      // Some file systems report no changes, and a system can run out of watches.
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
    this.watch([]);
    this.listeners.dispose();
  }

  /** Before each reading, so that no change falls between the two. */
  private watch(checkouts: string[]): void {
    const earlier = this.watchers;
    this.watchers = checkouts.flatMap((checkout) => watchWishes(checkout, () => this.readSoon()));
    for (const watcher of earlier) watcher.close();
  }

  private readSoon(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.read(), SETTLE_MS);
  }

  private async list(): Promise<void> {
    if (this.feed.state.kind !== 'connected') return;
    const { folders } = this.model;
    this.watch([...new Set(folders.flatMap(({ checkouts }) => checkouts))]);
    const all: KnownWish[] = [];
    const problems: string[] = [];
    for (const { path: folder, workspace, checkouts } of folders) {
      try {
        const checks = await this.connection.from(folder)('wishes/list', {});
        for (const check of checks.filter(({ file }) => !all.some((known) => known.file === file))) {
          const checkout = checkouts.find((each) => check.file.startsWith(`${each}/`)) ?? workspace;
          all.push({ ...check, workspace, checkout });
        }
      } catch (error) {
        const problem = toGenieError(error);
        // The next connection reads them again.
        if (isOutage(problem)) return;
        problems.push(problem.message);
      }
    }
    this.all = all;
    this.problems = problems;
    this.changes.fire();
  }
}
