import * as vscode from 'vscode';
import { geniePaths } from '../protocol/paths';
import { registerCommands } from './commands/register';
import { Connection } from './connection/connection';
import type { Genie } from './genie';
import { Feed } from './model/feed';
import { Model } from './model/model';
import { Needs } from './model/needs';
import { Unsent } from './model/unsent';
import { Wishes } from './model/wishes';
import { ReviewComments } from './review/comments';
import { ReviewDocuments } from './review/documents';
import { returnOrphanedComments } from './review/orphans';
import { provideTurnDocuments } from './review/turns';
import { putCliOnPath } from './terminals/cli-path';
import { AgentTerminals } from './terminals/terminals';
import { offerReportAfterAbsence } from './ui/absence';
import { Announcer } from './ui/announcer';
import { announceBudgetWarnings } from './ui/budget-warnings';
import { followChats } from './ui/chat-reports';
import { followFocusRequests } from './ui/focus-requests';
import { announceHeldChanges } from './ui/held-changes';
import { openReadyPlans } from './ui/ready-plans';
import { Reports } from './ui/reports';
import { announceTeamEnds } from './ui/team-ends';
import { NeedsView } from './views/needs-view';
import { Panels } from './views/panels/panels';
import { Writer } from './views/panels/writer';
import { StatusBar } from './views/status-bar';
import { TeamsView } from './views/teams-view';
import { WishesView } from './views/wishes-view';

/** Wires the parts together and waits for none of them. Only the API suite gets to see them. */
export function activate(context: vscode.ExtensionContext): Genie | undefined {
  const own = <Part extends vscode.Disposable>(part: Part): Part => {
    context.subscriptions.push(part);
    return part;
  };
  const paths = geniePaths();
  const distDir = context.asAbsolutePath('dist');
  const log = own(vscode.window.createOutputChannel('Genie', { log: true }));
  const connection = own(new Connection({ paths, distDir, env: process.env }, log));
  const model = new Model();
  const feed = own(new Feed(connection, model));
  const needs = own(new Needs(model, context.workspaceState));
  const wishes = own(new Wishes(connection, model, feed));
  const reports = own(new Reports());
  const genie: Genie = {
    paths,
    log,
    connection,
    model,
    feed,
    needs,
    reports,
    panels: own(
      new Panels(
        {
          connection,
          model,
          feed,
          reports,
          log,
          memory: context.workspaceState,
          storage: context.storageUri ?? context.globalStorageUri,
        },
        context.extensionUri,
      ),
    ),
    writer: new Writer(context.extensionUri),
    unsent: new Unsent(context.workspaceState),
    needsView: own(new NeedsView(needs, feed)),
    teamsView: own(new TeamsView(model, feed)),
    wishes,
    wishesView: own(new WishesView(wishes, model, feed)),
    reviewDocuments: own(new ReviewDocuments(connection, model, feed)),
    comments: own(new ReviewComments(context.workspaceState, model)),
    statusBar: own(new StatusBar(model, needs, feed)),
    terminals: own(new AgentTerminals({ connection, model, log, distDir, memory: context.workspaceState })),
  };
  own(registerCommands(genie));
  own(new Announcer(needs, genie.terminals, genie.panels));
  own(returnOrphanedComments(genie.comments, model));
  own(provideTurnDocuments(connection));
  own(followChats(genie));
  own(followFocusRequests(genie));
  own(announceBudgetWarnings(model));
  own(announceTeamEnds(model));
  own(openReadyPlans(genie));
  own(announceHeldChanges(genie));
  own(offerReportAfterAbsence(genie, context.globalState));
  putCliOnPath(context.environmentVariableCollection, paths);
  connection.open();
  return context.extensionMode === vscode.ExtensionMode.Test ? genie : undefined;
}
