import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { COMMANDS } from '../../../extension/commands/table';
import type { Genie } from '../../../extension/genie';
import { waitFor } from '../../rig/wait';
import { cli, connected, extension, outline, waitForOutline } from './support';

const run = vscode.commands.executeCommand;

describe('in a workspace', () => {
  const repo = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  const other = path.join(repo, '../other');
  let genie: Genie;
  let id: string;
  let worktree: string;
  before(async () => (genie = await connected()));

  const row = () => genie.teamsView.tree.row(id)!;
  const pid = async () => (await cli(repo, 'controller', 'status')).pid;
  const tabs = () => vscode.window.terminals.filter(({ name }) => name.startsWith('builder'));

  async function addFolder(folder: string) {
    const count = vscode.workspace.workspaceFolders!.length;
    await waitFor('the folder to be accepted', () =>
      vscode.workspace.updateWorkspaceFolders(count, 0, { uri: vscode.Uri.file(folder) }),
    );
    await waitFor('its snapshot', () => genie.model.folders.length === count + 1);
  }

  it('has the same commands in its table, its manifest and its menus', () => {
    const { commands, menus, viewsWelcome } = extension.packageJSON.contributes;
    assert.deepEqual(
      Object.fromEntries(commands.map(({ command, enablement }: any) => [command, !enablement])),
      Object.fromEntries(Object.entries(COMMANDS).map(([name, { readOnly }]) => [name, readOnly ?? false])),
    );
    for (const [, name] of JSON.stringify([menus, viewsWelcome]).matchAll(/command(?:":"|:)(genie\.\w+)/g)) {
      assert.ok(name in COMMANDS, name);
    }
  });

  it('lists teams with their agents, then agents without a team', async () => {
    assert.deepEqual(outline(), []);
    ({ id } = await cli(repo, 'spawn', 'builder', '--provider', 'shell'));
    await cli(repo, 'team', 'create', 'auth-fix', '--no-spawn');
    await cli(repo, 'spawn', 'tester', '--provider', 'shell', '--team', 'auth-fix');
    await waitForOutline('auth-fix', '  tester', 'builder');
    assert.equal(genie.teamsView.tree.getChildren()[0]!.node.render().description, 'active · team/auth-fix');
    worktree = genie.model.teams[0]!.worktree;
  });

  it("counts a team's worktree as the same workspace", async () => {
    await addFolder(worktree);
    assert.deepEqual(genie.model.folders[1], { path: worktree, workspace: repo });
    assert.deepEqual(outline(), ['auth-fix', '  tester', 'builder']);
  });

  it('groups rows by workspace when another repository is added', async () => {
    await cli(other, 'spawn', 'stranger', '--provider', 'shell');
    assert.ok(!outline().includes('stranger'));
    await addFolder(other);
    await waitForOutline('sample', '  auth-fix', '    tester', '  builder', 'other', '  stranger');
  });

  it('opens one terminal per agent, and closing it leaves the agent running', async () => {
    await Promise.all([run('genie.openTerminal', row()), run('genie.openTerminal', id)]);
    assert.equal(tabs().length, 1);
    const before = genie.model.agent(id)!.pid;
    tabs()[0]!.dispose();
    await waitFor('the tab to close', () => tabs().length === 0);
    const builder = (await cli(repo, 'ls')).find((agent: any) => agent.id === id);
    assert.deepEqual([builder.status, builder.pid], ['running', before]);
  });

  it('redraws only the row of an agent that stops, and shows the last screen', async () => {
    const redrawn = new Set<unknown>();
    const listener = genie.teamsView.tree.onDidChangeTreeData((rows) =>
      (rows ?? ['all']).forEach((one) => redrawn.add(one)),
    );
    const before = row();
    await run('genie.stop', before);
    await waitFor('the row to change', () => row().node.render().contextValue === 'agent.stopped');
    listener.dispose();
    assert.ok(redrawn.has(before) && !redrawn.has('all'));
    await run('genie.showLastScreen', row());
    assert.match(vscode.window.activeTextEditor!.document.getText(), /sample/);
  });

  it('removes a killed agent', async () => {
    await cli(other, 'kill', 'stranger');
    await waitForOutline('sample', '  auth-fix', '    tester', '  builder', 'other');
  });

  it('runs the doctor and opens the log', async () => {
    await run('genie.runDoctor');
    assert.match(vscode.window.activeTextEditor!.document.getText(), /✓ tmux/);
    await run('genie.showControllerLog');
    assert.equal(vscode.window.activeTextEditor!.document.uri.fsPath, genie.paths.log);
  });

  it('restarts the controller', async () => {
    const before = await pid();
    await run('genie.restartController');
    assert.equal(genie.connection.state.kind, 'connected');
    assert.notEqual(await pid(), before);
  });

  it('leaves a stopped controller stopped, and reconnects when someone else starts it', async () => {
    await cli(repo, 'controller', 'stop');
    await waitFor('the stop to show', () => genie.statusBar.item.text.endsWith('Genie stopped'));
    assert.deepEqual(outline(), []);
    await assert.rejects(genie.connection.from(repo)('agents/list', {}), /Start Controller/);
    assert.equal((await cli(repo, 'controller', 'status')).running, false);
    assert.ok(existsSync(genie.paths.stopMarker));

    await cli(repo, 'controller', 'start');
    await waitForOutline('sample', '  auth-fix', '    tester', '  builder', 'other');
  });
});
