import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { providerOf } from '../../controller/providers/providers';
import { undoneBy } from '../../controller/work/rewind/conversation';
import { openEnvelope } from '../../protocol/messages';

describe("a log's entries", () => {
  const textsOf = (provider: string, line: any) =>
    providerOf(provider)
      .logFormat!.parseLine(line)!
      .entries!.map(({ text }) => text);

  it('keep the sender of mail with an image, which Codex logs before the text', () => {
    const content = [
      { type: 'local_image' },
      { type: 'text', text: '[genie mail 0123456789ab from bob] Look' },
    ];
    const payload = { type: 'item_completed', item: { type: 'UserMessage', content } };
    const [text] = textsOf('codex', { type: 'event_msg', payload });
    assert.deepEqual(openEnvelope(text), { from: 'bob', body: 'Look\n[image]', isChat: false });
  });

  it('lack the reply that Claude Code makes up when it resumes an interrupted turn', () => {
    const content = [{ type: 'text', text: 'No response requested.' }];
    const from = (model: string) => textsOf('claude', { type: 'assistant', message: { model, content } });
    assert.deepEqual([from('<synthetic>'), from('claude-opus-5')], [[], ['No response requested.']]);
  });

  it('are not undone before the cut, where a log is known by two paths', () => {
    const root = mkdtempSync(path.join(tmpdir(), 'genie-logs-'));
    try {
      const [named, log] = ['fork', 'source'].map((project) => path.join(root, project, 'one.jsonl'));
      mkdirSync(path.dirname(log));
      writeFileSync(log, 'kept\ngone\n');
      const [agent, checkpoint]: any[] = [{ provider: 'claude', options: {} }, { createdAt: new Date() }];
      const spans = undoneBy(agent, [named, log], checkpoint, { log, end: 5, isResumable: true });
      assert.deepEqual(new Set(spans.map(({ from, to }) => `${from}-${to}`)), new Set(['5-10']));
    } finally {
      rmSync(root, { recursive: true });
    }
  });
});
