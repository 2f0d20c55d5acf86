import assert from 'node:assert/strict';
import { findInputBox } from '../../controller/providers/input-box';
import { keyTowards, readMenu } from '../../controller/providers/menu';

const border = '─'.repeat(60);

function boxState(row: string, cursorX = 2) {
  const styled = ['\x1b[2mabove\x1b[0m', border, row, border, '  footer'].join('\n');
  // eslint-disable-next-line no-control-regex
  const text = styled.replace(/\x1b\[[\d;]*m/g, '');
  return findInputBox({ text, styled, cursorX } as any, '❯')?.state;
}

describe('the input box', () => {
  it('is empty with only a cursor or a dim placeholder', () => {
    assert.equal(boxState('❯\u00a0\x1b[7m \x1b[0m'), 'empty');
    assert.equal(boxState('❯\u00a0\x1b[7mA\x1b[0;2msk me\x1b[0m'), 'empty');
    assert.equal(boxState('❯\u00a0\x1b[2mask me\x1b[0m'), 'empty');
  });

  it('holds a draft wherever its cursor is', () => {
    assert.equal(boxState('❯\u00a0half\x1b[7m \x1b[0m', 6), 'draft');
    assert.equal(boxState('❯\u00a0\x1b[7mh\x1b[0malf'), 'draft');
    assert.equal(boxState('❯\u00a0\x1b[7mh\x1b[0m'), 'draft');
    assert.equal(boxState('❯\u00a0 \x1b[7m \x1b[0m', 3), 'draft');
    assert.equal(boxState('❯\u00a0\n  second line'), 'draft');
    assert.equal(boxState('!\u00a0\x1b[7m \x1b[0m'), 'draft');
  });

  it('does not take the 2 of a true colour for dim', () => {
    assert.equal(boxState('❯\u00a0\x1b[38;2;2;2;2mhalf\x1b[0m'), 'draft');
  });

  it('is not a dialog between two borders', () => {
    assert.equal(boxState(' ❯ 1. Yes'), undefined);
  });
});

describe('menus', () => {
  it('joins wrapped labels, and leaves out the conversation above', () => {
    const lines = [
      '● My plan:',
      '  1. Think',
      '  2. Act',
      border,
      ' make',
      '╌'.repeat(60),
      ' │ Run it?',
      ' ❯ 1. Yes',
      '   2. Yes, and never ask about this kind of command in',
      '      /some/folder',
      '   3. No',
    ];
    assert.deepEqual(readMenu(lines, 60), {
      text: 'make\nRun it?',
      options: ['Yes', 'Yes, and never ask about this kind of command in /some/folder', 'No'],
      selected: 0,
    });
  });

  it('drops descriptions below and beside the labels', () => {
    assert.deepEqual(
      readMenu(['  Pick', '    1. Tea', '       Hot', '  ❯ 2. Juice', '       Cold'], 60)?.options,
      ['Tea', 'Juice'],
    );
    assert.deepEqual(readMenu(['  Pick', '› 1. Tea    Hot', '  2. Juice  Cold'], 60)?.options, [
      'Tea',
      'Juice',
    ]);
  });

  it('confirms an option only once the cursor is on it', () => {
    const onNo = readMenu(
      [border, ' Sure?', '', ' ❯ No, leave', '   Yes, stay', '', ' enter to confirm'],
      60,
    )!;
    assert.deepEqual(onNo.options, ['No, leave', 'Yes, stay']);
    assert.equal(keyTowards(onNo, /^Yes/), 'Down');
    assert.equal(keyTowards({ ...onNo, selected: 1 }, /^Yes/), 'Enter');
    assert.equal(keyTowards(onNo, /^Maybe/), undefined);
    assert.equal(keyTowards({ ...onNo, selected: null }, /^Yes/), undefined);
  });
});
