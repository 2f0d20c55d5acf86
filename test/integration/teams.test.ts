import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Team } from '../../controller/entities/team';
import { Worktree } from '../../controller/entities/worktree';
import { workspaceOf } from '../../controller/system/git/workspace';
import type { Store } from '../../controller/system/store/store';
import { GenieError } from '../../protocol/errors';
import type { GeniePaths } from '../../protocol/paths';
import type { Repositories } from '../rig/repositories';
import { from, TeamsFixture, type Booted } from './teams-fixture';

describe('teams and trust', () => {
  const fixture = new TeamsFixture();
  const boot = fixture.boot.bind(fixture);
  let repos: Repositories;
  let store: Store;
  let paths: GeniePaths;
  let genie: Booted;

  const traces = async (repository: string) => ({
    rows: await store.db.manager.countBy(Team, { host: paths.home }),
    worktrees: await store.db.manager.count(Worktree),
    listed: genie.teams.list(null),
    files: readdirSync(paths.home, { recursive: true }).filter((file) => /^(?!trash\/).*\//.test(file)),
    git:
      existsSync(`${repository}/.git`) &&
      [['for-each-ref'], ['worktree', 'list']].map((args) => repos.git(repository, args)),
  });
  const leavesNothing = async (repository: string, attempt: () => Promise<unknown>, error: object) => {
    const before = await traces(repository);
    await assert.rejects(attempt, error);
    assert.deepEqual(await traces(repository), before);
  };
  const configure = (repository: string, text: string) => {
    mkdirSync(`${repository}/.genie`, { recursive: true });
    writeFileSync(`${repository}/.genie/workspace.json`, text);
  };

  beforeEach(async () => {
    ({ repos, store, paths } = fixture);
    genie = await boot();
  });

  it("cuts a worktree from the fetched base, and leaves the user's checkout alone", async () => {
    const origin = repos.create();
    const clone = repos.clone(origin);
    const fresh = repos.commit(origin);
    writeFileSync(`${clone}/notes.txt`, 'mine');
    repos.git(clone, ['config', 'branch.autoSetupMerge', 'always']);
    const checkout = () =>
      [
        ['status', '-s'],
        ['log', '-1', '--format=%H'],
        ['branch', '--show-current'],
        ['config', '-l'],
      ].map((args) => repos.git(clone, args));
    const before = checkout();

    const { team, lead, warnings } = await genie.create(repos.root, 'auth-fix', {
      repo: path.relative(repos.root, clone),
    });

    assert.deepEqual(
      [team.worktree, team.branch, team.base, team.workspace, team.members, lead?.name, warnings],
      [
        `${paths.home}/worktrees/app/auth-fix`,
        'team/auth-fix',
        'main',
        clone,
        ['team-lead'],
        'team-lead',
        [],
      ],
    );
    assert.equal(repos.git(team.worktree, ['rev-parse', 'HEAD']), fresh);
    assert.equal(repos.git(team.worktree, ['status', '-sb']), '## team/auth-fix');
    assert.deepEqual(checkout(), before);
    assert.deepEqual(genie.events.at(-1), { type: 'team', workspace: clone, team });
    assert.deepEqual(JSON.parse(readFileSync(`${paths.home}/teams/auth-fix.json`, 'utf8')), team);
    const restarted = await boot();
    assert.deepEqual(await restarted['teams/list']({}, from(team.worktree)), [team]);
    assert.deepEqual(await restarted['teams/list']({}, from(origin)), []);
    assert.throws(() => restarted.teams.get('auth-fx'), {
      code: 'not_found',
      message: /Did you mean "auth-fix"/,
    });
  });

  it('takes the base from the flag, then the setting, and works offline', async () => {
    const origin = repos.create();
    const clone = repos.clone(origin);
    rmSync(origin, { recursive: true });
    repos.git(clone, ['branch', 'release']);
    configure(clone, '{"teams.base": "release"}');
    const { team, lead, warnings } = await genie.create(clone, 'a', { spawn: false });
    assert.deepEqual([team.base, lead, fixture.leads], ['release', null, []]);
    assert.match(warnings.join(), /Could not fetch/);
    assert.equal((await genie.create(clone, 'b', { base: 'main' })).team.base, 'main');
  });

  it('creates ten teams at once in two repositories of one name, and a contested name once', async () => {
    const clones = [repos.clone(repos.create()), repos.clone(repos.create())];
    const made = await Promise.all(
      Array.from({ length: 10 }, (_, n) => genie.create(clones[n % 2], `t${n}`)),
    );
    for (const { team } of made) assert.equal(await workspaceOf(team.worktree), team.workspace);
    assert.equal(new Set(made.map(({ team }) => path.dirname(team.worktree))).size, 2);
    const rivals = await Promise.allSettled([
      genie.create(clones[0], 'same'),
      genie.create(clones[1], 'SAME'),
    ]);
    assert.deepEqual(
      rivals.map((rival: any) => rival.reason?.code),
      [undefined, 'already_exists'],
    );
  });

  it('gives a repeated request its effect once, also after a restart', async () => {
    const repository = repos.create();
    const params = { requestId: randomUUID() };
    const [first, second] = await Promise.all([1, 2].map(() => genie.create(repository, 'a', params)));
    assert.deepEqual(second, first);
    assert.deepEqual((await (await boot()).create(repository, 'a', params)).team, first.team);
    assert.deepEqual(fixture.leads, ['a']);
  });

  it('announces a change of members, and nothing else about its agents', async () => {
    const { team } = await genie.create(repos.create(), 'a');
    const agentChanged = () =>
      genie.bus.publish({ type: 'agent', workspace: team.workspace, agent: { team: 'a' } as any });
    genie.events.length = 0;
    agentChanged();
    fixture.leads = [];
    agentChanged();
    assert.deepEqual(
      genie.events.flatMap((event) => event.team ?? []),
      [{ ...team, members: [] }],
    );
  });

  describe('a failed creation leaves nothing', () => {
    it('with a bad name', async () => {
      const repository = repos.create();
      for (const name of ['', '../up', 'a/b', '-f', 'a..b', 'a.lock', 'a.', 'a b', 'x'.repeat(65)]) {
        await leavesNothing(repository, () => genie.create(repository, name), { code: 'invalid_name' });
      }
    });

    for (const branch of ['team/a', 'team/A', 'team', 'team/a/1']) {
      it(`with the branch ${branch} in the way`, async () => {
        const repository = repos.create();
        repos.git(repository, ['branch', branch]);
        await leavesNothing(repository, () => genie.create(repository, 'a'), {
          code: 'already_exists',
          message: new RegExp(`branch ${branch} `),
        });
      });
    }

    it('with a folder in the way', async () => {
      const repository = repos.create();
      mkdirSync(`${paths.worktrees}/app/a/precious`, { recursive: true });
      await leavesNothing(repository, () => genie.create(repository, 'a'), { code: 'already_exists' });
    });

    it('without its base, a commit, a repository or git', async () => {
      const [repository, empty] = [repos.create(), repos.empty()];
      await leavesNothing(repository, () => genie.create(repository, 'a', { base: 'nope' }), {
        code: 'not_found',
      });
      await leavesNothing(empty, () => genie.create(empty, 'a'), { message: /no commits/ });
      await leavesNothing(repos.root, () => genie.create(repos.root, 'a'), { code: 'not_a_repository' });
      await leavesNothing(repository, () => genie.create(repository, 'a', { env: {} }), {
        code: 'git_missing',
      });
    });

    it('when a checkout hook fails', async () => {
      const repository = repos.create();
      repos.hook(repository, 'post-checkout', 'touch junk; echo lfs is missing >&2; exit 1');
      await leavesNothing(repository, () => genie.create(repository, 'a'), {
        code: 'git_failed',
        message: /lfs is missing/,
      });
    });

    for (const step of ['checkLead', 'spawnLead']) {
      it(`when ${step} fails`, async () => {
        const repository = repos.create();
        genie = await boot({ [step]: () => Promise.reject(new GenieError('tmux_missing', 'no tmux')) });
        await leavesNothing(repository, () => genie.create(repository, 'a'), { code: 'tmux_missing' });
        assert.equal((await genie.create(repository, 'a', { spawn: false })).team.name, 'a');
      });
    }
  });

  describe('after a kill during creation', () => {
    const interrupted = async (repository: string) => {
      const { team } = await genie.create(repository, 'a', { spawn: false });
      await store.db.manager.update(Team, { id: team.id }, { ready: false });
      rmSync(`${paths.home}/teams/a.json`);
      return team.worktree;
    };

    for (const [moment, rewind] of Object.entries<(repository: string, worktree: string) => unknown>({
      'before the worktree': (repository, worktree) =>
        repos.git(repository, ['worktree', 'remove', worktree]),
      'in the checkout': (repository) => {
        rmSync(`${repository}/.git/worktrees/a/index`);
        writeFileSync(`${repository}/.git/worktrees/a/locked`, 'initializing');
      },
      'after the checkout': () => {},
    })) {
      it(`undoes one that came ${moment}`, async () => {
        const repository = repos.create();
        const before = await traces(repository);
        rewind(repository, await interrupted(repository));
        genie = await boot();
        assert.deepEqual(await traces(repository), before);
      });
    }

    it('frees the name even if the repository is no longer one', async () => {
      const repository = repos.create();
      const others = await store.db.manager.count(Worktree);
      await interrupted(repository);
      rmSync(`${repository}/.git`, { recursive: true });
      genie = await boot();
      assert.deepEqual(await traces(repository), {
        rows: 0,
        worktrees: others,
        listed: [],
        files: [],
        git: false,
      });
    });

    it('keeps a worktree that somebody has worked in since', async () => {
      const worktree = await interrupted(repos.create());
      writeFileSync(`${worktree}/work.txt`, 'mine');
      assert.equal((await boot()).teams.get('a').worktree, worktree);
      assert.equal(readFileSync(`${worktree}/work.txt`, 'utf8'), 'mine');
    });
  });

  describe('trust', () => {
    let repository: string;
    const setup = () => genie.settings.forWorkspace(repository).settings.teams.setup;
    beforeEach(() => configure((repository = repos.create()), '{"teams": {"setup": "make"}}'));

    it('covers the values as shown, on this host, until it is revoked', async () => {
      const { state, values, fingerprint } = await genie['trust/show']({}, from(repository));
      assert.deepEqual(
        [state, values, setup()],
        ['untrusted', [{ file: '.genie/workspace.json', key: 'teams.setup', value: 'make' }], undefined],
      );
      await genie['trust/grant']({ fingerprint }, from(repository));
      assert.deepEqual(genie.granted, [repository]);
      assert.equal((await boot({}, 'another host')).settings.trust(repository).state, 'untrusted');

      genie = await boot();
      configure(repository, '// reworded\n{"Teams.Setup": "make", "agents.idleTimeout": 5}');
      assert.equal(setup(), 'make');
      configure(repository, '{"teams.setup": "make other"}');
      assert.deepEqual([genie.settings.trust(repository).state, setup()], ['changed', undefined]);
      await assert.rejects(async () => genie['trust/grant']({ fingerprint }, from(repository)), {
        code: 'invalid_state',
      });
      await genie['trust/grant']({}, from(repository));
      assert.equal(setup(), 'make other');

      await genie['trust/revoke']({}, from(repository));
      assert.equal(setup(), undefined);
      assert.equal((await boot()).settings.trust(repository).state, 'untrusted');
    });

    it('is not granted to a broken file', async () => {
      configure(repository, '{');
      await assert.rejects(async () => genie['trust/grant']({}, from(repository)), {
        code: 'invalid_settings',
      });
      assert.equal(genie.settings.trust(repository).state, 'untrusted');
    });

    it('is granted by a person and never by an agent, also through team create', async () => {
      for (const method of ['trust/grant', 'trust/revoke'] as const) {
        await assert.rejects(async () => genie[method]({}, from(repository, 'agent')), { code: 'forbidden' });
      }
      await leavesNothing(repository, () => genie.create(repository, 'a', { trust: true }, 'agent'), {
        code: 'forbidden',
      });
      assert.match((await genie.create(repository, 'a')).warnings.join(), /genie trust/);
      assert.deepEqual((await genie.create(repository, 'b', { trust: true })).warnings, []);
      assert.equal(setup(), 'make');
    });
  });
});
