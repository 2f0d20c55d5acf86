import assert from 'node:assert/strict';
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from 'vscode-jsonrpc/node';
import type { ControllerClient } from '../../protocol/client';
import { dial } from '../../protocol/dial';
import { waitFor } from '../rig/wait';
import { useHome } from './fixtures/recording-controller';

const frame = (body: string) => `Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`;

describe('the RPC server', () => {
  const home = useHome();
  let client: ControllerClient;
  beforeEach(async () => {
    await home.genie(['controller', 'start']);
    client = await home.connect();
  });
  const stillServes = async () => assert.deepEqual(await client.request('agents/list', {}), []);

  it('names a bad parameter, and an unknown method', async () => {
    await assert.rejects(client.request('agents/screen', { agent: 'a', lines: 0 }), {
      code: 'usage',
      message: /"lines" in agents\/screen/,
    });
    for (const name of ['agents/fly', 'constructor']) {
      await assert.rejects(client.request(name as never, {} as never), { code: 'unknown_method' });
    }
  });

  it("passes on an error's code and details", async () => {
    await assert.rejects(client.request('agents/stop', { agent: 'a' }), {
      code: 'ambiguous',
      message: 'Which one?',
      details: { candidates: ['a', 'b'] },
    });
  });

  it('logs a bug without the parameters, and outlives it', async () => {
    await assert.rejects(client.request('agents/kill', { agent: 'a-secret' }), {
      code: 'internal',
      message: /a bug/,
    });
    await client.request('agents/resumeAll', {});
    await stillServes();
    assert.match(
      home.log(),
      /agents\/kill failed: TypeError: a bug[^]*Unhandled rejection: Error: nobody waits/,
    );
    assert.doesNotMatch(home.log(), /a-secret/);
  });

  it('outlives a language client that comes and goes', async () => {
    const socket = (await dial(home.paths))!;
    const editor = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
    editor.listen();
    const { capabilities } = await editor.sendRequest<any>('initialize', {
      processId: null,
      capabilities: {},
    });
    assert.equal(capabilities.definitionProvider, true);
    await editor.sendRequest('shutdown');
    await editor.sendNotification('exit');
    await waitFor('the connection to close', () => socket.destroyed);
    await stillServes();
  });

  it('drops a client that sends no proper frames, and no other', async () => {
    for (const garbage of [
      'GET / HTTP/1.1\r\n\r\n',
      'x'.repeat(1_000_000),
      'Content-Length: -1\r\n\r\n',
      'Content-Length: 99999999999\r\n\r\n',
      frame('{"a-secret'),
      frame(''),
    ]) {
      const socket = (await dial(home.paths))!.resume();
      socket.write(garbage);
      await waitFor(`${JSON.stringify(garbage.slice(0, 40))} to be dropped`, () => socket.destroyed);
      await stillServes();
    }
    assert.doesNotMatch(home.log(), /a-secret/);
  });

  it('outlives JSON that is no request', async () => {
    const notification = (method: string, params?: unknown) =>
      JSON.stringify({ jsonrpc: '2.0', method, params });
    const request = (method: string, params?: unknown) =>
      JSON.stringify({ jsonrpc: '2.0', id: 1, method, params });
    for (const body of [
      ...['null', '7', '[]', '{}', '{"id":1}', '{"id":null,"result":1}', '{"id":{},"method":3}'],
      ...['$/cancelRequest', '$/progress', '$/setTrace', 'agents/list'].flatMap((method) => [
        notification(method),
        notification(method, null),
        notification(method, []),
      ]),
      ...['agents/list', 'initialize'].flatMap((method) => [
        request(method),
        request(method, null),
        request(method, [1]),
      ]),
    ]) {
      const socket = (await dial(home.paths))!;
      let replies = '';
      socket.on('data', (chunk) => (replies += chunk));
      socket.write(frame(body) + frame('{"jsonrpc":"2.0","id":"last","method":"unknown"}'));
      await waitFor(`${body} to be dealt with`, () => socket.destroyed || replies.includes('"last"'), {
        interval: 5,
      });
      socket.destroy();
      await stillServes();
    }
    assert.doesNotMatch(home.log(), /Uncaught/);
  });

  it('drops a subscriber that never reads, while one that reads misses nothing', async () => {
    let events = 0;
    client.onEvent(() => events++);
    await client.request('events/subscribe', {});
    const stuck = (await dial(home.paths))!;
    const params = { caller: { cwd: '/' } };
    stuck.write(frame(JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'events/subscribe', params })));
    let sent = 0;
    await waitFor('the subscriber to be dropped', async () => {
      await client.request('messages/send', { text: 'x'.repeat(200) });
      sent += 1000;
      return home.record('unsubscribed').length === 1;
    });
    assert.equal(events, sent);
    assert.match(home.log(), /Dropped a client: it stopped reading/);
    stuck.destroy();
  });

  it('fails a request as controller_lost when the controller dies', async () => {
    home.set('hold-send');
    const reply = client.request('messages/send', { text: 'hello' });
    await waitFor('the request', () => home.record('send').length);
    process.kill(home.pid, 'SIGKILL');
    await assert.rejects(reply, { code: 'controller_lost' });
    await assert.rejects(client.request('agents/list', {}), { code: 'controller_lost' });
  });
});
