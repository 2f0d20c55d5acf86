import assert from 'node:assert/strict';
import fc from 'fast-check';
import { IDLE_EXIT_MS, IdleWatch } from '../../controller/app/process/idle';
import { FrameGuard, MAX_FRAME_BYTES } from '../../controller/system/rpc/framing';
import { databaseLabel } from '../../protocol/controller-info';

describe('IdleWatch', () => {
  it('is over ten minutes after the last need', () => {
    let now = 0;
    const idle = new IdleWatch({ now: () => now });
    now = IDLE_EXIT_MS;
    assert.equal(idle.isOver(true), false);
    now += IDLE_EXIT_MS - 1;
    assert.equal(idle.isOver(false), false);
    idle.touch();
    now += IDLE_EXIT_MS - 1;
    assert.equal(idle.isOver(false), false);
    now += 1;
    assert.equal(idle.isOver(false), true);
  });
});

describe('FrameGuard', () => {
  it('accepts frames however they are cut, and still sees the oversized one after them', () => {
    const bodies = fc.array(
      fc.oneof(fc.uint8Array({ maxLength: 600 }), fc.constant(Buffer.from('\r\n\r\n'))),
    );
    const property = fc.property(bodies, fc.integer({ min: 1, max: 400 }), (all, step) => {
      const header = (length: number) => Buffer.from(`Content-Length: ${length}\r\n\r\n`);
      const stream = Buffer.concat(all.flatMap((body) => [header(body.length), body]));
      const guard = new FrameGuard();
      for (let at = 0; at < stream.length; at += step)
        assert.ok(guard.accepts(stream.subarray(at, at + step)));
      assert.equal(guard.accepts(header(MAX_FRAME_BYTES + 1)), false);
    });
    fc.assert(property, { seed: 1 });
  });
});

describe('databaseLabel', () => {
  it('leaves out the password, wherever it is', () => {
    assert.equal(
      databaseLabel('postgresql://me:secret@db:5432/x?password=secret'),
      'postgres://me@db:5432/x',
    );
    assert.equal(databaseLabel('postgres:///x?host=/run/pg&password=secret'), 'postgres:///x?host=/run/pg');
    assert.equal(databaseLabel('host=db password=secret'), 'an invalid URL');
    assert.equal(databaseLabel('me:secret@db/x'), 'an invalid URL');
  });
});
