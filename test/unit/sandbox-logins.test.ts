import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { credentialFiles, withoutLogins } from '../../controller/system/sandbox/credentials';
import { packagesOf } from '../../controller/system/sandbox/package-managers';

describe("a sandbox's look at the user's settings", () => {
  let home: string;
  const ask = (env = {}) =>
    packagesOf({ workspace: home, files: ['package.json'], isTrusted: true, home, env });
  beforeEach(() => (home = mkdtempSync(path.join(tmpdir(), 'genie-home-'))));
  afterEach(() => rmSync(home, { recursive: true }));

  it("keeps a scope's registry whatever its name, and no login", () => {
    const kept = [
      '@auth0:registry=https://npm.example.com/',
      '@design-tokens:registry=https://npm.example.com/',
    ];
    const logins = ['//npm.example.com:8443/:_authToken=a:b', '//npm.example.com/:_password=c', '_auth = d'];
    assert.equal(withoutLogins([...kept, ...logins].join('\n')), kept.join('\n'));
  });

  it('passes over settings that cannot be read', async () => {
    // Docker makes a folder of a missing file that is mounted.
    const folder = path.join(home, '.docker/config.json');
    mkdirSync(folder, { recursive: true });
    writeFileSync(path.join(home, '.cargo'), '');
    assert.ok(!credentialFiles(home, {}).includes(folder));
    assert.deepEqual((await ask()).registries, []);
  });

  it('asks a package manager again that was ended before it answered', async () => {
    const script = `[ "$2" = list ] || exit 0
      [ -e asked ] || { : >asked; kill $$; }
      echo '"registry": "https://npm.example.com/"'`;
    writeFileSync(path.join(home, 'npm'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    assert.deepEqual((await ask({ PATH: home })).registries, []);
    assert.deepEqual((await ask({ PATH: home })).registries, ['npm.example.com:443']);
  });
});
