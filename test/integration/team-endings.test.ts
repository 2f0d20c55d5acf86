import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import type { Team } from '../../controller/entities/team';
import { clean } from '../../controller/work/wishes/clean';
import { writeFiles } from '../rig/cast';
import { fateOfBranch } from '../../protocol/endings';
import { from, TeamsFixture, type Booted } from './teams-fixture';

const lines = (changes: Record<number, string> = {}) =>
  `${Array.from({ length: 20 }, (_, at) => changes[at] ?? `line ${at}`).join('\n')}\n`;

describe('what a team leaves behind', () => {
  const fixture = new TeamsFixture();
  let genie: Booted;
  let app: string;
  let team: Team;

  const git = (cwd: string, ...args: string[]) => fixture.repos.git(cwd, args);
  const branches = () => git(app, 'branch', '--list', 'team/*', '--format=%(refname:short)');
  const disband = () => genie['teams/disband']({ team: 'a' }, from(app));
  function cleanUp(dryRun = false, agents: object[] = []) {
    const registry = { all: () => agents, running: () => [] };
    const deps: any = { ...genie, registry, lifecycle: { canResume: () => true } };
    return clean(deps, app, { dryRun, force: false });
  }
  function commit(cwd: string, text: string) {
    writeFiles(cwd, { 'shared.txt': text });
    git(cwd, 'add', '.');
    git(cwd, 'commit', '-m', 'Change it');
  }
  async function create() {
    await genie.create(app, 'a', { spawn: false });
    team = genie.teams.get('a');
  }
  /** Gives the repository that holds the base. */
  async function start({ hasRemote = false } = {}) {
    const origin = fixture.repos.create();
    commit(origin, lines());
    app = hasRemote ? fixture.repos.clone(origin) : origin;
    genie = await fixture.boot();
    await create();
    return origin;
  }
  function work() {
    commit(team.worktree, lines({ 10: 'first' }));
    commit(team.worktree, lines({ 10: 'second' }));
    fixture.repos.commit(team.worktree);
  }

  const FOLLOWS = [
    ['merge', 'main'],
    ['rebase', 'main'],
    ['reset', '--hard', 'main'],
    ['pull', '--ff-only', '.', 'main'],
  ];
  for (const follow of [['status'], ...FOLLOWS]) {
    it(`is not merged, and frees its name, after nothing but 'git ${follow.join(' ')}'`, async () => {
      await start();
      fixture.repos.commit(app);
      git(team.worktree, ...follow);
      const { teams, kept } = await cleanUp();
      assert.deepEqual([teams, kept], [[], []]);
      assert.deepEqual([(await disband()).isBranchKept, branches()], [false, '']);
      await create();
    });
  }

  it('keeps a branch that has commits, is checked out, or alone holds its base', async () => {
    await start();
    work();
    assert.deepEqual([(await disband()).isBranchKept, branches()], [true, 'team/a']);

    await start();
    git(team.worktree, 'checkout', '--detach');
    git(app, 'checkout', 'team/a');
    assert.equal((await disband()).isBranchKept, true);

    await start();
    git(app, 'reset', '--hard', 'HEAD~');
    assert.equal((await disband()).isBranchKept, true);
  });

  it('claims to have deleted only a branch that it did delete', async () => {
    await start();
    assert.match(fateOfBranch('team/a', await disband()), /is deleted/);
    await create();
    work();
    git(app, 'branch', '-m', 'team/a', 'feature');
    const result = await genie['teams/disband']({ team: 'a', force: true }, from(app));
    assert.match(fateOfBranch('team/a', result), /was not found/);
  });

  it('is kept by a dry run too, while its worktree has commits on another branch', async () => {
    await start();
    work();
    git(app, 'merge', 'team/a');
    git(team.worktree, 'checkout', '-b', 'side');
    commit(team.worktree, lines({ 10: 'third' }));
    const preview = await cleanUp(true);
    assert.match(preview.kept[0]!.reason, /1 commit that team\/a lacks/);
    assert.deepEqual(preview, await cleanUp());
  });

  /** Each brings the branch `work` into the checked-out base. */
  const MERGES: Record<string, (cwd: string) => void> = {
    'a fast-forward': (cwd) => git(cwd, 'merge', '--ff-only', 'work'),
    'a merge': (cwd) => git(cwd, 'merge', '--no-ff', 'work'),
    'a rebase': (cwd) => {
      commit(cwd, lines({ 8: 'nearby' }));
      git(cwd, 'cherry-pick', 'main..work');
    },
    'a squash': (cwd) => {
      commit(cwd, lines({ 8: 'nearby' }));
      git(cwd, 'merge', '--squash', 'work');
      git(cwd, 'commit', '-m', 'Squashed');
    },
  };
  for (const [how, merge] of Object.entries(MERGES)) {
    for (const hasRemote of [false, true]) {
      it(`is cleaned after ${how} ${hasRemote ? 'on the remote' : 'without a remote'}`, async () => {
        const origin = await start({ hasRemote });
        work();
        assert.deepEqual((await cleanUp()).teams, []);
        git(origin, 'fetch', app, 'team/a:work');
        merge(origin);
        commit(origin, lines({ 10: 'changed again since' }));

        const mergedInto = hasRemote ? 'origin/main' : 'main';
        const expected = [{ name: 'a', pr: null, mergedInto, agents: [], rescued: [] }];
        assert.deepEqual([(await cleanUp(true)).teams, existsSync(team.worktree)], [expected, true]);
        assert.deepEqual([(await cleanUp()).teams, existsSync(team.worktree)], [expected, false]);
      });
    }
  }

  it('stays while it has work beyond what was merged', async () => {
    await start({ hasRemote: true });
    work();
    git(app, 'merge', '--squash', 'team/a');
    git(app, 'commit', '-m', 'Squashed, and not pushed');
    assert.equal((await cleanUp(true)).teams[0]?.mergedInto, 'main');
    writeFiles(team.worktree, { 'shared.txt': lines({ 10: 'third' }) });
    assert.match((await cleanUp()).kept[0]!.reason, /uncommitted changes/);
    git(team.worktree, 'commit', '-am', 'More');
    assert.deepEqual([(await cleanUp()).teams, existsSync(team.worktree)], [[], true]);
  });

  for (const [how, merge] of Object.entries(MERGES).slice(2)) {
    it(`stays after ${how} that was reverted, until the revert is too`, async () => {
      await start();
      work();
      git(app, 'branch', 'work', 'team/a');
      const before = git(app, 'rev-parse', 'HEAD');
      merge(app);
      const landed = git(app, 'rev-list', 'HEAD', '--not', before).split('\n').slice(0, -1);
      git(app, 'revert', '--no-edit', ...landed);
      assert.deepEqual((await cleanUp(true)).teams, []);
      git(app, 'revert', '--no-edit', `HEAD~${landed.length}..`);
      commit(app, lines({ 10: 'changed again since' }));
      assert.equal((await cleanUp(true)).teams.length, 1);
    });
  }

  it('stays after a squash, if it has since changed only the indentation', async () => {
    await start();
    work();
    git(app, 'merge', '--squash', 'team/a');
    git(app, 'commit', '-m', 'Squashed');
    commit(team.worktree, lines({ 10: '    second' }));
    assert.deepEqual([(await cleanUp()).teams, existsSync(team.worktree)], [[], true]);
  });

  it("stays while its wish runs, and then names the wish's agents that go with it", async () => {
    await start();
    work();
    git(app, 'merge', 'team/a');
    await genie.teams.update(team, { wish: 'login' });
    assert.deepEqual((await cleanUp()).kept, [{ name: 'a', reason: 'Its wish has not ended.' }]);
    await genie.teams.update(team, { phase: 'done' });
    const lead = {
      name: 'lead',
      role: 'team-lead',
      team: 'a',
      status: 'stopped',
      workspace: app,
      since: new Date(),
    };
    assert.deepEqual((await cleanUp(true, [lead])).teams[0]?.agents, ['lead']);
  });
});
