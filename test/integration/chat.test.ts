import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { contextCarrier } from '../../controller/providers/hook-payload';
import { enveloped } from '../../controller/state/messages/envelope';
import { Chat } from '../../controller/agents/messages/chat/chat';
import { Mailbox } from '../../controller/state/messages/mailbox';
import { MAIL_PER_HOUR } from '../../controller/agents/messages/post-office';
import { openStore } from '../../controller/system/store/store';
import { EventBus } from '../../controller/support/event-bus';
import { geniePaths } from '../../protocol/paths';
import { startPostgres } from '../rig/postgres';

describe('team chat', () => {
  const workspace = mkdtempSync(path.join(tmpdir(), 'genie-chat-'));
  const paths = geniePaths({ GENIE_HOME: workspace });
  let server, store, team, members, mailbox, chat;

  async function startController() {
    const bus = new EventBus(console);
    const get = (id) => members.find((member) => member.id === id);
    const registry: any = { all: () => members, get };
    mailbox = new Mailbox(store, bus, get, 'here', paths);
    chat = new Chat({ store, host: 'here', registry, mailbox, bus, log: console });
    await mailbox.load();
    await chat.load();
  }

  const mirror = () => path.join(workspace, '.genie/chat', `${team.name}.jsonl`);

  before(async () => {
    server = await startPostgres();
    store = await openStore({ paths, url: await server.createDatabase(), log: console });
  });
  beforeEach(async () => {
    team = { id: randomUUID(), name: randomUUID(), phase: 'active', workspace };
    members = ['a', 'b', 'c'].map((name) => ({
      id: randomUUID(),
      name,
      team: team.name,
      provider: 'codex',
      workspace,
      launch: 1,
    }));
    await startController();
  });
  after(async () => {
    await store?.close();
    await server?.stop();
    rmSync(workspace, { recursive: true, force: true });
  });

  it("names whom it reaches, and leaves out a wish's agent that has lost its worktree", async () => {
    Object.assign(members[0], { status: 'stopped', source: 'wish', cwd: path.join(workspace, 'gone') });
    Object.assign(members[1], { status: 'stopped', source: 'wish', cwd: workspace });
    members[2].status = 'running';
    const { recipients, stopped } = await chat.receiptOf(await chat.post({ team, body: 'Hello' }));
    assert.deepEqual([recipients, stopped], [['b', 'c'], ['b']]);
  });

  it('is refused for a done team, unless a member has been resumed', async () => {
    team.phase = 'done';
    for (const member of members) member.status = 'stopped';
    await assert.rejects(chat.post({ team, body: 'Hello' }), /nobody would read this.*genie team revise/);
    assert.deepEqual(await chat.latest(team.id, 5), []);
    members[0].status = 'running';
    assert.deepEqual((await chat.receiptOf(await chat.post({ team, body: 'Hello' }))).stopped, ['b', 'c']);
  });

  it('finishes a broadcast that was cut short, and takes its retry for the same one', async () => {
    const post = mailbox.post.bind(mailbox);
    mailbox.post = (letter) => (letter.to.name === 'b' ? Promise.reject(new Error('killed')) : post(letter));
    const broadcast = { id: randomUUID(), team, body: 'Hello' };
    await assert.rejects(chat.post(broadcast), /killed/);
    await startController();
    assert.deepEqual(
      members.map((member) => mailbox.openFor(member).length),
      [1, 1, 1],
    );

    await store.db.query('UPDATE team_chat SET distributed = false WHERE id = $1', [broadcast.id]);
    await chat.post(broadcast);
    assert.deepEqual(
      members.map((member) => mailbox.openFor(member).length),
      [1, 1, 1],
    );
    assert.equal(JSON.parse(readFileSync(mirror(), 'utf8')).body, 'Hello');
  });

  it('limits what an agent writes in an hour, and not what a person does', async () => {
    members.length = 1;
    for (let count = 0; count < MAIL_PER_HOUR; count++)
      await chat.post({ team, from: members[0], body: 'Hi' });
    await assert.rejects(chat.post({ team, from: members[0], body: 'Hi' }), { code: 'rate_limited' });
    await chat.post({ team, body: 'Quiet, please' });
  });

  it("carries no chat in a subagent's hook, which only the subagent would read", () => {
    assert.equal(contextCarrier({ hook_event_name: 'PostToolUse', agent_id: 'a subagent' }), null);
    assert.deepEqual(contextCarrier({ hook_event_name: 'PostToolUse' })?.('Psst'), {
      hookSpecificOutput: { hookEventName: 'PostToolUse', additionalContext: 'Psst' },
    });
  });

  it("gives the others a copy of a member's line that starts no turn", async () => {
    const [from, to] = members;
    await chat.post({ team, from, body: 'Psst' });
    assert.deepEqual([mailbox.openFor(to), mailbox.passiveChatFor(from)], [[], []]);
    assert.match(enveloped(mailbox.passiveChatFor(to)[0]), /from a to team\] Psst$/);
  });

  it('tells the sender when nobody is there to get it', async () => {
    members.length = 0;
    assert.match((await chat.receiptOf(await chat.post({ team, body: 'Hello?' }))).detail, /no member/);
  });

  it('writes through no link in the repository', async () => {
    const target = path.join(workspace, 'precious');
    writeFileSync(target, '');
    mkdirSync(path.dirname(mirror()), { recursive: true });
    symlinkSync(target, mirror());
    await chat.post({ team, body: 'Hello' });
    assert.equal(readFileSync(target, 'utf8'), '');
  });
});
