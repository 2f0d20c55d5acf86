import assert from 'node:assert/strict';
import fc from 'fast-check';
import { checkColor, tmuxColor } from '../../controller/domain/color';
import { ControlParser } from '../../controller/tmux/control-parser';
import { signalNumber } from '../../controller/tmux/listing';
import { isSupported } from '../../controller/tmux/program';
import { quote } from '../../controller/tmux/quoting';
import { plainHistory } from '../../controller/tmux/screen';

describe('tmux, without a server', () => {
  it('parses control-mode output wherever it is cut', () => {
    const stream =
      '%begin 1 1 0\n%end 1 1 0\n%sessions-changed\n' +
      '%begin 1 2 1\n%end 1 9 1\n\n%exit\n%end 1 2 1\n%begin 1 3 1\nno\n%error 1 3 1\n';
    for (let cut = 0; cut <= stream.length; cut += 1) {
      const parser = new ControlParser();
      assert.deepEqual(
        [...parser.push(stream.slice(0, cut)), ...parser.push(stream.slice(cut))],
        [
          { type: 'notification', line: '%sessions-changed' },
          { type: 'reply', lines: ['%end 1 9 1', '', '%exit'], failed: false },
          { type: 'reply', lines: ['no'], failed: true },
        ],
      );
    }
  });

  it('quotes any text as one word with nothing left to expand', () => {
    const text = fc.string({ unit: 'binary-ascii' }).filter((word) => !word.includes('\0'));
    fc.assert(
      fc.property(text, (word) => {
        assert.match(quote(word), /^"(\\[0-7]{3}|[^"\\$~\n\r])*"$/);
        const decoded = quote(word).replace(/\\(\d{3})/g, (_, code) =>
          String.fromCharCode(parseInt(code, 8)),
        );
        assert.equal(decoded, `"${word}"`);
      }),
      { seed: 3, numRuns: 500 },
    );
    assert.throws(() => quote('a\0b'), { code: 'usage' });
  });

  it('takes colours by name, number and hex, and names those forms otherwise', () => {
    const given = ['Red', 'orange', 'color7', 'colour255', '#FF8800'];
    assert.deepEqual(given.map(tmuxColor), ['red', 'colour208', 'colour7', 'colour255', '#ff8800']);
    for (const color of ['', 'plaid', 'colour256', '#f80', 'red,bg=blue', 'constructor']) {
      assert.throws(() => checkColor(color), { code: 'usage', message: /purple.*colour255.*#rrggbb/ });
    }
  });

  it('knows which versions will do', () => {
    const good = ['3.2', '3.2a', '3.10', '4.0', 'next-3.6', 'master'];
    const all = [...good, '3.1c', '2.9', 'unknown'];
    assert.deepEqual(
      all.filter((version) => isSupported(`tmux ${version}`)),
      good,
    );
  });

  it('reads a signal as Linux and macOS give it', () => {
    assert.deepEqual(['9', 'kill', 'TERM', ''].map(signalNumber), [9, 9, 15, null]);
  });

  it("drops trailing blanks and tmux's notice from a history", () => {
    const rows = ['one  ', '', 'two', '', 'Pane is dead (status 1, Mon Jan  1 10:00:00 2024)', ''];
    assert.deepEqual(
      [undefined, 1, 0].map((count) => plainHistory(rows, count)),
      ['one\n\ntwo', 'two', ''],
    );
  });
});
