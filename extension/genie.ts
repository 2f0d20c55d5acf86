import type * as vscode from 'vscode';
import type { GeniePaths } from '../protocol/paths';
import type { Connection } from './connection/connection';
import type { Feed } from './model/feed';
import type { Model } from './model/model';
import type { Needs } from './model/needs';
import type { Unsent } from './model/unsent';
import type { Wishes } from './model/wishes';
import type { ReviewComments } from './review/comments';
import type { ReviewDocuments } from './review/documents';
import type { AgentTerminals } from './terminals/terminals';
import type { Reports } from './ui/reports';
import type { NeedsView } from './views/needs-view';
import type { Panels } from './views/panels/panels';
import type { Writer } from './views/panels/writer';
import type { StatusBar } from './views/status-bar';
import type { TeamsView } from './views/teams-view';
import type { WishesView } from './views/wishes-view';

/** The extension's parts, as every command gets them. */
export interface Genie {
  paths: GeniePaths;
  log: vscode.LogOutputChannel;
  connection: Connection;
  model: Model;
  feed: Feed;
  needs: Needs;
  reports: Reports;
  panels: Panels;
  writer: Writer;
  unsent: Unsent;
  needsView: NeedsView;
  teamsView: TeamsView;
  wishes: Wishes;
  wishesView: WishesView;
  reviewDocuments: ReviewDocuments;
  comments: ReviewComments;
  statusBar: StatusBar;
  terminals: AgentTerminals;
}
