import assert from 'node:assert/strict';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import { uriOf } from '../../../extension/review/address';
import { waitFor } from '../../rig/wait';
import { answering, cli, emptyTeam, shellAgent, useWindow, waitForOutline } from './support';

const run = vscode.commands.executeCommand;

describe('commands that ask for their subject', () => {
  const repo = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  let genie: Genie;
  useWindow([repo], (ready) => (genie = ready));

  const activeText = () => vscode.window.activeTextEditor?.document.getText() ?? '';
  const activeFile = () => vscode.window.activeTextEditor?.document.uri.fsPath;
  const waitForTab = (label: RegExp) => {
    const active = () => vscode.window.tabGroups.activeTabGroup.activeTab?.label ?? '';
    return waitFor(`the tab ${label}`, () => label.test(active()), { explain: active });
  };
  const waitForNeeds = (count: number) => waitFor(`${count} needs`, () => genie.needs.all.length === count);

  async function askToDeploy(input: string): Promise<string> {
    const flags = ['--tool', 'Deploy', '--input', input, '--agent', 'script'];
    const { id } = await cli(repo, 'approval', 'request', ...flags);
    await waitFor('its row', () => genie.needs.find(`approval:${id}`));
    return id;
  }

  it("resumes a stopped agent, and opens an agent's transcript", async () => {
    const { id } = await shellAgent(repo, 'sleeper');
    await cli(repo, 'stop', 'sleeper');
    await waitFor('the stop', () => genie.model.agent(id)?.status === 'stopped');
    const talker = await cli(repo, 'spawn', 'talker');
    await waitFor('its row', () => genie.model.agent(talker.id));
    answering('sleeper', 'talker');
    await run('genie.resume');
    await waitFor('it to run', () => genie.model.agent(id)?.status === 'running');
    await run('genie.openTranscript');
    await waitForTab(/^talker$/);
  });

  it('goes round what needs you, and shows the request that is picked', async () => {
    const [first, second] = [await askToDeploy('staging'), await askToDeploy('production')];
    const shown = () => genie.panels['open'].get('approvals all')?.['selection']?.value;
    for (const id of [first, second, first]) {
      await run('genie.nextNeedsYou');
      assert.equal(shown(), id);
    }
    await waitForTab(/^Approvals \(2\)$/);
    await cli(repo, 'approval', 'resolve', first, '--decision', 'deny');
    await waitForNeeds(1);
    answering('script', 'script');
    await run('genie.openNeed');
    assert.equal(shown(), second);
    await run('workbench.action.closeAllEditors');
    await waitFor('the panel to close', () => shown() === undefined);
    await run('genie.showWholeInput');
    assert.equal(shown(), second);
  });

  it('reads mail, and marks it as read', async () => {
    const { id } = await shellAgent(repo, 'writer');
    const shim = path.join(genie.paths.bin, 'genie');
    await cli(repo, 'send', `'${shim}' send 'The schema is ready' --to user`, '--to', id);
    await waitFor('the mail', () => genie.model.mail[0]?.message.body);
    answering('writer', 'writer');
    await run('genie.readMail');
    assert.match(activeText(), /^From writer.*The schema is ready/s);
    await run('genie.markRead');
    await waitForNeeds(0);
    assert.deepEqual(await cli(repo, 'inbox'), []);
  });

  it('writes a new wish, then continues, resets and skips its group', async () => {
    answering('From an Outline', 'steered work');
    await run('genie.newWish');
    const file = path.join(repo, '.genie/wishes/steered-work/WISH.md');
    assert.equal(activeFile(), file);
    const group = (number: number) =>
      `### Group ${number}: Part\n**Validation:** \`true\`\n**depends-on:** none\n`;
    writeFileSync(file, `# Wish: Steered\n${group(1)}${group(2)}`);
    await cli(repo, 'trust');
    await cli(repo, 'team', 'create', 'steered', '--wish', 'steered-work', '--no-spawn');
    const states = () => genie.model.run('steered')?.groups.map(({ state }) => state) ?? [];
    const waitForStates = (wanted: RegExp) =>
      waitFor(`${wanted}`, () => wanted.test(states().join()), { explain: () => states().join() });
    const member = () => genie.model.agents.find(({ team }) => team === 'steered');
    await waitForStates(/^ready,ready$/);

    answering('steered', '2. Part', 'Skip');
    await run('genie.skipGroup');
    await waitForStates(/^ready,skipped$/);

    await genie.connection.from(repo)('runs/work', { team: 'steered', group: '1' });
    const worker = await waitFor('its agent', member);
    await cli(repo, 'blocked', '1', '--team', 'steered', '--reason', 'The key is missing');
    await waitForStates(/^blocked/);
    answering('steered');
    await run('genie.continueTeam');
    await waitForStates(/^(ready|working)/);

    await cli(repo, 'blocked', '1', '--team', 'steered', '--reason', 'It is still missing');
    await waitForStates(/^blocked/);
    const { notified } = answering('steered', '1. Part', 'Reset');
    await run('genie.resetGroup');
    await waitForStates(/^(ready|working)/);
    await waitFor('its first agent to go', () => genie.model.agent(worker.id)?.status !== 'running', {
      explain: () => notified.join(),
    });
  });

  it('comments on lines, sends the comment, and discards another', async () => {
    const team = await emptyTeam(repo, 'commented');
    await cli(repo, 'spawn', 'author', '--team', 'commented');
    writeFileSync(path.join(team.worktree, 'tokens.js'), 'one\ntwo\n');
    const uri = uriOf({ workspace: repo, subject: { agent: 'author' }, name: 'author', path: 'tokens.js' });
    await vscode.window.showTextDocument(uri, { selection: new vscode.Range(1, 0, 1, 0) });
    const unsent = () =>
      genie.comments.all.map(({ draft: { comment } }) => `${comment.line}: ${comment.text}`);
    answering('Second thoughts', 'Discard', 'Make it three');
    await run('genie.commentOnLines');
    assert.deepEqual(unsent(), ['2: Second thoughts']);
    await run('genie.discardComments');
    assert.deepEqual(unsent(), []);
    await run('genie.commentOnLines');
    await run('genie.sendComments');
    const inbox = JSON.stringify(await cli(repo, 'inbox', 'author', '--all'));
    assert.deepEqual([unsent(), /Make it three/.test(inbox), /Second/.test(inbox)], [[], true, false]);
  });

  it("links the genie command, and opens the repository's settings and your own", async () => {
    const { notified } = answering('sample', 'Your Own');
    await run('genie.installCli');
    const link = path.join(homedir(), '.local/bin/genie');
    assert.equal(realpathSync(link), realpathSync(path.join(genie.paths.bin, 'genie')));
    assert.match(notified.join(), /^Installed .*\.local\/bin\/genie/);

    await run('genie.openSettings');
    assert.equal(activeFile(), path.join(repo, '.genie/workspace.json'));
    assert.deepEqual(JSON.parse(readFileSync(activeFile()!, 'utf8')), {});
    await run('genie.openSettings');
    assert.equal(activeFile(), genie.paths.settings);
  });

  it('restores the last backup of a database that no longer opens', async () => {
    await shellAgent(repo, 'survivor');
    await cli(repo, 'db', 'backup');
    await cli(repo, 'controller', 'stop');
    await waitFor('the stop to show', () => genie.feed.state.kind === 'stopped');
    writeFileSync(path.join(genie.paths.database, 'global/pg_control'), 'damaged');
    const { notified } = answering('Restore');
    await run('genie.startController');
    await waitFor('the editor to give up', () => genie.feed.state.kind === 'failed');
    await run('genie.restoreBackup');
    assert.match(notified.join(), /Restored the backup\. The embedded database as it was is kept in/);
    await waitForOutline('survivor');
  });
});
