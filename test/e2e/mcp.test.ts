import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { CLI, useSandbox, waitFor } from '../rig';

const request = (id: number, method: string, params: object = {}) =>
  `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
const opening = (protocolVersion: string) =>
  [
    request(0, 'server/discover'),
    request(1, 'initialize', {
      protocolVersion,
      capabilities: {},
      clientInfo: { name: 'test', version: '1' },
    }),
    '{"jsonrpc":"2.0","method":"notifications/initialized"}\n',
    request(2, 'tools/list'),
  ].join('');
const LS = request(3, 'tools/call', { name: 'ls', arguments: {} });

describe('genie mcp', () => {
  const box = useSandbox();
  let installs = 0;
  before(() => box.json(['spawn', 'neighbour', '--provider', 'shell']));

  /** Serves from a copy of the programs, with or without the recorded opening. */
  function serve({ isRecorded = true, isServerBroken = false } = {}) {
    const folder = box.makeFolder(`install-${installs++}`);
    const copy = (from: string, to = from) =>
      copyFileSync(path.join(path.dirname(CLI), from), path.join(folder, to));
    for (const name of ['cli.js', 'cli-main.js']) copy(name);
    copy(isServerBroken ? 'package.json' : 'mcp.js', 'mcp.js');
    if (isRecorded) copy('mcp-opening.json');
    const child = spawn(process.execPath, [path.join(folder, 'cli.js'), 'mcp'], {
      cwd: box.repo,
      env: box.env,
    });
    const closed = once(child, 'close');
    let output = '';
    child.stdout.setEncoding('utf8').on('data', (text) => (output += text));
    return {
      folder,
      write: (text: string) => child.stdin.write(text),
      async replies(count: number) {
        await waitFor(`${count} replies`, () => output.split('\n').length > count);
        const lines = output.trim().split('\n');
        return lines.map((line) => JSON.parse(line)).sort((one, other) => one.id - other.id);
      },
      async end() {
        child.stdin.end();
        assert.deepEqual(await closed, [0, null]);
      },
    };
  }

  for (const version of ['2025-06-18', '2099-01-01']) {
    it(`answers an opening in protocol ${version} without its server, just as that would`, async () => {
      const servers = [serve({ isServerBroken: true }), serve({ isRecorded: false })];
      for (const server of servers) server.write(opening(version));
      const [recorded, real] = await Promise.all(servers.map((server) => server.replies(3)));
      assert.deepEqual(recorded, real);
      assert.equal(real[2].result.tools[0].name, 'ls');
      await Promise.all(servers.map((server) => server.end()));
    });
  }

  it('loses no call that comes with the opening, behind a broken line or in pieces', async () => {
    const server = serve();
    const later = request(4, 'tools/call', { name: 'ls', arguments: {} });
    server.write(`${opening('2025-06-18')}{broken\n${LS}${later.slice(0, 20)}`);
    await server.replies(4);
    server.write(later.slice(20));
    for (const { result } of (await server.replies(5)).slice(3))
      assert.match(result.content[0].text, /"name":"neighbour"/);
    await server.end();
  });

  it('takes its first call after an update has deleted its installation', async () => {
    const server = serve();
    server.write(opening('2025-06-18'));
    await server.replies(3);
    rmSync(server.folder, { recursive: true });
    server.write(LS);
    assert.match((await server.replies(4))[3].result.content[0].text, /"name":"neighbour"/);
    await server.end();
  });
});
