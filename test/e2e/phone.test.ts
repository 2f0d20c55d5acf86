import assert from 'node:assert/strict';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { PROJECT_ROOT, useSandbox, waitFor } from '../rig';

const SCRIPT = path.join(PROJECT_ROOT, 'examples/phone/telegram.mjs');
const OWNER = 4711;

describe('the example that answers from a phone', () => {
  const box = useSandbox();
  const messages: any[] = [];
  const updates: any[] = [];
  let taken = 0;
  let listener: ReturnType<typeof box.start>;

  /** The three methods of Telegram's Bot API that the example uses. */
  const server = createServer(async (request, response) => {
    const params: any = await json(request);
    const reply = (body: object) => void response.end(JSON.stringify(body));
    if (request.url === '/botmade-up/getUpdates') {
      taken = params.offset;
      return void setTimeout(() => reply({ ok: true, result: updates.slice(params.offset) }), 100);
    }
    if (request.url !== '/botmade-up/sendMessage')
      return reply({ ok: request.url === '/botmade-up/answerCallbackQuery' });
    if (params.text.length > 4096) return reply({ ok: false, description: 'message is too long' });
    messages.push(params);
    reply({ ok: true, result: {} });
  });

  async function press(from: number, data: string): Promise<void> {
    const count = updates.push({
      update_id: updates.length,
      callback_query: { id: 'q', from: { id: from }, data },
    });
    await waitFor('the press to be handled', () => taken === count, {
      explain: () => listener.output.stderr,
    });
  }

  async function request(input: string) {
    const { id } = await box.json(
      ['approval', 'request', '--tool', 'Bash', '--input', '-', '--agent', 'ci'],
      { input },
    );
    const message = await waitFor('the message', () => messages.find(({ text }) => text.includes(id)), {
      explain: () => box.controllerLog(),
    });
    return { id, message, buttons: message.reply_markup.inline_keyboard[0] };
  }

  const decisionOf = async (id: string) => {
    const { decision, decided_by: by } = await box.json(['approval', 'show', id]);
    return decision && `${decision} by ${by}`;
  };

  before(async () => {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const config = path.join(box.root, 'telegram.json');
    const api = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    writeFileSync(config, JSON.stringify({ token: 'made-up', userId: OWNER, api }));
    box.writeSettings({ notify: { command: `'${process.execPath}' '${SCRIPT}' send '${config}'` } });
    await box.json(['controller', 'start']);
    const env = { PATH: `${box.paths.bin}:${box.env.PATH}` };
    listener = box.start(process.execPath, [SCRIPT, 'listen', config], {
      cwd: box.makeFolder('elsewhere'),
      env,
    });
  });
  after(() => {
    listener?.child.kill();
    server.closeAllConnections();
    server.close();
  });

  it('shows the whole command as text, and takes an answer from its owner alone', async () => {
    const marker = path.join(box.root, 'injected');
    const command = `echo "$(touch ${marker})" '\`touch ${marker}\`' <b>${'x'.repeat(1000)}\nrm -r build\u202e`;
    const { id, message, buttons } = await request(command);
    assert.ok(message.text.endsWith(command.replace('\u202e', '\\u202e')), message.text);
    assert.deepEqual([message.chat_id, message.parse_mode], [OWNER, undefined]);

    await press(OWNER + 1, buttons[0].callback_data);
    await press(OWNER, `allow:${id} --always`);
    assert.equal(await decisionOf(id), null);
    await press(OWNER, buttons[0].callback_data);
    assert.equal(await decisionOf(id), 'allow by telegram');
    await press(OWNER, buttons[1].callback_data);
    assert.match(messages.at(-1).text, /already resolved: allow/);
    assert.equal(existsSync(marker), false);
  });

  it('says that a long command is cut, and offers only to deny it', async () => {
    const { id, message, buttons } = await request(`${'true; '.repeat(2000)}rm -r ~`);
    assert.match(message.text, /\nCUT: /);
    assert.deepEqual(
      buttons.map(({ text }: any) => text),
      ['Deny'],
    );
    await press(OWNER, buttons[0].callback_data);
    assert.equal(await decisionOf(id), 'deny by telegram');
  });
});
