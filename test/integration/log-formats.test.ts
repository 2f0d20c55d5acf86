import assert from 'node:assert/strict';
import { readFileSync, renameSync } from 'node:fs';
import path from 'node:path';
import { PROVIDERS, say, shell, tool, useSandbox, waitFor, writeFile } from '../rig';
import { logsIn, recordLog, SAMPLE_PROMPT, scriptSampleTurn, startSubagent } from '../rig/logs';
import { readersOf, tokensOf } from './fixtures/log-readers';

for (const provider of PROVIDERS) {
  describe(`the log format of ${provider}`, () => {
    const box = useSandbox();
    const { format, read, summary } = readersOf(provider);
    let log: string;

    before(async () => {
      scriptSampleTurn(box);
      log = await recordLog(box, provider, SAMPLE_PROMPT);
    });

    it('gives a prompt, and no other entry, the id of its turn', async () => {
      const [prompt, ...rest] = (await read(log)).entries;
      assert.match(readFileSync(log, 'utf8'), new RegExp(`"(promptId|turn_id)":"${prompt.turn}"`));
      assert.deepEqual(
        rest.filter(({ turn }) => turn),
        [],
      );
    });

    it("counts a subagent's tokens and files", async () => {
      const isHelped = () =>
        box.model.requestsFor('side job').length === 2 &&
        (provider === 'claude' ||
          logsIn(box).some((file) => /Side done\.[^]*token_count/.test(readFileSync(file, 'utf8'))));
      box.model.on('side job', writeFile('side.txt', 'side\n'), say('Side done.'));
      box.model.on('delegate', startSubagent(provider, 'side job'), async () => {
        await waitFor('the subagent to finish', isHelped);
        return shell('sleep 0.3');
      });
      const before = tokensOf(box.model.totals());
      const found = await summary(await recordLog(box, provider, 'delegate'));
      assert.deepEqual(found.filesModified, [path.join(box.repo, 'side.txt')]);
      assert.equal(found.subagentLogs.length, 1);
      assert.deepEqual(
        tokensOf(found),
        tokensOf(box.model.totals()).map((sum, kind) => sum - before[kind]),
      );
      assert.deepEqual(format.subagentLogs(log), []);
    });

    it('shows MCP calls with their outcome', async () => {
      const server = path.join(__dirname, 'fixtures/echo-mcp.mjs');
      const flags = {
        claude: [
          '--allowedTools',
          'mcp__echo',
          '--mcp-config',
          JSON.stringify({ mcpServers: { echo: { command: 'node', args: [server] } } }),
        ],
        codex: [
          '-c',
          `mcp_servers.echo={command="node",args=["${server}"],required=true,default_tools_approval_mode="approve"}`,
        ],
      };
      box.model.on(
        'call out',
        tool('mcp__echo__say', { text: 'hi' }),
        tool('mcp__echo__say', { text: 'fail' }),
      );
      const { entries } = await read(await recordLog(box, provider, 'call out', flags[provider]));
      assert.deepEqual(
        entries.slice(1, 5).map(({ text, isError }) => [text.split('\n')[0], isError]),
        [
          ['mcp__echo__say: {"text":"hi"}', undefined],
          ['hi', undefined],
          ['mcp__echo__say: {"text":"fail"}', undefined],
          ['fail', true],
        ],
      );
    });

    if (provider === 'claude') {
      it('keeps what came before a compaction, which starts no exchange', async () => {
        const compacted = await recordLog(box, provider, 'small talk');
        const resume = ['-p', '--resume', path.basename(compacted, '.jsonl'), '/compact'];
        await box.run(provider, resume, { input: '' });
        const texts = (await read(compacted)).entries.map((entry) => entry.text.slice(0, 18));
        assert.deepEqual(texts, ['small talk', 'ok', '[Conversation comp', '/compact', '[Output] Compacted']);
        const { exchanges, ending } = await summary(compacted);
        assert.deepEqual([exchanges, ending], [1, 'replied']);
      });

      it('counts a response once when a fork has copied it', async () => {
        const fork = await recordLog(box, provider, 'branch off', [
          '--resume',
          path.basename(log, '.jsonl'),
          '--fork-session',
        ]);
        const expected = box.model.totals(({ latest }) => [SAMPLE_PROMPT, 'branch off'].includes(latest));
        assert.deepEqual(tokensOf(await summary(log, fork)), tokensOf(expected));
      });
    }

    it('is found after its provider has moved it', async () => {
      const { entries } = await read(log);
      assert.equal(format.relocate(log), null);
      if (provider === 'codex') {
        const { code, stderr } = await box.run('codex', ['archive', log.slice(-42, -6)], { input: '' });
        assert.equal(code, 0, stderr);
      } else {
        renameSync(path.dirname(log), `${path.dirname(log)}-elsewhere`);
      }
      assert.deepEqual((await read(format.relocate(log)!)).entries, entries);
    });
  });
}
