import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { COMMANDS } from '../../../extension/commands/table';
import type { Genie } from '../../../extension/genie';
import { waitFor } from '../../rig/wait';
import {
  cli,
  emptyTeam,
  extension,
  outline,
  setFolders,
  shellAgent,
  useWindow,
  waitForOutline,
} from './support';

const run = vscode.commands.executeCommand;

describe('in a workspace', () => {
  const repo = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  const other = path.join(repo, '../other');
  let genie: Genie;
  useWindow([repo], (ready) => (genie = ready));

  const pid = async () => (await cli(repo, 'controller', 'status')).pid;

  /** A builder, and a tester in this team. */
  async function staff(name: string) {
    await shellAgent(repo, 'builder');
    const team = await emptyTeam(repo, name);
    await shellAgent(repo, 'tester', '--team', name);
    await waitForOutline(name, '  tester', 'builder');
    return team;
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
    await staff('auth-fix');
    assert.equal(genie.teamsView.tree.getChildren()[0]!.node.render().description, 'active · team/auth-fix');
  });

  it("counts a team's worktree as the same workspace", async () => {
    const { worktree } = await staff('apart');
    await setFolders(repo, worktree);
    assert.deepEqual(genie.model.folders[1], { path: worktree, workspace: repo, checkouts: [repo] });
    assert.deepEqual(outline(), ['apart', '  tester', 'builder']);
  });

  it('groups rows by workspace when another repository is added', async () => {
    const { worktree } = await staff('grouped');
    await setFolders(repo, worktree);
    await cli(other, 'spawn', 'stranger', '--provider', 'shell');
    assert.ok(!outline().includes('stranger'));
    await setFolders(repo, worktree, other);
    await waitForOutline('sample', '  grouped', '    tester', '  builder', 'other', '  stranger');
  });

  it('opens one terminal per agent, and closing it leaves the agent running', async () => {
    const { id } = await shellAgent(repo, 'watched');
    const row = await waitFor('its row', () => genie.teamsView.tree.row(id));
    const tabs = () => vscode.window.terminals.filter(({ name }) => name.startsWith('watched'));
    await Promise.all([run('genie.openTerminal', row), run('genie.openTerminal', id)]);
    assert.equal(tabs().length, 1);
    const before = genie.model.agent(id)!.pid;
    tabs()[0]!.dispose();
    await waitFor('the tab to close', () => tabs().length === 0);
    const after = (await cli(repo, 'ls')).find((agent: any) => agent.id === id);
    assert.deepEqual([after.status, after.pid], ['running', before]);
  });

  it('redraws only the row of an agent that stops, and shows the last screen', async () => {
    await setFolders(repo, other);
    await shellAgent(repo, 'bystander');
    const { id } = await shellAgent(repo, 'stopper');
    const row = () => genie.teamsView.tree.row(id)!;
    await waitForOutline('sample', '  bystander', '  stopper', 'other');
    await waitFor('its prompt', async () =>
      (await genie.connection.from(repo)('agents/screen', { agent: id })).screen.includes('sample'),
    );
    await waitFor('the redraw for the new rows', () => !genie.teamsView.tree['isReshaped']);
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
    await setFolders(repo, other);
    await shellAgent(repo, 'stayer');
    await shellAgent(other, 'leaver');
    await waitForOutline('sample', '  stayer', 'other', '  leaver');
    await cli(other, 'kill', 'leaver');
    await waitForOutline('sample', '  stayer', 'other');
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
    await staff('patient');
    await setFolders(repo, other);
    await cli(repo, 'controller', 'stop');
    await waitFor('the stop to show', () => genie.statusBar.item.text.endsWith('Genie stopped'));
    assert.deepEqual(outline(), []);
    await assert.rejects(genie.connection.from(repo)('agents/list', {}), /Start Controller/);
    assert.equal((await cli(repo, 'controller', 'status')).running, false);
    assert.ok(existsSync(genie.paths.stopMarker));

    await cli(repo, 'controller', 'start');
    await waitForOutline('sample', '  patient', '    tester', '  builder', 'other');
  });
});
