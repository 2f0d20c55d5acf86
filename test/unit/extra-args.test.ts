import assert from 'node:assert/strict';
import { FLAG_KINDS } from '../../controller/providers/claude/flag-kinds';
import { argsForResume } from '../../controller/providers/extra-args';

describe("the user's arguments at a resume", () => {
  for (const [given, kept] of [
    ['prompt --verbose', '--verbose'],
    ['--verbose prompt', '--verbose'],
    ['--model opus prompt', '--model opus'],
    ['--model=opus prompt', '--model=opus'],
    ['--disallowedTools Bash Edit -- prompt', '--disallowedTools Bash Edit'],
    ['--resume id --fork-session prompt --new-flag value', '--new-flag value'],
    ['--resume=id -rid -c -n resume', '-n resume'],
  ])
    it(`are ${kept} for ${given}`, () =>
      assert.deepEqual(argsForResume(given.split(' '), FLAG_KINDS), kept.split(' ')));
});
