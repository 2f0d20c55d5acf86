import assert from 'node:assert/strict';
import path from 'node:path';
import { useSandbox } from '../rig';

describe('the memory keeper, on a real heap', () => {
  const box = useSandbox();

  it("gives garbage back to the system without V8's memory reducer", async () => {
    const { code, stdout, stderr } = await box.run(process.execPath, [
      '--no-memory-reducer',
      '--require',
      require.resolve('tsx/cjs'),
      path.join(__dirname, 'fixtures/garbage.ts'),
    ]);
    assert.deepEqual([code, stderr], [0, '']);
    const { before, after } = JSON.parse(stdout);
    assert.ok(after < before / 2, stdout);
  });
});
