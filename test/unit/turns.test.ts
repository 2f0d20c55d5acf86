import assert from 'node:assert/strict';
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { Turns } from '../../controller/work/sessions/turns';
import { LOG_START } from '../../controller/domain/log-reader';

describe('the end of a turn', () => {
  const folder = mkdtempSync(path.join(tmpdir(), 'genie-turns-'));
  after(() => rmSync(folder, { recursive: true }));

  it('waits for a reply that the hook has told before the log holds it', async () => {
    const file = path.join(folder, 'log.jsonl');
    const lineOf = (type: string, content: string) => `${JSON.stringify({ type, message: { content } })}\n`;
    const last = lineOf('assistant', 'All done.');
    appendFileSync(file, lineOf('user', 'Do it') + lineOf('assistant', 'Starting.') + last.slice(0, 20));
    let looks = 0;
    const agent: any = {
      provider: 'claude',
      // The rest is written only after the log has been read a few times.
      get transcript() {
        if (++looks === 7) appendFileSync(file, last.slice(20));
        return file;
      },
    };
    const turns = new Turns({ clock: { sleep: async () => {} } } as any);
    turns.noteReply(agent, 'All done.');
    assert.equal((await turns.endOfTurn(agent, LOG_START)).lines, 3);
  });
});
