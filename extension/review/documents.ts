import * as vscode from 'vscode';
import type { Connection } from '../connection/connection';
import type { Feed } from '../model/feed';
import type { Model } from '../model/model';
import { addressOf, keyOf, SCHEME, type Reviewed } from './address';

/** Both sides of a review, read-only, so that looking at a team's work never puts changes in its way. */
export class ReviewDocuments implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changes = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changes.event;
  /** By subject, how far its work was when its files were last read. */
  private readonly stages = new Map<string, string>();
  private readonly listeners: vscode.Disposable;

  constructor(
    private readonly connection: Connection,
    private readonly model: Model,
    feed: Feed,
  ) {
    this.listeners = vscode.Disposable.from(
      this.changes,
      vscode.workspace.registerTextDocumentContentProvider(SCHEME, this),
      model.onDidChange(() => this.follow()),
      feed.onDidChange(() => this.follow()),
    );
  }

  async provideTextDocumentContent(uri: vscode.Uri): Promise<string> {
    const address = addressOf(uri);
    const { workspace, subject, path, base } = address;
    if (!this.stages.has(keyOf(address))) this.stages.set(keyOf(address), this.stageOf(address));
    return (await this.connection.from(workspace)('review/file', { ...subject, path, base })).text;
  }

  /** Reads the subject's open files again. */
  renew(key: string): void {
    for (const { uri } of vscode.workspace.textDocuments.filter((each) => each.uri.scheme === SCHEME)) {
      const address = addressOf(uri);
      if (address.base === undefined && keyOf(address) === key) this.changes.fire(uri);
    }
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private follow(): void {
    for (const [key, known] of this.stages) {
      const stage = this.stageOf({ subject: JSON.parse(key) as Reviewed['subject'] });
      this.stages.set(key, stage);
      if (stage !== known && stage !== '') this.renew(key);
    }
  }

  /** Changes when a turn begins or ends, and when a group or fix is merged. Empty once the subject is gone. */
  private stageOf({ subject }: Pick<Reviewed, 'subject'>): string {
    if ('agent' in subject) return this.model.agent(subject.agent)?.since ?? '';
    const team = this.model.teams.find(({ name }) => name === subject.team);
    if (!team) return '';
    const { groups = [], fixes = [] } = this.model.run(team.name) ?? {};
    const members = team.wish === null ? this.model.agents.filter((agent) => agent.team === team.name) : [];
    const merged = [...groups, ...fixes].filter(({ state }) => state === 'merged');
    return [team.phase, merged.length, ...members.map(({ since }) => since)].join();
  }
}
