import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { ControllerClient } from '../../protocol/client';
import { connect, useSandbox } from '../rig';

describe('reviewing changes', () => {
  const box = useSandbox();
  let client: ControllerClient;
  let worktree: string;
  const env = () => box.env as Record<string, string>;
  const write = (folder: string, file: string, text: string) => writeFileSync(path.join(folder, file), text);
  function commit(folder: string, files: Record<string, string>, ...flags: string[]) {
    for (const [file, text] of Object.entries(files)) write(folder, file, text);
    box.git(['add', '-A'], folder);
    box.git(['commit', '-qm', 'Work', ...flags], folder);
  }
  const changed = async (subject: object) =>
    (await client.request('review/changes', subject)).files.map((file) => `${file.change} ${file.path}`);

  before(async () => {
    client = await connect(box);
    commit(box.repo, { 'edit.txt': 'one\n\n', 'gone.txt': 'gone\n', 'old name.txt': 'moved\n' });
    const budget = { usd: 5 };
    const { team } = await client.request('teams/create', { name: 'auth', spawn: false, budget, env: env() });
    worktree = team.worktree;
  });
  after(() => client.close());

  it('gives a team the budget that it was created with', async () => {
    const { budget } = await client.request('budgets/get', { team: 'auth' });
    assert.deepEqual(budget.limits, { usd: 5, tokens: null });
  });

  it("lists a team's work, committed or not, and nothing that it merged in from its base", async () => {
    assert.deepEqual(await changed({ team: 'auth' }), []);
    box.git(['mv', 'old name.txt', 'nëw [1].txt'], worktree);
    commit(worktree, { 'edit.txt': 'two\n' });
    commit(box.repo, { 'theirs.txt': 'theirs\n' });
    box.git(['merge', '-q', '--no-edit', 'main'], worktree);
    rmSync(path.join(worktree, 'gone.txt'));
    write(worktree, 'image.bin', 'a\0b');
    const expected = ['modified edit.txt', 'deleted gone.txt', 'added image.bin', 'renamed nëw [1].txt'];
    assert.deepEqual(await changed({ team: 'auth' }), expected);
  });

  it('reads both sides exactly, and no file outside the checkout', async () => {
    const { base } = await client.request('review/changes', { team: 'auth' });
    const read = async (file: string, at?: string) =>
      (await client.request('review/file', { team: 'auth', path: file, base: at })).text;
    assert.deepEqual([await read('edit.txt', base), await read('edit.txt')], ['one\n\n', 'two\n']);
    assert.deepEqual([await read('image.bin', base), await read('gone.txt')], ['', '']);
    assert.equal(await read('image.bin'), '(3 bytes: not text)\n');
    symlinkSync(box.repo, path.join(worktree, 'link'));
    assert.deepEqual([await read('link'), await read('link/edit.txt')], [box.repo, '']);
    await assert.rejects(read('../auth.json'), { code: 'usage', message: /is not in/ });
  });

  it('shows an agent without a team what changed since it started', async () => {
    await client.request('agents/spawn', { name: 'builder', provider: 'shell', env: env() });
    write(box.repo, 'later.txt', 'later\n');
    box.git(['add', 'later.txt']);
    // Git's times are whole seconds.
    const later = { GIT_COMMITTER_DATE: new Date(Date.now() + 5000).toISOString() };
    await box.run('git', ['commit', '-qm', 'Later'], { cwd: box.repo, env: later });
    write(box.repo, 'edit.txt', 'three\n');
    assert.deepEqual(await changed({ agent: 'builder' }), ['modified edit.txt', 'added later.txt']);
  });

  it('types no comment into a shell', async () => {
    const comments = [
      { file: 'edit.txt', line: 1, endLine: 1, side: 'work' as const, quote: '', text: 'ls' },
    ];
    await assert.rejects(client.request('review/send', { agent: 'builder', comments }), /reads no comments/);
  });

  it("sends all comments to a team's only member as one message, once", async () => {
    await client.request('teams/hire', { role: 'engineer', team: 'auth', env: env() });
    const comments = [
      { file: 'gone.txt', line: 1, endLine: 1, side: 'base' as const, quote: 'gone', text: 'Keep this.' },
      { file: 'edit.txt', line: 1, endLine: 2, side: 'work' as const, quote: 'two\n```', text: 'Why two?' },
    ];
    const params = { requestId: randomUUID(), team: 'auth', comments };
    await client.request('review/send', params);
    await client.request('review/send', params);
    const mail = await client.request('messages/inbox', { agent: 'engineer', team: 'auth', all: true });
    assert.deepEqual(
      mail.map(({ body }) => body.split('\n\n').slice(1)),
      [
        [
          'edit.txt:1-2\n````\ntwo\n```\n````\nWhy two?',
          'gone.txt:1 (as it was before the changes)\n```\ngone\n```\nKeep this.',
        ],
      ],
    );
  });
});
