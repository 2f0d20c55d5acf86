import assert from 'node:assert/strict';
import { Departures, SOME_NEED } from '../../extension/model/departures';
import { Unsent } from '../../extension/model/unsent';

describe('unsent text in the editor', () => {
  let stored: string;
  const memory: any = {
    get: () => JSON.parse(stored),
    update: (_key: string, value: unknown) => (stored = JSON.stringify(value)),
  };
  beforeEach(() => (stored = '[]'));

  it('outlasts the window, until it is sent or emptied', () => {
    const unsent = new Unsent(memory);
    for (const key of ['kept', 'sent', 'emptied']) unsent.set(key, { text: key, requestId: '1' });
    unsent.set('sent', undefined);
    unsent.set('emptied', { text: '' });
    assert.deepEqual(
      ['kept', 'sent', 'emptied'].map((key) => new Unsent(memory).get(key)),
      [{ text: 'kept', requestId: '1' }, undefined, undefined],
    );
  });

  it('is only the twenty texts that were changed last, however long their keys', () => {
    const unsent = new Unsent(memory);
    for (let count = 0; count < 50; count++) {
      unsent.set(String(count).repeat(10_000), { text: 'other' });
      unsent.set('first', { text: `edit ${count}` });
    }
    assert.equal(JSON.parse(stored).length, 20);
    assert.ok(stored.length < 2000);
    assert.equal(new Unsent(memory).get('first')?.text, 'edit 49');
  });
});

describe('a click on a row that has gone', () => {
  it('is for the request that left last, unless another left shortly before', () => {
    const departures = new Departures();
    const after = (id: string, at: number) => (departures.add(id, at), departures.id);
    assert.deepEqual([after('a', 0), after('b', 5000), after('c', 600_000)], ['a', SOME_NEED, 'c']);
  });
});
