// Gemini CLI's titles leave out much of a call. Rules and approvals get all of it.
import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { converse, pendingApproval, spawnIdle, tell, tool, together, useSandbox } from '../rig';

describe("Gemini CLI's calls @full", () => {
  const vault = 'packages/a-package-with-a-long-name/vault/keys-for-production';
  const box = useSandbox({
    settings: {
      permissions: {
        deny: ['Read(**/vault/**)', 'WebFetch(domain:localhost)'],
        allow: ['WebFetch(domain:127.0.0.1)'],
      },
    },
  });
  const denied = async () =>
    (await box.json(['approval', 'list', '--all'])).filter((row: any) => row.decision === 'deny');

  before(async () => {
    mkdirSync(path.join(box.repo, vault), { recursive: true });
    writeFileSync(path.join(box.repo, vault, 'key.txt'), 'hunter2');
    await spawnIdle(box, 'ada', 'gemini');
  });

  it('search no folder that a rule closes, and others unasked', async () => {
    const searches = [
      tool('grep_search', { pattern: 'hunter', dir_path: vault }),
      tool('glob', { pattern: '*', dir_path: vault }),
      tool('list_directory', { dir_path: vault }),
    ];
    box.model.on('search', together(...searches), tool('grep_search', { pattern: 'sample' }));
    const { toolNames } = await converse(box, 'ada', 'search');
    const results = JSON.stringify(box.model.requestsFor('search').at(-1)!.toolResults);
    assert.doesNotMatch(results, /hunter2|key\.txt/);
    assert.match(results, /README\.md/);
    assert.equal((await denied()).length, searches.length);
    assert.equal(toolNames.includes('enter_plan_mode'), false);
  });

  it('fetch no denied host, however late the prompt names it', async () => {
    const closed = box.model.url.replace('127.0.0.1', 'localhost');
    const prompt = `Read ${box.model.url}/a and ${'then compare it '.repeat(8)}with ${closed}/b`;
    box.model.on('fetch', tool('web_fetch', { prompt }));
    await converse(box, 'ada', 'fetch');
    assert.equal((await denied()).find((row: any) => row.tool_name === 'WebFetch').tool_input.prompt, prompt);
  });

  it('show the folder that a command starts in', async () => {
    box.model.on('tidy', tool('run_shell_command', { command: 'rm -f a', dir_path: 'packages' }));
    await tell(box, 'ada', 'tidy');
    const { id } = await pendingApproval(box, 'ada');
    assert.match((await box.genie(['approval', 'show', id])).stdout, /rm -f a\nworkdir:\n.*sample\/packages/);
  });
});
