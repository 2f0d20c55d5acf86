import assert from 'node:assert/strict';
import { appendFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import {
  converse,
  gate,
  killController,
  press,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  together,
  useSandbox,
  waitFor,
  draft,
  CODEX_MODEL,
} from '../rig';
import { startSubagent } from '../rig/logs';

const KINDS = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const;
const sum = (counts: number[]) => counts.reduce((total, count) => total + count, 0);

for (const provider of PROVIDERS) {
  describe(`what a ${provider} agent used and said`, () => {
    const box = useSandbox();
    const model = provider === 'claude' ? 'claude-sonnet-4-5' : CODEX_MODEL;
    const search = (...args: string[]) => box.json(['search', ...args]);

    async function totalsAgree(): Promise<void> {
      const reported = async () => {
        const rows = await box.json(['usage']);
        return Object.fromEntries(KINDS.map((kind) => [kind, sum(rows.map((row) => row[kind]))]));
      };
      await waitFor('the totals to agree', async () => {
        assert.deepEqual(await reported(), box.model.totals());
        return true;
      });
    }

    before(() => spawnIdle(box, 'worker', provider, '--model', model));

    it('shows its action while it works, and its tokens without being asked', async () => {
      const thinking = gate(say('The refresh tokens were retried.'));
      const command = 'cat pipe';
      await box.run('mkfifo', ['pipe']);
      box.model.on('first task', together(say('Looking.'), shell(command)), thinking);
      await tell(box, 'worker', 'first task');
      await box.waitForAgent('worker', { action: `Running ${command}` });
      await box.run('sh', ['-c', 'echo see src/auth/token.ts > pipe']);
      await thinking.reached();
      await box.waitForAgent('worker', { action: 'Thinking' });
      thinking.release();
      await box.waitForAgent('worker', { activity: 'done' });

      const tokens = sum(Object.values(box.model.totals()));
      // The scripted Codex model has no price, so its cost is an estimate.
      await box.waitForAgent('worker', {
        tokens,
        action: null,
        costIsEstimate: provider === 'codex',
        ...(provider === 'claude' && { costUsd: 0.0014325 }),
      });
      await totalsAgree();
    });

    it('takes the words of a search from standard input', async () => {
      const [hit] = await box.json(['search', '-'], { input: 'refresh retried\n' });
      assert.match(hit.snippet, /refresh tokens were retried/);
    });

    it('counts each response once across a subagent, a killed controller, a resume and a new conversation', async () => {
      box.model.on('scout ahead', shell('echo periwinkle'), say('Scouted.'));
      box.model.on('delegate', startSubagent(provider, 'scout ahead'), say('Delegated.'));
      await converse(box, 'worker', 'delegate');
      await waitFor('the subagent to finish', () => box.model.requestsFor('scout ahead')[1]?.usage);

      const held = gate(shell('echo unseen'));
      box.model.on('meanwhile', held, say('Done meanwhile.'));
      await tell(box, 'worker', 'meanwhile');
      await held.reached();
      await killController(box);
      held.release();
      await box.waitForAgent('worker', { activity: 'done' });

      await box.json(['stop', 'worker']);
      await box.json(['resume', 'worker']);
      await converse(box, 'worker', 'after the resume');

      const agent = await box.agent('worker');
      // Codex refuses /clear until its Stop hook has returned.
      const title = () => box.tmux(['display-message', '-p', '-t', agent.pane!, '#{pane_title}']);
      await waitFor('the turn to be over', async () => !(await title()).includes('Working'));
      await draft(box, agent, '/clear');
      await press(box, agent, 'Enter');
      await box.waitForAgent('worker', { activity: 'idle' });
      await converse(box, 'worker', 'a fresh start');

      await totalsAgree();
      assert.equal((await search('periwinkle')).length > 0, true);
      assert.equal((await search('"done meanwhile"')).length, 1);
    });

    it("applies the user's prices to what is past, and leaves out what is before --since", async () => {
      const unpriced = await box.genie(['usage']);
      assert.equal(/~ is an estimate: gpt-6\.3-astra/.test(unpriced.stdout), provider === 'codex');
      box.writeSettings({ prices: { [model]: { input: 0, output: 1e6, cacheRead: 0, cacheWrite: 0 } } });
      const [row] = await box.json(['usage', '--agent', 'worker', '--since', '1h']);
      assert.deepEqual([row.agent, row.model, row.costUsd], ['worker', model, row.outputTokens]);
      await box.waitForAgent('worker', { costUsd: row.outputTokens, costIsEstimate: false });
      assert.deepEqual(await box.json(['usage', '--since', new Date().toISOString()]), []);
      assert.equal((await box.genie(['usage', '--since', 'lately'])).code, 2);
    });

    it('adds nothing when a log is rewritten, and warns of lines that it could not read', async () => {
      await box.json(['stop', 'worker']);
      const { transcript } = await box.agent('worker');
      renameSync(transcript!, `${transcript}.old`);
      writeFileSync(transcript!, '\ufeff\r\n{"torn\n');
      appendFileSync(transcript!, (await box.run('cat', [`${transcript}.old`])).stdout);
      assert.match((await box.genie(['usage'])).stderr, /1 log line could not be read/);
      await totalsAgree();
      assert.equal((await search('fresh start')).length, 1);
    });

    it('still finds its words after it is killed and its logs are deleted', async () => {
      await box.json(['kill', 'worker']);
      for (const logs of ['.claude/projects', '.codex/sessions']) {
        rmSync(`${box.home}/${logs}`, { recursive: true, force: true });
      }
      await box.json(['controller', 'restart']);
      assert.match(
        (await box.genie(['search', 'retry', 'token', '--agent', 'worker'])).stdout,
        /^worker +assistant +\S+Z\n {2}The refresh tokens were retried\.\n$/,
      );
      assert.equal((await search('token.ts'))[0].role, 'tool_result');
      assert.equal((await box.genie(['search', 'the'])).code, 2);
      await totalsAgree();
    });
  });
}
