import assert from 'node:assert/strict';
import { withoutCredentials } from '../../controller/system/secrets/credentials';

describe('a command without its credentials', () => {
  it('loses what stands in the place of one', () => {
    for (const command of [
      'PGPASSWORD=hunter2 psql',
      'export API_KEY="one hunter2"',
      'curl -H "Authorization: Bearer hunter2" localhost',
      "curl -H 'X-Api-Key: hunter2' localhost",
      'curl -s -u me:hunter2 localhost',
      'curl "localhost/?token=hunter2&page=1"',
      'git push https://me:hunter2@localhost/repo',
      'npm publish --auth-token hunter2',
      'mysql -u root -phunter2',
      '{"password":"hunter2"}',
    ])
      assert.doesNotMatch(withoutCredentials(command), /hunter2/, command);
  });

  it('keeps the rest, and what was masked before', () => {
    for (const command of ['mkdir -p out && pnpm test | tail -n 20', 'TOKEN=[secret removed] make deploy'])
      assert.equal(withoutCredentials(command), command);
  });
});
