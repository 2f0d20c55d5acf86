import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { isInTranscript } from '../../controller/agents/messages/transcript-search';
import { enveloped } from '../../controller/state/messages/envelope';

describe('the search for mail in a transcript', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'genie-transcript-search-'));
  after(() => rmSync(folder, { recursive: true }));

  const letter = (digit: string): any => ({
    id: digit.repeat(12),
    sender: 'user',
    body: `Letter ${digit}`,
    mode: 'mail',
  });

  it('finds a prompt that Codex had kept, but not yet announced, when it was killed', async () => {
    const [kept, echoed] = [letter('1'), letter('2')];
    const transcript = path.join(folder, 'rollout.jsonl');
    const item = (role: string, one: any) => {
      const payload = { type: 'message', role, content: [{ type: 'input_text', text: enveloped(one) }] };
      return `${JSON.stringify({ type: 'response_item', payload })}\n`;
    };
    writeFileSync(transcript, item('user', kept) + item('assistant', echoed));
    const agent: any = { provider: 'codex', transcript };
    assert.deepEqual([await isInTranscript(agent, kept), await isInTranscript(agent, echoed)], [true, false]);
  });
});
