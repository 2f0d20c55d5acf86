import fc from 'fast-check';
import assert from 'node:assert/strict';
import { originKey } from '../../controller/fleet/hosts/projects';
import { ROUTES } from '../../controller/fleet/hosts/routes';
import { partJoiner, toParts } from '../../controller/fleet/hosts/wire';
import { methods } from '../../protocol/methods';

describe('hosts', () => {
  it('know an origin in any spelling, and keep no credentials of it', () => {
    const spellings = [
      'https://github.com/acme/app',
      'https://ana:hunter2@GitHub.com/Acme/app.git/',
      'https://ana:p@ss@github.com/acme/app?token=hunter2',
      'ssh://git@github.com:22/acme/app.git',
      'git@github.com:acme/app.git',
      'github.com:/acme/app',
    ];
    assert.deepEqual([...new Set(spellings.map(originKey))], ['github.com/acme/app']);
    assert.deepEqual(['/srv/App.git', 'file:///srv/App/.git'].map(originKey), ['/srv/App', '/srv/App']);
    assert.notEqual(originKey('git@github.com:acme/app2'), originKey('git@github.com:acme/app'));
  });

  it('pass any value in parts that fit a notification, also after one that was cut off', () => {
    const join = partJoiner();
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), fc.nat(3000), (text, times) => {
        const value = { text: `${text}\0`.repeat(times) };
        join(toParts('x'.repeat(9000))[0]);
        const parts = toParts(value);
        assert.ok(parts.every((part) => Buffer.byteLength(part) < 8000));
        assert.equal(new Set(parts).size, parts.length);
        assert.deepEqual(parts.map(join).filter(Boolean), [value]);
      }),
      { seed: 8, numRuns: 30 },
    );
  });

  it('route a method only by a parameter that it has, and never trust, data or the controller', () => {
    for (const [name, route] of Object.entries(ROUTES)) {
      assert.ok((['approval', 'message'].includes(route) ? 'id' : route) in methods[name].params.shape, name);
      assert.doesNotMatch(name, /^(trust|db|controller|roles|hosts|signals)\//);
    }
  });
});
