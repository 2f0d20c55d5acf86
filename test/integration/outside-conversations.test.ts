import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, truncateSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parseLsof } from '../../controller/system/processes/lock-holders';
import {
  conversationsIn,
  folderToAdoptIn,
  logOfSession,
  storedLogs,
} from '../../controller/work/forks/outside';
import { PROVIDERS, useSandbox } from '../rig';

describe('conversations that began outside genie', () => {
  const box = useSandbox({ emptyHome: true });
  let env: Record<string, string>;
  beforeEach(() => {
    const home = box.makeFolder(randomUUID());
    env = { HOME: box.home, CLAUDE_CONFIG_DIR: path.join(home, 'c'), CODEX_HOME: path.join(home, 'x') };
  });
  const list = () => conversationsIn(box.repo, storedLogs(env), env);

  function logOf(provider: string, cwd: string, text: string, isSubagent = false) {
    const [session, timestamp] = [randomUUID(), '2026-01-02T03:04:05.000Z'];
    const item = { type: 'UserMessage', content: [{ text }] };
    const [file, ...lines] =
      provider === 'claude'
        ? [
            `${env.CLAUDE_CONFIG_DIR}/projects/any/${session}.jsonl`,
            { type: 'mode', sessionId: session },
            { isSidechain: isSubagent, type: 'user', message: { content: text }, timestamp, cwd },
          ]
        : [
            `${env.CODEX_HOME}/sessions/2026/01/02/rollout-2026-01-02T03-04-05-${session}.jsonl`,
            {
              type: 'session_meta',
              payload: { id: session, cwd, source: isSubagent ? { subagent: {} } : 'cli' },
            },
            { type: 'event_msg', timestamp, payload: { type: 'item_completed', item } },
          ];
    mkdirSync(path.dirname(file as string), { recursive: true });
    writeFileSync(file as string, lines.map((line) => `${JSON.stringify(line)}\n`).join(''));
    return { session, file: file as string };
  }

  for (const provider of PROVIDERS) {
    it(`are those of ${provider} in this repository, and broken logs hide none`, async () => {
      const linked = path.join(box.root, `linked "${provider}" 🙂`);
      box.git(['worktree', 'add', '-q', '--detach', linked]);
      logOf(provider, linked, 'linked');
      logOf(provider, box.makeFolder('sample/deep/er'), `"cwd":"/elsewhere"\n${'long '.repeat(100_000)}`);
      appendFileSync(logOf(provider, box.repo, 'torn').file, '{"type":"us');
      logOf(provider, box.repo, '[genie mail 0123456789ab from user] of another home');
      writeFileSync(logOf(provider, box.repo, 'noise').file, Buffer.from([0, 255, 10, 123]));
      execFileSync('sh', ['-c', 'rm "$0" && mkfifo "$0"', logOf(provider, box.repo, 'pipe').file]);
      const refused: [{ session: string }, RegExp][] = [
        [logOf(provider, box.makeRepo(`sample-${provider}`), 'sibling'), /no part of/],
        [logOf(provider, box.makeRepo(`sample/${provider}`), 'nested'), /no part of/],
        [logOf(provider, path.join(box.repo, 'gone'), 'gone'), /no longer exists/],
        [logOf(provider, box.repo, 'subagent', true), /a subagent's/],
      ];

      const prompts = (await list()).map(({ prompt }) => prompt.slice(0, 6));
      assert.deepEqual(prompts.sort(), ['"cwd":', 'linked', 'torn']);
      for (const [{ session }, why] of refused)
        await assert.rejects(folderToAdoptIn(box.repo, logOfSession(storedLogs(env), session)), why);
      assert.throws(() => logOfSession(storedLogs(env), '../nothing'), { code: 'not_found' });
    });
  }

  it('are not open by the record of a process whose pid another has got', async () => {
    const { session } = logOf('claude', box.repo, 'stale');
    const record = path.join(env.CLAUDE_CONFIG_DIR, `sessions/${process.pid}.json`);
    mkdirSync(path.dirname(record));
    writeFileSync(record, JSON.stringify({ sessionId: session, procStart: '1' }));
    assert.equal((await list())[0].isOpen, process.platform !== 'linux');
    assert.deepEqual(parseLsof('p12\nf3\nn/a b.lock\np13\nn/c.lock\n'), [
      ['/a b.lock', 12],
      ['/c.lock', 13],
    ]);
  });

  it('are found quickly among thousands of large logs', async () => {
    for (let count = 0; count < 2000; count++)
      truncateSync(
        logOf(PROVIDERS[count % 2], count % 5 ? '/elsewhere' : box.repo, 'large').file,
        200 * 2 ** 20,
      );
    const before = process.cpuUsage();
    assert.equal((await list()).length, 400);
    const { user, system } = process.cpuUsage(before);
    assert.ok(user + system < 5_000_000, `it took ${user + system} µs`);
  });
});
