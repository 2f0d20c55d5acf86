import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { addressOf } from '../../controller/system/git/address';
import { resolveBase } from '../../controller/system/git/base';
import { Remotes } from '../../controller/system/git/remotes';
import { Git } from '../../controller/system/git/run';
import { routeOf } from '../../controller/work/wishes/route';
import { freshBase } from '../../controller/work/wishes/upstream';
import { TeamsFixture } from './teams-fixture';

describe('remotes', function () {
  this.timeout(120_000);
  const fixture = new TeamsFixture();
  const git = (cwd: string, ...args: string[]) => fixture.repos.git(cwd, args);

  it('are placed by their URLs', () => {
    for (const url of [
      'https://github.com/acme/app',
      'https://me:word@GitHub.com/acme/app.git/',
      'git@github.com:acme/app.git',
      'github.com:/acme/app',
      'ssh://git@ssh.github.com:443/acme/app.git',
    ]) {
      const { host, path } = addressOf(url)!;
      assert.equal(`${host}/${path}`, 'github.com/acme/app', url);
    }
    for (const url of ['/srv/app.git', '../a:b/app', 'file:///srv/app'])
      assert.equal(addressOf(url), null, url);
  });

  describe('take the pull request and the push', () => {
    const [parent, mine, theirs] = ['acme', 'me', 'ann'].map(
      (owner) => `https://github.com/${owner}/app.git`,
    );
    const fork = { origin: mine, upstream: parent };
    const cases: [string, Record<string, string>, Record<string, string>, string][] = [
      ['alone, under any name', { hub: parent }, {}, 'hub hub'],
      ['as upstream and origin', fork, {}, 'upstream origin'],
      ['as origin and fork', { origin: parent, fork: mine }, { 'branch.main.remote': 'fork' }, 'origin fork'],
      ['as upstream and the only other', { me: mine, upstream: parent }, {}, 'upstream me'],
      ['as origin beside a colleague', { ann: theirs, origin: parent }, {}, 'origin origin'],
      ['by remote.pushDefault', { origin: parent, me: mine }, { 'remote.pushDefault': 'me' }, 'origin me'],
      [
        'by what main pulls from',
        { origin: mine, acme: parent },
        { 'branch.main.remote': 'acme' },
        'acme origin',
      ],
      ["by main's pushRemote", { origin: parent, me: mine }, { 'branch.main.pushRemote': 'me' }, 'origin me'],
      [
        'past a pushRemote that bars pushes',
        fork,
        { 'branch.main.pushRemote': 'no_push' },
        'upstream origin',
      ],
      [
        "by the team's branch before all",
        { ...fork, ann: theirs },
        { 'remote.pushDefault': 'origin', 'branch.team/x.pushRemote': 'ann' },
        'upstream ann',
      ],
      [
        'past a branch that follows its base',
        fork,
        { 'branch.team/x.remote': 'upstream', 'branch.team/x.merge': 'refs/heads/main' },
        'upstream origin',
      ],
      ["by gh's default", fork, { 'remote.origin.gh-resolved': 'base' }, 'origin origin'],
      [
        "by gh's default without a remote",
        { origin: mine },
        { 'remote.origin.gh-resolved': 'acme/app' },
        'acme origin',
      ],
      [
        'past an upstream on another server',
        { ...fork, origin: 'git@git.example.invalid:a/app' },
        {},
        'origin origin',
      ],
      [
        'through insteadOf',
        { ...fork, origin: 'hub:me/app' },
        { 'url.git@github.com:.insteadOf': 'hub:' },
        'upstream origin',
      ],
      ["through an alias in ssh's settings", { ...fork, origin: 'git@work:me/app' }, {}, 'upstream origin'],
    ];
    for (const [name, urls, settings, expected] of cases) {
      it(name, async () => {
        const repo = fixture.repos.empty();
        for (const entry of Object.entries(urls)) git(repo, 'remote', 'add', ...entry);
        for (const entry of Object.entries(settings)) git(repo, 'config', ...entry);
        // The real ssh takes its settings from the account's home, whatever HOME says.
        writeFileSync(path.join(repo, 'hosts'), 'Host work\n  HostName github.com\n');
        writeFileSync(
          path.join(repo, 'ssh'),
          '#!/bin/sh\nPATH=${PATH#*:} exec ssh -F "${0%/*}/hosts" "$@"\n',
          { mode: 0o755 },
        );
        const remotes = await Remotes.of(
          new Git(repo, { ...process.env, PATH: `${repo}:${process.env.PATH}` }),
        );
        const [source] = await remotes.sourcesOf(undefined);
        assert.equal(
          `${source.name} ${(await remotes.destinationOf('team/x', 'main', source)).name}`,
          expected,
        );
      });
    }
  });

  describe('of a stale fork', () => {
    let [parent, fork, clone, stale, fresh] = ['', '', '', '', ''];
    async function baseOf(asked?: string) {
      const { remote, branch, commit } = await resolveBase(new Git(clone), asked);
      return [`${remote?.name}/${branch}`, commit];
    }
    async function start(params: object = {}) {
      const { teams, create } = await fixture.boot();
      const { warnings } = await create(clone, 'x', { spawn: false, ...params });
      const team = teams.get('x');
      const route = async () =>
        Object.values((await routeOf(teams.gitOf(team), team))!).map(({ name }) => name);
      return { teams, team, warnings, route, base: () => freshBase(teams, teams.gitOf(team), team) };
    }
    beforeEach(() => {
      parent = fixture.repos.create();
      fork = fixture.repos.clone(parent, '--bare');
      clone = fixture.repos.clone(fork);
      git(clone, 'remote', 'add', 'upstream', parent);
      stale = git(clone, 'rev-parse', 'HEAD');
      fresh = fixture.repos.commit(parent);
    });

    it('give the base from the parent, unless another is named or only the fork has it', async () => {
      git(fork, 'branch', 'mine');
      for (const asked of [undefined, 'main', 'upstream/main'])
        assert.deepEqual(await baseOf(asked), ['upstream/main', fresh]);
      assert.deepEqual(await baseOf('origin/main'), ['origin/main', stale]);
      assert.deepEqual(await baseOf('mine'), ['origin/mine', stale]);
      git(clone, 'branch', 'mine', 'origin/mine');
      await assert.rejects(baseOf('upstream/mine'), { code: 'not_found' });
    });

    it('keep a branch that only the fork has in the fork', async () => {
      git(fork, 'branch', 'mine');
      const { route, base } = await start({ base: 'mine' });
      assert.deepEqual([await base(), await route()], [stale, ['origin', 'origin']]);
    });

    it('warn when the parent is out of reach, and never pass an old base for the current one', async () => {
      git(clone, 'fetch', 'upstream');
      git(clone, 'remote', 'set-url', 'upstream', `${parent}-gone`);
      const { team, warnings, base } = await start();
      assert.equal(team.baseCommit, fresh);
      assert.match(
        warnings.join(),
        /Could not fetch from upstream, so the base is upstream\/main as it was last fetched/,
      );
      await assert.rejects(base(), /Could not fetch main from upstream/);
      git(clone, 'remote', 'set-url', 'upstream', parent);
      const newer = fixture.repos.commit(parent);
      assert.equal(await base(), newer);
      git(parent, 'branch', '-m', 'trunk');
      await assert.rejects(base(), /upstream no longer has main/);
    });

    it('are tried again when a fetch fails once', async () => {
      const { base } = await start();
      const tried = fixture.repos.place('tried');
      git(
        clone,
        'config',
        'remote.upstream.uploadpack',
        `test -e ${tried} || { touch ${tried}; exit 1; }; git upload-pack`,
      );
      const newer = fixture.repos.commit(parent);
      assert.deepEqual([await base(), existsSync(tried)], [newer, true]);
    });

    it('are followed through the rename with which gh adds a fork', async () => {
      clone = fixture.repos.clone(parent);
      const { route } = await start();
      git(clone, 'remote', 'rename', 'origin', 'upstream');
      git(clone, 'remote', 'add', 'origin', fork);
      assert.deepEqual(await route(), ['upstream', 'origin']);
    });

    it('serve a team that was stored without them', async () => {
      const { teams, team, route, base } = await start({ base: 'origin/main' });
      await teams.update(team, { baseRemote: null, pr: 'https://github.com/me/app/pull/1' });
      assert.deepEqual([await base(), await route()], [stale, ['origin', 'origin']]);
      await teams.update(team, { pr: null });
      assert.deepEqual([await base(), await route()], [fresh, ['upstream', 'origin']]);
    });
  });

  for (const flags of [['--single-branch'], ['--depth=1'], ['--mirror']]) {
    it(`are fetched into a clone with ${flags} without a change to the user's tags, branches or FETCH_HEAD`, async () => {
      const origin = fixture.repos.create();
      fixture.repos.commit(origin);
      const clone = fixture.repos.clone(`file://${origin}`, ...flags);
      git(clone, 'tag', 'private');
      git(clone, 'branch', 'private');
      git(clone, 'update-ref', 'refs/remotes/origin/gone', 'HEAD');
      for (const key of ['fetch.prune', 'fetch.pruneTags']) git(clone, 'config', key, 'true');
      git(clone, 'config', 'remote.origin.tagOpt', '--tags');
      const state = () => [
        git(clone, 'for-each-ref', 'refs/heads', 'refs/tags', 'refs/remotes/origin/gone'),
        git(clone, 'rev-list', '--count', 'main'),
        existsSync(path.join(git(clone, 'rev-parse', '--absolute-git-dir'), 'FETCH_HEAD')),
      ];
      const before = state();
      const { teams, create } = await fixture.boot();
      git(origin, 'checkout', '-b', 'release');
      const first = fixture.repos.commit(origin);
      await create(clone, 'x', { spawn: false, base: 'release' });
      const team = teams.get('x');
      const second = fixture.repos.commit(origin);
      git(origin, 'tag', 'v2');
      assert.deepEqual([team.baseCommit, await freshBase(teams, teams.gitOf(team), team)], [first, second]);
      const [refs, ...rest] = state();
      assert.deepEqual([String(refs).replace(/^.*team\/x\n/m, ''), ...rest], before);
    });
  }
});
