import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { claudeCopier } from '../../controller/providers/claude/conversation';
import { codexCopier } from '../../controller/providers/codex/conversation';

describe('a copy of a conversation', () => {
  const session = randomUUID();
  let root = '';
  before(() => (root = mkdtempSync(path.join(tmpdir(), 'genie-copy-'))));
  after(() => rmSync(root, { recursive: true }));

  function save(name: string, records: object[]): string {
    const file = path.join(root, name);
    mkdirSync(path.dirname(file), { recursive: true });
    writeFileSync(file, `${records.map((record) => JSON.stringify(record)).join('\n')}\n{"half":`);
    return file;
  }
  const read = (file: string) =>
    readFileSync(file, 'utf8')
      .trimEnd()
      .split('\n')
      .map((line) => JSON.parse(line));

  it("of Claude Code ends with the turn's parent, not with a prompt that was taken back", async () => {
    const transcript = save('claude/old.jsonl', [
      { type: 'user', uuid: 'a', parentUuid: null, promptId: 'one', sessionId: 'old' },
      { type: 'cost-state', sessionId: 'old' },
      { type: 'assistant', uuid: 'b', parentUuid: 'a', message: { usage: { output_tokens: 9 } } },
      { type: 'user', uuid: 'c', parentUuid: 'b', promptId: 'taken back' },
      { type: 'user', uuid: 'd', parentUuid: 'b', promptId: 'two' },
      { type: 'user', uuid: 'e', parentUuid: 'torn', promptId: 'orphan' },
    ]);
    const copyBefore = async (turn: string) =>
      claudeCopier.copy({ transcript, session, end: (await claudeCopier.startOfTurn(transcript, turn))! });
    assert.deepEqual(read((await copyBefore('two'))!.transcript), [
      { type: 'user', uuid: 'a', parentUuid: null, promptId: 'one', sessionId: session },
      { type: 'assistant', uuid: 'b', parentUuid: 'a', message: { usage: { output_tokens: 0 } } },
    ]);
    assert.deepEqual(
      [await copyBefore('one'), await claudeCopier.startOfTurn(transcript, 'other')],
      [null, null],
    );
    assert.equal(await claudeCopier.startOfTurn(transcript, 'orphan'), null);
  });

  it('of Codex has the latest settings, for its new folder, also if the original is archived', async () => {
    const id = randomUUID();
    const event = (ordinal: number, payload: object) => ({ ordinal, type: 'event_msg', payload });
    const transcript = save(`codex/archived_sessions/rollout-2027-01-02T03-04-05-${id}.jsonl`, [
      { ordinal: 0, type: 'session_meta', payload: { id, cwd: '/work/a' } },
      event(1, { type: 'task_started', turn_id: 'one' }),
      event(2, { type: 'thread_settings_applied', thread_id: id, roots: ['/work/a/src', '/work/ab'] }),
    ]);
    const end = (await codexCopier.startOfTurn(transcript, 'one'))!;
    const copy = await codexCopier.copy({
      transcript,
      session,
      end,
      move: { from: '/work/a', to: '/work/b' },
    });
    assert.equal(path.dirname(copy!.transcript), path.join(root, 'codex/sessions/2027/01/02'));
    assert.deepEqual(read(copy!.transcript), [
      { ordinal: 0, type: 'session_meta', payload: { id: session, cwd: '/work/b' } },
      event(1, { type: 'thread_settings_applied', thread_id: session, roots: ['/work/b/src', '/work/ab'] }),
    ]);
  });
});
