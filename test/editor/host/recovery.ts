import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import path from 'node:path';
import * as vscode from 'vscode';
import type { Genie } from '../../../extension/genie';
import { waitFor } from '../../rig/wait';
import {
  answering,
  cli,
  emptyTeam,
  loseReply,
  outline,
  shellAgent,
  useWindow,
  waitForOutline,
} from './support';

const run = vscode.commands.executeCommand;

describe('when something goes wrong', () => {
  const repo = vscode.workspace.workspaceFolders![0]!.uri.fsPath;
  let genie: Genie;
  useWindow([repo, path.join(repo, '../other')], (ready) => (genie = ready));

  it('sends a message once that is retried after a lost reply, and then forgets its text', async () => {
    const { id } = await shellAgent(repo, 'recipient');
    const { asked, notified } = answering(': once', ': once', undefined);
    loseReply('messages/send', 'timeout');
    for (let tries = 0; tries < 3; tries++) await run('genie.sendMessage', id);
    assert.equal(notified[0], 'The reply was lost.');
    assert.deepEqual(
      asked.map(([{ value }]) => value),
      [undefined, ': once', undefined],
    );
    const inbox = await cli(repo, 'inbox', 'recipient', '--all');
    assert.equal(inbox.filter(({ body }: any) => body === ': once').length, 1);
  });

  it("keeps a panel's draft until it is stored, and clears it even if the page has closed", async () => {
    const team = await emptyTeam(repo, 'drafters');
    await shellAgent(repo, 'member', '--team', 'drafters');
    const panel = genie.panels.showTeam(team);
    const draft = { text: ': drafted', requestId: randomUUID() };
    const kept = () => panel['deps'].memory.get(panel['draftKey']);
    const send = () => panel['receive']({ type: 'request', id: 1, name: 'send', params: draft });
    await panel['receive']({ type: 'drafts', drafts: [draft] });
    loseReply('messages/send', 'timeout');
    await send();
    assert.deepEqual(kept(), [draft]);
    const sending = send();
    panel.tab.dispose();
    await sending;
    assert.equal(kept(), undefined);
    const chat = await cli(repo, 'chat', '--team', 'drafters');
    assert.deepEqual(
      chat.map(({ body }: any) => body),
      [draft.text],
    );
  });

  it("names the selection's file as it is written", async () => {
    const { id } = await shellAgent(repo, 'selector');
    const file = path.join(repo, '[Open](command:genie.newAgent).txt');
    writeFileSync(file, 'one\n');
    await vscode.window.showTextDocument(vscode.Uri.file(file));
    const { asked } = answering(undefined);
    await run('genie.sendSelection', id);
    assert.equal(asked[0]![0].prompt, '[Open](command:genie.newAgent).txt:1');
  });

  it('reads a transcript again that failed, once its agent changes', async () => {
    const { id } = await cli(repo, 'spawn', 'reader', '--provider', 'shell');
    loseReply('transcripts/select', 'host_offline');
    const panel = genie.panels.showTranscript(await waitFor('its row', () => genie.model.agent(id)));
    // An event may come at any moment, so each problem is noted as it shows.
    const problems = new Set<string | null>();
    const refresh = panel['refresh'].bind(panel);
    panel['refresh'] = () => void (problems.add(panel['problem']), refresh());
    await waitFor('the failure', () => [...problems].join().includes('Its host is offline'));
    await cli(repo, 'stop', 'reader');
    await waitFor('the transcript', () => !panel['problem']?.includes('offline'));
  });

  it("ignores a click on an approval that has just taken another's place", async () => {
    const request = genie.connection.from(repo);
    for (const input of ['staging', 'production'])
      await request('approvals/request', { tool: 'Deploy', input, agent: 'script' });
    const rows = () => genie.needsView.tree.getChildren();
    await waitFor('both rows', () => rows().length === 2);
    const [first, second] = rows();
    // The second half of a double click.
    const clicked = new Promise((resolve) => {
      const listener = genie.needs.onDidChange(() => {
        if (rows()[0] !== second) return;
        listener.dispose();
        resolve(run('genie.allow', second));
      });
    });
    await run('genie.allow', first);
    await clicked;
    const pending = async () => (await request('approvals/list', {})).map((one) => one.tool_input_preview);
    assert.deepEqual(await pending(), ['production']);
    await waitFor('the row to settle', () => !genie.needsView.hasJustMoved(second!.node.id));
    await run('genie.allow', second);
    assert.deepEqual(await pending(), []);
  });

  it('keeps its rows when a snapshot fails, says why, and asks again', async () => {
    await shellAgent(repo, 'keeper');
    await waitForOutline('sample', '  keeper', 'other');
    const before = outline();
    loseReply('events/subscribe', 'database_unavailable');
    const shown: unknown[] = [];
    const listener = genie.feed.onDidChange(() =>
      shown.push([genie.teamsView.view.message || '', outline()]),
    );
    genie.feed['follow']();
    await waitFor('the second try', () => shown.length === 2);
    listener.dispose();
    assert.deepEqual(shown, [
      ['The reply was lost.', before],
      ['', before],
    ]);
  });

  it('says once why a changed database is held back, and what to do', async () => {
    const { settings } = genie.paths;
    const saved = existsSync(settings) ? readFileSync(settings, 'utf8') : '{}';
    const server = createServer((socket) => socket.destroy());
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const save = (name: string) => {
      const url = `postgres://genie@127.0.0.1:${(server.address() as AddressInfo).port}/${name}`;
      writeFileSync(settings, JSON.stringify({ ...JSON.parse(saved), database: { url } }));
    };
    const { notified } = answering();
    const held = () => notified.filter((text) => text.includes('held back'));
    try {
      save('first');
      await waitFor('the notification', () => held().length > 0);
      genie.connection['enter']({ kind: 'connected' });
      await cli(repo, 'controller', 'status');
      save('second');
      await waitFor('the next one', () => held().some((text) => text.includes('/second')));
    } finally {
      writeFileSync(settings, saved);
      server.close();
    }
    assert.equal(held().length, 2);
    assert.match(held()[0]!, /database\.url is held back.*\/first.*Correct the setting/);
  });
});
