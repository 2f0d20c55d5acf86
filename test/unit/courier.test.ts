import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Courier } from '../../controller/agents/messages/courier';
import { enveloped, mailTagsIn } from '../../controller/state/messages/envelope';
import { isOpen } from '../../controller/state/messages/mailbox';
import { isInTranscript, Receipts } from '../../controller/agents/messages/receipts';

describe('the courier, after a fault', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'genie-courier-'));
  after(() => rmSync(folder, { recursive: true }));

  const letter = (digit: string, state: string, sentToLaunch: number | null): any => ({
    id: digit.repeat(12),
    sender: 'user',
    senderId: null,
    body: `Letter ${digit}`,
    mode: 'mail',
    state,
    sentToLaunch,
  });

  /** A resting agent in its second launch, whose transcript holds the `kept` letters. */
  function stage(letters: any[], { kept = [] as any[], unkept = [] as any[] }) {
    const transcript = path.join(folder, 'transcript.jsonl');
    const lineOf = (one: any) => JSON.stringify({ type: 'user', message: { content: enveloped(one) } });
    writeFileSync(transcript, kept.map((one) => `${lineOf(one)}\n`).join(''));
    const tags = unkept.flatMap((one) => mailTagsIn(enveloped(one)));
    const progress = { booted: true, turn: 'none', dialog: null, unkept: tags };
    const agent = {
      id: 'a',
      provider: 'claude',
      status: 'running',
      pane: '%1',
      launch: 2,
      transcript,
      progress,
    };
    const world = { now: 0, pasted: [] as string[] };
    const deps: any = {
      clock: { now: () => world.now, after: () => () => {} },
      log: { error: (what: string, why: string) => assert.fail(`${what}: ${why}`) },
      files: { environmentOf: () => ({ HOME: folder }) },
      tracker: {
        look: async () => ({ screen: { viewerIdleMs: null }, seen: { state: 'resting', inputBox: 'empty' } }),
      },
      typist: {
        paste: async (_: unknown, text: string) => (world.pasted.push(text), 'in-box'),
        finds: () => false,
        submit: async () => {},
      },
      registry: {
        get: () => agent,
        lookUp: async () => agent,
        exclusive: async (_: unknown, task: () => unknown) => task(),
        update: async (_: unknown, changes: object) => Object.assign(agent, changes),
      },
      mailbox: {
        recipients: () => ['a'],
        openFor: () => letters.filter(isOpen),
        confirmed: async () => unkept,
        update: async (one: object, changes: object) => Object.assign(one, changes),
        reopen: async (one: object) => Object.assign(one, { state: 'queued', sentToLaunch: null }),
        markDelivered: async (one: object) => Object.assign(one, { state: 'delivered' }),
      },
    };
    const courier = new Courier({ ...deps, receipts: new Receipts(deps) });
    return { world, deliver: () => courier.deliverTo('a') };
  }

  it('sends what a dead process dropped before anything later', async () => {
    const [dropped, later] = [letter('1', 'delivered', 1), letter('2', 'queued', null)];
    const { world, deliver } = stage([dropped, later], { unkept: [dropped] });
    await deliver();
    assert.deepEqual(world.pasted, [enveloped(dropped)]);
  });

  it('finds a prompt that Codex had kept, but not yet announced, when it was killed', async () => {
    const [kept, echoed] = [letter('1', 'sent', 1), letter('2', 'sent', 1)];
    const transcript = path.join(folder, 'rollout.jsonl');
    const item = (role: string, one: any) => {
      const payload = { type: 'message', role, content: [{ type: 'input_text', text: enveloped(one) }] };
      return `${JSON.stringify({ type: 'response_item', payload })}\n`;
    };
    writeFileSync(transcript, item('user', kept) + item('assistant', echoed));
    const agent: any = { provider: 'codex', transcript };
    assert.deepEqual([await isInTranscript(agent, kept), await isInTranscript(agent, echoed)], [true, false]);
  });

  it('takes the transcript for a receipt that was lost, long before the deadline', async () => {
    const [unconfirmed, later] = [letter('1', 'sent', 2), letter('2', 'queued', null)];
    const { world, deliver } = stage([unconfirmed, later], { kept: [unconfirmed] });
    await deliver();
    assert.deepEqual(world.pasted, []);
    world.now = 2000;
    await deliver();
    assert.deepEqual([unconfirmed.state, world.pasted], ['delivered', [enveloped(later)]]);
  });
});
