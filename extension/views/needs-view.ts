import * as vscode from 'vscode';
import { isDown } from '../connection/state';
import { Departures } from '../model/departures';
import type { Feed } from '../model/feed';
import type { Need } from '../model/need';
import type { Needs } from '../model/needs';
import { reconnectionOf } from '../wording/status';
import { needsYouCount } from '../wording/summary';
import { LiveTree, reveal, setMessage } from './live-tree';
import { NeedNode } from './nodes/need-node';
import { REDRAW_GAP_MS } from './pacer';

/** The longest gap in a double click, after the longest wait for a redraw. */
const SETTLING_MS = 500 + REDRAW_GAP_MS;

export class NeedsView implements vscode.Disposable {
  readonly tree = new LiveTree();
  readonly view = vscode.window.createTreeView('genie.needsYou', { treeDataProvider: this.tree });
  /** The need that was last gone to. */
  currentId: string | undefined;
  readonly departures = new Departures();
  private shown: Need[] = [];
  /** By place in the list: when a row last gave it up. */
  private readonly vacatedAt: number[] = [];
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly needs: Needs,
    private readonly feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.tree,
      this.view,
      needs.onDidChange(() => this.update()),
      feed.onDidChange(() => this.update()),
    );
  }

  /** Selects a row. A sidebar that the user has closed opens only on request. */
  select(id: string, opensSidebar: boolean): void {
    this.currentId = id;
    if (opensSidebar || this.view.visible) reveal(this.view, this.tree.row(id));
  }

  /** Whether this row has just taken another's place, so that a click may have been meant for that. */
  hasJustMoved(id: string): boolean {
    const vacatedAt = this.vacatedAt[this.shown.findIndex((need) => need.id === id)];
    return vacatedAt !== undefined && performance.now() - vacatedAt < SETTLING_MS;
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private update(): void {
    const waiting = isDown(this.feed.state) ? [] : this.needs.all;
    this.shown.forEach(({ id, kind }, place) => {
      if ((kind === 'approval' || kind === 'prompt') && !this.needs.find(id))
        this.departures.add(id, performance.now());
      if (waiting[place]?.id !== id) this.vacatedAt[place] = performance.now();
    });
    this.shown = waiting;
    this.tree.show(waiting.map((need) => new NeedNode(need, this.needs.hasNamesake(need))));
    setMessage(this.view, reconnectionOf(this.feed.state) ?? '');
    this.view.badge = {
      value: waiting.length,
      tooltip: waiting.length > 0 ? needsYouCount(waiting.length) : '',
    };
  }
}
