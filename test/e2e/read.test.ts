import assert from 'node:assert/strict';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { ControllerClient } from '../../protocol/client';
import { dial } from '../../protocol/dial';
import type { Entry } from '../../protocol/transcripts';
import { CLI, PROVIDERS, say, useSandbox, waitFor, type Sandbox, CODEX_MODEL } from '../rig';
import { recordLog, SAMPLE_PROMPT, scriptSampleTurn } from '../rig/logs';

function commandsOf(box: Sandbox) {
  const entries = async (...args: string[]): Promise<Entry[]> => (await box.json(args)).entries;
  return {
    entries,
    texts: async (...args: string[]) => (await entries(...args)).map(({ text }) => text.trim()),
    async refuses(args: string[], code: number, message: RegExp) {
      const result = await box.genie(args);
      assert.match(result.stderr, message);
      assert.deepEqual([result.code, result.stdout], [code, '']);
    },
    follow(...args: string[]) {
      const { output, result } = box.start(process.execPath, [CLI, 'read', '--follow', ...args]);
      return {
        result,
        see: (text: RegExp) =>
          waitFor(`${text}`, () => text.test(output.stdout), {
            explain: () => output.stdout + output.stderr,
          }),
      };
    },
  };
}

describe('read and history', () => {
  const box = useSandbox({ claudeSettings: { permissions: { allow: ['Bash', 'Write'] } } });
  const { entries, texts, refuses, follow } = commandsOf(box);

  for (const provider of PROVIDERS) {
    describe(`of a ${provider} agent`, () => {
      const name = `${provider}-worker`;
      const replied = (text: string) =>
        waitFor(
          `"${text}" in the log`,
          async () => (await texts('read', name, '-n', '1'))[0]?.startsWith(text),
          {
            explain: () => box.explain(name),
          },
        );

      it('has nothing to show before the first turn', async () => {
        await box.json([
          'spawn',
          name,
          '--provider',
          provider,
          '--model',
          CODEX_MODEL,
          '--permission-mode',
          'acceptEdits',
          '--cwd',
          // No log's path can be guessed from such a name.
          box.makeFolder(`sample/my.app 🙂 ${provider}`),
        ]);
        await box.waitForAgent(name, { activity: 'idle' });
        const { stdout, stderr } = await box.genie(['read', name]);
        assert.match(stdout, /^\[\w+-worker %\d+\] No messages yet\.\n$/);
        assert.equal(stderr, '');
      });

      it('shows the last messages, and sums them up', async () => {
        scriptSampleTurn(box);
        await box.json(['send', SAMPLE_PROMPT, '--to', name]);
        await replied('Notes written.');
        const { pane } = await box.waitForAgent(name, { activity: 'done' });
        const { stdout } = await box.genie(['read', name, '-n', '3']);
        assert.deepEqual(stdout.split('\n'), [
          `[${name} ${pane}] Last 3 messages:`,
          'tool: Bash: echo $((6 * 7))',
          'tool: → 42',
          'assistant: Notes written.',
          '  user: that is all',
          '',
        ]);

        const summary = (await box.genie(['history', name])).stdout;
        assert.match(
          summary,
          /^Session Summary for \w+-worker \(compressed\):\n {2}First prompt: Write the café/,
        );
        assert.match(summary, /Duration: \d+s \(1 exchange\)\n {2}Files modified: 1\n {4}notes\.txt\n/);
        assert.match(
          summary,
          /Key actions:\n +ok +\w+: notes\.txt\n +exit 3 +Bash: echo broken; exit 3\n +ok +Bash/,
        );
        assert.match(summary, /Status: done\n/);
        assert.match(summary, /Cost: ~.*, estimated from a comparable model's price \(/);
        assert.match(summary, /Final reply:\n {4}Notes written\./);
        const totals = box.model.totals((request) => request.provider === provider && !request.side);
        box.writeSettings({ prices: { [CODEX_MODEL]: { input: 0, output: 1e6 } } });
        const fields = await box.json(['history', name]);
        box.writeSettings({});
        assert.deepEqual(fields, { ...fields, ...totals, costUsd: totals.outputTokens });
      });

      it('chooses entries by number, text and pattern, in either order', async () => {
        const all = await entries('read', name, '--all');
        const chosen = (...flags: string[]) => entries('read', name, ...flags);
        assert.equal(all.length, 9);
        assert.deepEqual(await chosen('--range', '2-4'), all.slice(1, 4));
        assert.deepEqual(await chosen('--from', '8'), all.slice(7));
        assert.deepEqual(await chosen('--to', '99', '-n', '2', '-r'), [all[8], all[7]]);
        assert.deepEqual(await chosen('--search', 'CAFÉ'), [all[0]]);
        assert.deepEqual(await chosen('--grep', '^Bash: .*\\d', '--search', 'echo', '--to', '8', '-r'), [
          all[6],
          all[4],
        ]);
        await refuses(
          ['read', name, '--from', '10'],
          2,
          /starts at 10, but .* is 9\. Use a range within 1-9/,
        );
      });

      it('follows into a new conversation, and ends when the agent is killed', async () => {
        box.model.on('second task', say('Second done.'));
        const follower = follow(name, '-n', '1');
        await follower.see(/Notes written/);
        const { pane, transcript } = await box.agent(name);
        const type = (text: string) =>
          box.tmux([
            'set-buffer',
            text,
            ';',
            'paste-buffer',
            '-p',
            '-t',
            pane!,
            ';',
            'send-keys',
            '-t',
            pane!,
            'Enter',
          ]);
        await type(provider === 'claude' ? '/clear' : '/new');
        if (provider === 'codex') {
          await box.waitForAgent(name, ({ prompt }) => prompt?.text.includes('new conversation'));
          await box.tmux(['send-keys', '-t', pane!, 'Enter']);
        }
        await box.waitForAgent(name, (agent) => agent.transcript !== transcript);
        await box.json(['send', 'second task', '--to', name]);
        await follower.see(/assistant: Second done\./);
        await box.json(['kill', name]);
        const { code, stdout } = await follower.result;
        assert.equal(code, 0);
        assert.equal(
          stdout.match(/Notes written|second task|Second done/g)?.join(),
          'Notes written,second task,Second done',
        );
      });

      it('keeps every log of a killed agent across a restart, and names one that is gone', async () => {
        await box.json(['controller', 'restart']);
        const replies = () => texts('history', name, '--type', 'assistant', '--last', '2');
        assert.deepEqual(await replies(), ['Notes written.\nuser: that is all', 'Second done.']);
        const { logs } = await box.json(['history', name]);
        rmSync(logs[0]);
        assert.deepEqual(await replies(), ['Second done.']);
        assert.match((await box.genie(['read', name])).stderr, /warning: The log .* is missing/);
      });
    });
  }

  describe('of a log file', () => {
    let log: string;
    const history = (...flags: string[]) => ['history', '--log-file', log, ...flags];

    before(async () => {
      scriptSampleTurn(box);
      box.model.on('and again', say(`\x1b[2J${'long\n'.repeat(300)}the end`));
      log = await recordLog(box, 'claude', SAMPLE_PROMPT);
      await box.run('claude', ['-p', '--continue', 'and again'], { input: '' });
    });

    it('combines --since, --last, --type and --after', async () => {
      const all = await entries(...history('--full'));
      assert.equal(all.length, 11);
      assert.deepEqual(await entries(...history('--since', '1')), all.slice(9));
      assert.deepEqual(await entries(...history('--since', '5', '--type', 'TOOL_CALL', '--last', '2')), [
        all[4],
        all[6],
      ]);
      assert.deepEqual(await texts(...history('--after', all[8].timestamp, '--type', 'user')), ['and again']);
      assert.deepEqual(await entries(...history('--after', '2999-01-01')), []);
      const { stdout } = await box.genie(history('--ndjson'));
      assert.deepEqual(
        stdout
          .trimEnd()
          .split('\n')
          .map((line) => JSON.parse(line)),
        all,
      );
    });

    it('serves numbered ranges to the editor, also of a log that has grown', async () => {
      const all = await entries(...history('--full'));
      const logFile = path.join(box.root, 'growing.jsonl');
      const client = new ControllerClient((await dial(box.paths))!, { kind: 'editor', cwd: box.repo });
      const range = (count: number, from?: number) =>
        client.request('transcripts/range', { logFile, from, count });
      try {
        appendFileSync(logFile, readFileSync(log));
        assert.deepEqual(await range(3, 4), { from: 4, entries: all.slice(3, 6), total: 11 });
        assert.deepEqual(await range(3, 12), { from: 12, entries: [], total: 11 });
        appendFileSync(logFile, readFileSync(log));
        assert.deepEqual(await range(12), { from: 11, entries: [all[10], ...all], total: 22 });
      } finally {
        client.close();
      }
    });

    it("prints the provider's own lines with --raw", async () => {
      assert.equal((await box.genie(history('--raw'))).stdout, readFileSync(log, 'utf8'));
      const { stdout } = await box.genie(history('--raw', '--type', 'user', '--last', '1'));
      assert.equal(JSON.parse(stdout).message.content, 'and again');
    });

    it('shortens a long entry unless --full, and makes control sequences visible', async () => {
      assert.match(
        (await box.genie(history('--last', '1'))).stdout,
        /^assistant: \\x1b\[2Jlong\n.*more characters\)\n$/s,
      );
      assert.match((await box.genie(history('--last', '1', '--full'))).stdout, /\n {2}the end\n$/);
    });

    it("reads either provider's file, also without its last line feed, and warns of damage", async () => {
      const copy = path.join(box.repo, 'copy.txt');
      const lines = readFileSync(await recordLog(box, 'codex', SAMPLE_PROMPT), 'utf8').split('\n');
      writeFileSync(
        copy,
        ['junk', ...lines.slice(0, lines.findIndex((line) => line.includes('Notes written')) + 1)].join('\n'),
      );
      for (const flags of [[], ['--full']]) {
        const { code, stdout, stderr } = await box.genie(['history', '--log-file', 'copy.txt', ...flags]);
        assert.match(stdout, /Notes written/);
        assert.deepEqual(
          [code, stderr],
          [0, 'warning: 1 line of the log could not be read and was skipped.\n'],
        );
      }
      appendFileSync(copy, '\n{"torn');
      assert.match(
        (await box.genie(['history', '--log-file', copy, '--last', '1'])).stderr,
        /last line .* incomplete/,
      );
    });

    it('says what is wrong with a file, a date or a range', async () => {
      writeFileSync(path.join(box.repo, 'other.jsonl'), '{"level":"info"}\n');
      await refuses(['history', '--log-file', 'other.jsonl'], 1, /other\.jsonl is not a transcript/);
      await refuses(['history', '--log-file', '.'], 1, /is a folder/);
      await refuses(['history', '--log-file', 'nowhere'], 1, /There is no file/);
      await refuses(['history'], 2, /Name an agent/);
      await refuses(history('--after', '2026-02-30'), 2, /"2026-02-30" is no time/);
      await refuses(['read', 'x', '--range', '5'], 2, /such as 10-50/);
      await refuses(['read', 'x', '--grep', '('], 2, /\/\(\/ is not valid: Unterminated group/);
      await refuses(['read', 'x', '-f', '-r'], 2, /cannot be used with/);
    });
  });

  describe('of a shell', () => {
    it('reads its pane with the same flags, and outlives a regular expression that never ends', async () => {
      await box.json(['spawn', 'sh', '--provider', 'shell']);
      const follower = follow('sh', '--all', '--grep', '^row');
      await box.json(['send', `seq -f row%g 200; echo ${'a'.repeat(50)}b`, '--to', 'sh']);
      await follower.see(/^row1\n(row\d+\n){198}row200\n$/);
      const { stdout } = await box.genie(['read', 'sh', '--grep', '^row1$|^row19\\d', '-n', '2', '-r']);
      assert.equal(stdout, 'row199\nrow198\n');
      await refuses(['read', 'sh', '--range', '9-3'], 2, /ends before it starts/);
      await refuses(['history', 'sh'], 1, /keeps no transcript/);

      const hopeless = refuses(['read', 'sh', '--grep', '^(a+)+$'], 2, /too costly/);
      assert.equal((await box.agent('sh')).status, 'running');
      await hopeless;
      await box.json(['kill', 'sh']);
      assert.equal((await follower.result).code, 0);
    });
  });
});
