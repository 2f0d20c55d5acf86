import assert from 'node:assert/strict';
import { settingsSchema } from '../../controller/config/settings/schema';

describe('sandbox.domains', () => {
  it('takes only ports that exist, since a command would wait forever for any other', () => {
    const valid = ['example.com', 'example.com:8443', 'localhost:1', 'localhost:65535'];
    const invalid = ['localhost:0', 'localhost:65536', '127.0.0.1:99999'];
    const isTaken = (host: string) => settingsSchema.safeParse({ sandbox: { domains: [host] } }).success;
    assert.deepEqual([...valid, ...invalid].filter(isTaken), valid);
  });
});
