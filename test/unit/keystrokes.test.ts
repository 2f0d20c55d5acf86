import assert from 'node:assert/strict';
import { keystrokesOf } from '../../controller/providers/keystrokes';

describe('the keystrokes of a binding', () => {
  const cases: [string, string[] | null][] = [
    ['Return', ['Enter']],
    ['ctrl+x enter', ['\x1b[120;5u', 'Enter']],
    ['shift+control+enter', ['\x1b[13;6u']],
    ['ctrl-shift-enter', ['\x1b[13;6u']],
    ['cmd+enter', ['\x1b[13;9u']],
    ['alt-page-up', ['M-Pageup']],
    ['ctrl--', ['\x1b[45;5u']],
    ['f9', ['F9']],
    ['f20', null],
    ['hyper+a', null],
    ['', null],
  ];
  for (const [binding, keys] of cases)
    it(`"${binding}"`, () => assert.deepEqual(keystrokesOf(binding), keys));
});
