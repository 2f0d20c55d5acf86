import * as vscode from 'vscode';
import { toGenieError, type Request } from '../../../protocol/client';
import { GenieError, messageOf } from '../../../protocol/errors';
import type { Receipt } from '../../../protocol/messages';
import type { Connection } from '../../connection/connection';
import { isOutage } from '../../connection/state';
import type { Feed } from '../../model/feed';
import type { Model } from '../../model/model';
import { notify } from '../../ui/notify';
import type { Reports } from '../../ui/reports';
import type { Contract, Draft, FromPage, Subject, ToPage } from '../../webviews/contracts';
import { outageOf, READ_ONLY } from '../../wording/status';

export interface PanelDependencies {
  connection: Connection;
  model: Model;
  feed: Feed;
  reports: Reports;
  log: vscode.LogOutputChannel;
  memory: vscode.Memento;
  /** A folder of this window's own. */
  storage: vscode.Uri;
}

export type Handlers<Shape extends Contract> = {
  [Name in keyof Shape['requests']]: (
    params: Shape['requests'][Name]['params'],
  ) => PromiseLike<Shape['requests'][Name]['result']>;
};

/** The extension's end of a webview: pushes what it shows, and answers its requests. */
export abstract class Panel<Shape extends Contract> {
  protected abstract readonly handlers: Handlers<Shape>;
  protected readonly owned: { dispose(): unknown }[];
  private isReady = false;
  private isClosed = false;
  private posted = '';
  private unsent: Draft[] = [];
  private isRefreshDue = false;
  private following: vscode.CancellationTokenSource | undefined;

  constructor(
    protected readonly deps: PanelDependencies,
    readonly tab: vscode.WebviewPanel,
    readonly subject: Subject,
  ) {
    const refresh = (): void => this.refresh();
    this.owned = [
      tab.webview.onDidReceiveMessage((message: FromPage) => void this.receive(message)),
      tab.onDidChangeViewState(() => {
        this.post({ type: 'sight', isVisible: tab.visible });
        refresh();
      }),
      deps.model.onDidChange(refresh),
      deps.feed.onDidChange(refresh),
      vscode.workspace.onDidGrantWorkspaceTrust(refresh),
    ];
    tab.onDidDispose(() => {
      this.isClosed = true;
      this.following?.cancel();
      for (const part of this.owned) part.dispose();
    });
    refresh();
  }

  /** Undefined while there is nothing to show yet. */
  protected abstract view(): Shape['view'] | undefined;

  /** Fetches what the model lacks. It runs anew each time that the panel is in sight and connected. */
  protected abstract follow(cancellation: vscode.CancellationToken): Promise<void>;

  /** Called on every change, also while the panel is hidden. */
  protected abstract title(): string | undefined;

  protected get read(): Request {
    return this.deps.connection.from(this.subject.workspace);
  }

  /** For requests that change something. */
  protected writeTo(workspace: string = this.subject.workspace): Request {
    if (!vscode.workspace.isTrusted) throw new GenieError('forbidden', READ_ONLY);
    return this.deps.connection.from(workspace);
  }

  /** The page may be closed before it hears that its draft has gone. */
  protected async send(
    draft: Draft,
    address: { to: string; team?: string; now?: boolean },
  ): Promise<Receipt> {
    const files = draft.files?.map(({ path }) => path);
    const receipt = await this.writeTo()('messages/send', { ...draft, ...address, files });
    void this.keep(this.drafts.filter(({ requestId }) => requestId !== draft.requestId));
    return receipt;
  }

  protected get drafts(): Draft[] {
    // An earlier release stored a single one.
    return [this.deps.memory.get<Draft | Draft[]>(this.draftKey, [])].flat();
  }

  private keep(drafts: Draft[]): Thenable<void> {
    return this.deps.memory.update(this.draftKey, drafts.length > 0 ? drafts : undefined);
  }

  private get draftKey(): string {
    return `draft ${this.subject.id}`;
  }

  protected get isFollowing(): boolean {
    return this.following !== undefined;
  }

  protected followAgain(): void {
    this.following?.cancel();
    this.following = undefined;
    this.refresh();
  }

  /** Runs one of the listed commands on the panel's subject, or on a part of it. */
  protected async act<Action extends string>(
    action: Action,
    allowed: readonly Action[],
    target: unknown = this.subject.id,
  ): Promise<void> {
    if (allowed.includes(action)) await vscode.commands.executeCommand(`genie.${action}`, target);
  }

  /** Lets work go on unawaited, and shows its result. A lost controller is told by the outage. */
  protected inBackground(work: Promise<unknown>): void {
    work.then(
      () => this.refresh(),
      (error: unknown) => {
        if (!isOutage(toGenieError(error))) this.deps.log.error(this.tab.viewType, error);
      },
    );
  }

  /** Changes of one tick share a message. */
  protected refresh(): void {
    if (this.isRefreshDue) return;
    this.isRefreshDue = true;
    setImmediate(() => {
      this.isRefreshDue = false;
      if (!this.isClosed) this.update();
    });
  }

  private update(): void {
    const { tab, subject } = this;
    const { state } = this.deps.feed;
    const title = this.title() ?? tab.title;
    if (title !== tab.title) tab.title = title;
    if (!tab.visible || state.kind !== 'connected') {
      this.following?.cancel();
      this.following = undefined;
    } else if (!this.following) {
      this.following = new vscode.CancellationTokenSource();
      this.inBackground(this.follow(this.following.token));
    }
    if (!this.isReady || !tab.visible) return;
    const view = this.view();
    if (view === undefined) return;
    const frame = {
      subject,
      view,
      outage: outageOf(state),
      isReadOnly: !vscode.workspace.isTrusted,
      drafts: this.unsent,
    };
    const text = JSON.stringify(frame);
    if (text !== this.posted) this.post({ type: 'frame', frame });
    this.posted = text;
  }

  private async receive(message: FromPage): Promise<void> {
    if (message.type === 'drafts') return this.keep(message.drafts);
    if (message.type === 'ready') {
      // A page starts afresh when its tab is moved to another window.
      this.isReady = true;
      this.posted = '';
      this.unsent = this.drafts;
      this.refresh();
      return;
    }
    const { id, name, params } = message;
    try {
      if (!Object.hasOwn(this.handlers, name)) throw new Error(`This panel has no request "${name}".`);
      const handler = this.handlers[name] as (params: unknown) => PromiseLike<unknown>;
      const result = await handler(params);
      if (id !== undefined) this.post({ type: 'reply', id, result });
    } catch (error) {
      if (id === undefined) notify('error', messageOf(error));
      else this.post({ type: 'failure', id, message: messageOf(error) });
    }
  }

  private post(message: ToPage<Shape['view']>): void {
    if (!this.isClosed) void this.tab.webview.postMessage(message);
  }
}
