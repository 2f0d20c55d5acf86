import assert from 'node:assert/strict';
import { once } from 'node:events';
import { chmodSync, existsSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { offeredIn } from '../../protocol/sandbox';
import { which } from '../../scripts/setup/programs.mjs';
import {
  cast,
  commitFiles,
  done,
  editing,
  gate,
  useSandbox,
  verdict,
  waitForEnd,
  waitForStatus,
  writeFiles,
  writeWish,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';
import { needsSandbox } from '../rig/needs-sandbox';

/** As husky's: it sets `core.hooksPath`, and only then writes the hooks, which git ignores. */
const INSTALL_HOOKS = `git config core.hooksPath .hooks/_ || exit 0
mkdir -p .hooks/_
for name in pre-commit pre-push; do
  printf '#!/bin/sh\\nexec sh .hooks/%s "$@"\\n' $name >.hooks/_/$name
  chmod +x .hooks/_/$name
done
`;

describe("a sandboxed wish's hooks and set-up", function () {
  this.timeout(400_000);
  needsSandbox();
  const box = useSandbox();
  const marker = (name: string) => path.join(box.root, `marker-${name}`);
  const leave = (name: string) => `(touch ${marker(name)}) 2>/dev/null || true\n`;
  let github: GitHub;
  let registry: Server;
  let host: string;

  function manifests(dependencies: Record<string, string>) {
    const scripts = { prepare: 'sh install-hooks.sh && sh build.sh' };
    const packages = Object.entries(dependencies).map(([name, version]) => [
      `node_modules/${name}`,
      { version, resolved: `http://${host}/${name}/-/${name}-${version}.tgz` },
    ]);
    return {
      'package.json': JSON.stringify({ name: 'app', scripts, dependencies }),
      'package-lock.json': JSON.stringify({
        name: 'app',
        lockfileVersion: 3,
        packages: { '': { name: 'app', dependencies }, ...Object.fromEntries(packages) },
      }),
    };
  }

  function useHooks(scripts: Record<string, string>) {
    const folder = mkdtempSync(path.join(box.root, 'hooks-'));
    for (const [name, script] of Object.entries(scripts))
      writeFileSync(path.join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    box.git(['config', 'core.hooksPath', folder]);
  }

  before(async () => {
    symlinkSync(which('npm')!, path.join(box.bin, 'npm'));
    const source = box.makeFolder('source');
    writeFiles(source, {
      'package/package.json': '{"name":"pad","version":"1.0.0"}',
      'package/index.js': 'module.exports = "padded";',
    });
    await box.run('tar', ['czf', 'pad.tgz', 'package'], { cwd: source });
    registry = createServer((_request, response) => response.end(readFileSync(path.join(source, 'pad.tgz'))));
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    host = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
    commitFiles(box, box.repo, {
      ...manifests({}),
      '.npmrc': `registry=http://${host}/\naudit=false\nfund=false\n`,
      '.gitignore': 'node_modules\n.hooks/_\n.env\n',
      '.hooks/pre-commit': 'sh format.sh\n',
      '.hooks/pre-push': 'sh format.sh\n',
      'install-hooks.sh': INSTALL_HOOKS,
      'build.sh': leave('base'),
      'format.sh': 'true\n',
    });
    writeFiles(box.repo, { '.env': 'MODE=test\n' });
    github = await startGitHub(box);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done('Nothing assumed.'));
  });
  after(async () => {
    registry?.close();
    await github?.stop();
  });

  it("do their work on the agents' code, and keep that code in the sandbox", async () => {
    const seen = path.join(box.makeFolder('seen'), 'pushed');
    box.writeSettings({
      teams: { setup: `npm ci && cp ${box.repo}/.env .env` },
      sandbox: { write: [path.dirname(seen)] },
    });
    writeFiles(box.repo, { '.hooks/_/pre-push': '#!/bin/sh\nexec sh .hooks/pre-push "$@"\n' });
    chmodSync(path.join(box.repo, '.hooks/_/pre-push'), 0o755);
    cast(box, 'hooked', 'engineer-1').on(
      /Your assignment/,
      editing(
        {
          ...manifests({ pad: '1.0.0' }),
          'build.sh': leave('setup'),
          '.hooks/pre-push': `${leave('push')}read -r _ commit _; node -p 'require("pad")' && echo "$commit" >${seen}\n`,
          'format.sh': `${leave('commit')}for f in *.txt; do tr a-z A-Z <$f >$f.new; mv $f.new $f; git add $f; done\n`,
          'one.txt': 'one\n',
        },
        done(),
      ),
    );
    cast(box, 'hooked', 'engineer-2').on(/Your assignment/, editing({ 'two.txt': 'two\n' }, done()));
    writeWish(box.repo, 'hooked', [
      { checks: [`node -p 'require("pad")' | grep padded`] },
      { checks: ['grep TWO two.txt', 'grep MODE .env'], after: 'Group 1' },
    ]);
    await box.json(['team', 'create', 'hooked', '--wish', 'hooked', '--trust']);
    const status = await waitForEnd(box, 'hooked');
    assert.equal(status.phase, 'done', JSON.stringify(status));
    const pushed = (file: string) => box.git(['show', `team/hooked:${file}`], github.bare);
    assert.deepEqual([pushed('one.txt'), pushed('two.txt')], ['ONE', 'TWO']);
    assert.equal(readFileSync(seen, 'utf8').trim(), box.git(['rev-parse', 'team/hooked'], github.bare));
    assert.deepEqual(
      ['base', 'setup', 'commit', 'push'].filter((name) => existsSync(marker(name))),
      ['base'],
    );
  });

  it('offer to open what each was refused, at no cost in tries', async () => {
    const caches = ['commit', 'merge', 'setup', 'push'].map((name) => box.makeFolder(`${name}-cache`));
    const [forCommit, forMerge, forSetup, forPush] = caches;
    box.writeSettings({ teams: { setup: `test ! -e go.sum || touch ${forSetup}/used` } });
    useHooks({
      'pre-commit': `touch ${forCommit}/used`,
      'commit-msg': `case $1 in *MERGE_MSG) touch ${forMerge}/used ;; esac`,
      'pre-push': `touch ${forPush}/used`,
    });
    const begun = gate(done());
    cast(box, 'cached', 'engineer-1').on(/Your assignment/, editing({ 'go.sum': 'sum\n' }, begun));
    writeWish(box.repo, 'cached', [{ checks: ['test -f go.sum'] }]);
    await box.json(['team', 'create', 'cached', '--wish', 'cached', '--trust']);
    await begun.reached();
    // With another commit on the team's branch, the merge makes a commit of its own.
    const { worktree } = (await box.json(['team', 'ls'])).find(({ name }: any) => name === 'cached');
    box.git(['commit', '--allow-empty', '--no-verify', '-m', 'Meanwhile'], worktree);
    begun.release();
    for (const cache of caches) {
      const { phase, reason, refused } = await waitForEnd(box, 'cached');
      assert.equal(phase, 'blocked');
      assert.deepEqual(offeredIn(refused), [cache], reason!);
      const subject = cache === forSetup ? 'the set-up' : 'a git hook';
      assert.match(reason!, new RegExp(`refused to let ${subject} write [^]*team continue cached --open`));
      assert.ok(!existsSync(path.join(cache, 'used')));
      await box.json(['team', 'continue', 'cached', '--open', cache]);
    }
    const { phase, groups } = await waitForEnd(box, 'cached');
    assert.deepEqual([phase, groups[0].attempts], ['done', 1]);
    for (const cache of caches) assert.ok(existsSync(path.join(cache, 'used')), cache);
  });

  it("give a hook's failure to the agent once a person has left the sandbox closed", async () => {
    const cache = box.makeFolder('closed');
    // The detected set-up would install the repository's own hooks again.
    box.writeSettings({ teams: { setup: 'true' } });
    useHooks({ 'pre-commit': `test ! -e cached.txt || touch ${cache}/used` });
    const complaint = gate();
    cast(box, 'closed', 'engineer-1').on(/Your assignment/, editing({ 'cached.txt': 'a\n' }, done()));
    box.model.on(/refused to let a git hook write \S+closed/, complaint);
    writeWish(box.repo, 'closed', [{ checks: ['test -f cached.txt'] }]);
    await box.json(['team', 'create', 'closed', '--wish', 'closed', '--trust']);
    assert.deepEqual(offeredIn((await waitForEnd(box, 'closed')).refused), [cache]);
    await box.json(['team', 'continue', 'closed']);
    await complaint.reached();
    await waitForStatus(
      box,
      'closed',
      ({ phase, groups }) => phase === 'active' && groups[0].state === 'working',
    );
    assert.ok(!existsSync(path.join(cache, 'used')));
  });
});
