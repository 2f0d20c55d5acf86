import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import { waitFor } from '../../rig/wait';
import { answering, cli, emptyTeam, useWindow } from './support';

const run = vscode.commands.executeCommand;

describe('what the CLI does, from the palette', () => {
  const repo = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  let genie: Genie;
  useWindow([repo, path.join(repo, '../other')], (ready) => (genie = ready));

  const limitOf = async (team: string) =>
    (await genie.connection.from(repo)('budgets/get', { team })).budget.limits.usd;
  const setTeamBudgets = () => writeFileSync(genie.paths.settings, '{ "budgets": { "team": { "usd": 9 } } }');

  it("sets a budget, and goes back to the settings' with an empty box", async () => {
    const team = await emptyTeam(repo, 'thrifty');
    setTeamBudgets();
    answering('$5', '');
    await run('genie.setBudget', team.id);
    assert.equal(await limitOf('thrifty'), 5);
    await run('genie.setBudget', team.id);
    await waitFor('the budget of the settings', async () => (await limitOf('thrifty')) === 9);
  });

  it('grants and revokes trust', async () => {
    const state = async () => (await genie.connection.from(repo)('trust/show', {})).state;
    answering('sample', 'Trust', 'sample');
    await run('genie.trustRepository');
    assert.equal(await state(), 'trusted');
    await run('genie.revokeTrust');
    assert.equal(await state(), 'untrusted');
  });

  it("opens a role's files, and writes those that it lacks", async () => {
    answering('sample');
    const opening = run('genie.editRole');
    await waitFor('its SOUL.md', async () => {
      await run('workbench.action.acceptSelectedQuickOpenItem');
      return /\.genie\/agents\/[\w-]+\/SOUL\.md$/.test(
        vscode.window.activeTextEditor?.document.fileName ?? '',
      );
    });
    await opening;
  });

  it('shows usage', async () => {
    // Other suites run agents in the first folder.
    answering('other', '7 days');
    await run('genie.showUsage');
    assert.match(vscode.window.activeTextEditor!.document.getText(), /^The last 7 days.*No tokens/s);
  });

  it('announces wishes that end together in one notification', async () => {
    const team = await emptyTeam(repo, 'template');
    const { notified } = answering();
    const ended = () => notified.filter((text) => /are done|^Team [ab] /.test(text));
    for (const phase of ['active', 'review', 'done', 'disbanded'] as const)
      for (const name of ['a', 'b'])
        genie.model.apply({
          type: 'team',
          workspace: repo,
          team: { ...team, id: name, name, wish: name, phase },
        });
    await waitFor('the notification', () => ended().length > 0);
    assert.deepEqual(ended(), ['2 teams are done: a, b.']);
  });

  it('exports the database', async () => {
    const file = path.join(repo, '../genie.jsonl.gz');
    const { notified } = answering('Export', file);
    await run('genie.manageDatabase');
    assert.ok(notified.includes(`Exported the database to ${file}.`), notified.join());
    assert.ok(existsSync(file));
  });

  it('stops the controller, and names the agents that then wait under a budget', async () => {
    await emptyTeam(repo, 'spenders');
    setTeamBudgets();
    await waitFor('the budget of the settings', async () => (await limitOf('spenders')) === 9);
    await cli(repo, 'spawn', 'spender', '--team', 'spenders');
    const { notified } = answering('Stop');
    await run('genie.stopController');
    assert.match(notified.join(), /under a budget, so they wait .*: spender\./);
    await waitFor('the stop to show', () => genie.feed.state.kind === 'stopped');
    assert.ok(existsSync(genie.paths.stopMarker));
  });
});
