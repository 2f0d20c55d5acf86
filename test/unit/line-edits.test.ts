import assert from 'node:assert/strict';
import { redoEdit, undoEdit } from '../../controller/system/git/line-edits';

describe('an edit of a text that has changed since', () => {
  const cases: [string, string, string, string, string | null][] = [
    ['both appended', 'a\n', 'a\nT\n', 'a\nT\nb\n', 'a\nb\n'],
    ['a line was put before it', 'a\n', 'a\nT\n', 'a\nb\nT\n', 'a\nb\n'],
    ['the file was sorted', 'b\nc\n', 'b\nc\na\n', 'a\nb\nc\nd\n', 'b\nc\nd\n'],
    ['every line ending changed', 'a\n', 'a\nT\n', 'a\r\nT\r\n', 'a\r\n'],
    ['the last line had no end', 'a', 'a\nT\n', 'a\nT\nb\n', 'a\nb\n'],
    ['the last line has none still', 'a', 'a\nT\n', 'z\na\nT\n', 'z\na'],
    ['the line beside it changed', 'a\nb\n', 'A\nb\n', 'A\nB\n', 'a\nB\n'],
    ['its own line was replaced', 'v=1\n', 'v=local\n', 'v=2\n', 'v=2\n'],
    ['it deleted a line', 'a\nb\nc\n', 'a\nc\n', 'a\nc\nd\n', 'a\nb\nc\nd\n'],
    ['its deletion was undone', 'a\nb\nc\n', 'a\nc\n', 'a\nb\nc\nd\n', 'a\nb\nc\nd\n'],
    ['it was undone, and a like block added', 'a\n', 'a\nx {\nT\n}\n', 'a\ny {\nb\n}\n', 'a\ny {\nb\n}\n'],
    ['its token was kept in another line', 'a\n', 'a\nt=abc12345\n', 'a\nt = "abc12345"\n', null],
    ['a line was glued to it', 'a\n', 'a\n_authToken=secret', 'a\n_authToken=secretb\n', null],
  ];
  for (const [name, original, edited, text, expected] of cases)
    it(`is undone where ${name}`, () => assert.equal(undoEdit(original, edited, text), expected));

  it('is redone where it still applies', () => {
    assert.deepEqual(redoEdit('a\nb\n', 'A\nb\nT\n', 'z\na\nb\nc\n'), {
      text: 'z\nA\nb\nc\nT\n',
      isWhole: true,
    });
    assert.deepEqual(redoEdit('a\nb\n', 'A\nb\nT\n', 'z\nb\n'), { text: 'z\nb\nT\n', isWhole: false });
  });
});
