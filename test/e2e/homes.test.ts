import assert from 'node:assert/strict';
import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { geniePaths } from '../../protocol/paths';
import {
  done,
  gate,
  PROVIDERS,
  say,
  shell,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  writeFile,
  writeWish,
  type Sandbox,
} from '../rig';
import { converse, spawnIdle, unasked } from '../rig/agents';
import { startPostgres, type Postgres } from '../rig/postgres';
import { isAlive } from '../rig/processes';

const panePids = async (box: Sandbox) =>
  (await box.tmux(['list-panes', '-a', '-f', '#{?pane_dead,0,1}', '-F', '#{pane_pid}']))
    .split('\n')
    .map(Number);
const serverPid = async (box: Sandbox) => Number(await box.tmux(['display-message', '-p', '#{pid}']));
const ended = (pids: number[]) => waitFor(`${pids.join(', ')} to end`, () => !pids.some(isAlive));

/** Copies the home while its controller is stopped, and returns the options that run genie on the copy. */
async function copyHome(box: Sandbox, name: string) {
  const env = { GENIE_HOME: path.join(box.root, name) };
  await box.json(['controller', 'stop']);
  assert.equal((await box.run('cp', ['-a', box.genieHome, env.GENIE_HOME])).code, 0);
  return { env };
}

function useHome(box: Sandbox, home: string): void {
  box.env.GENIE_HOME = box.genieHome = home;
  box.paths = geniePaths(box.env);
}

describe('a GENIE_HOME that is deleted', function () {
  this.timeout(200_000);
  const box = useSandbox();
  const spawnBoth = async () => {
    for (const provider of PROVIDERS) await spawnIdle(box, provider, provider, ...unasked(provider));
    return [...(await panePids(box)), await serverPid(box)];
  };
  const remove = () => {
    renameSync(box.genieHome, `${box.genieHome}.deleted`);
    rmSync(`${box.genieHome}.deleted`, { recursive: true, maxRetries: 3 });
  };

  it('takes its agents along, and what they have started', async () => {
    const pids = await spawnBoth();
    const file = path.join(box.root, 'daemon');
    box.model.on(
      'Serve',
      shell(`setsid nohup sleep 600 >/dev/null 2>&1 & echo $! > ${file}`),
      say('Serving'),
    );
    await converse(box, 'claude', 'Serve');
    const daemon = Number(readFileSync(file, 'utf8'));
    assert.ok(isAlive(daemon));
    const { pid } = await box.json(['controller', 'status']);
    remove();
    await ended([...pids, daemon, pid]);
  });

  it('does so without a controller too, and spares a new home in its place', async () => {
    const pids = await spawnBoth();
    await box.json(['controller', 'stop']);
    remove();
    const fresh = await spawnIdle(box, 'fresh', 'claude');
    await ended(pids);
    await converse(box, 'fresh', 'Still there?');
    assert.equal((await box.agent('fresh')).pane, fresh.pane);
  });
});

describe('a copy of a GENIE_HOME', function () {
  this.timeout(400_000);
  const box = useSandbox();

  it("leaves the original's agents, worktrees, branches and wish alone, as does a restored backup", async () => {
    writeWish(box.repo, 'busy', [{ validation: 'test -f part' }]);
    const held = gate(done());
    box.model.on('is group 1 of the wish', writeFile('part', '1\n'), held);
    box.model.on(/Review commit/, verdict('SHIP'));
    box.model.on(/text for the pull request/, done());
    await box.json(['team', 'create', 'busy', '--wish', 'busy', '--trust']);
    await held.reached();
    await spawnIdle(box, 'solo', 'codex');
    const { file } = await box.json(['db', 'backup']);
    const copy = await copyHome(box, 'copy');
    const restored = { env: { GENIE_HOME: path.join(box.root, 'restored') } };
    const state = async () => ({
      pids: [...(await panePids(box)), await serverPid(box)],
      worktrees: box.git(['worktree', 'list']),
      refs: box.git(['for-each-ref']),
      nativeTeams: (await box.run('find', [box.home, '-path', '*/.claude/teams/*'])).stdout,
    });
    const before = await state();

    const first = await box.genie(['ls'], copy);
    assert.ok(first.stderr.includes(`is a copy of the GENIE_HOME ${box.genieHome}`), first.stderr);
    await box.json(['db', 'restore', file, '--force'], restored);
    for (const other of [copy, restored]) {
      const agents = await box.json(['ls'], other);
      assert.deepEqual(
        agents.map(({ status }) => status),
        ['stopped', 'stopped', 'stopped'],
      );
      for (const args of [
        ['resume', 'solo'],
        ['team', 'continue', 'busy'],
        ['reset', '1', '--team', 'busy'],
      ])
        assert.match(
          (await box.genie(args, other)).stderr,
          /belongs to the GENIE_HOME that this one was copied or restored from/,
        );
      await box.json(['clean'], other);
      for (const { id } of agents) await box.json(['kill', id], other);
      assert.match((await box.json(['team', 'disband', 'busy', '--force'], other)).rescued[0], /untouched/);
      await box.json(['spawn', 'own'], other);
      await box.json(['controller', 'stop', '--agents'], other);
      assert.deepEqual(await state(), before);
    }

    await box.json(['controller', 'start']);
    held.release();
    assert.equal((await waitForEnd(box, 'busy')).phase, 'done');
    assert.equal(box.git(['show', 'team/busy:part']), '1');
  });

  it("takes the original's place once that is deleted", async () => {
    const { worktree } = (await box.json(['team', 'ls']))[0];
    const heir = await copyHome(box, 'heir');
    assert.deepEqual(await box.json(['team', 'ls'], heir), []);
    const pids = await panePids(box);
    rmSync(box.genieHome, { recursive: true, maxRetries: 3 });
    await ended(pids);
    const moved = worktree.replace(box.genieHome, heir.env.GENIE_HOME);
    useHome(box, heir.env.GENIE_HOME);
    await box.json(['controller', 'restart']);
    assert.equal((await box.genie(['ls'])).stderr, '');
    assert.equal((await box.json(['team', 'ls']))[0].worktree, moved);
    await box.json(['resume', 'solo']);
    await converse(box, 'solo', 'Welcome back');
  });
});

describe('a copy of a GENIE_HOME whose database is on a server', function () {
  this.timeout(200_000);
  const box = useSandbox({ emptyHome: true });
  let server: Postgres;
  before(async () => (server = await startPostgres()));
  after(() => server?.stop());

  it("does not start under the original's host name, and is a new host under another", async () => {
    const database = { url: await server.createDatabase() };
    box.writeSettings({ database });
    const { worktree } = await box
      .json(['team', 'create', 'crew', '--no-spawn'])
      .then(async () => (await box.json(['team', 'ls']))[0]);
    const copy = await copyHome(box, 'copy');
    const refused = await box.genie(['team', 'disband', 'crew', '--force'], copy);
    assert.deepEqual([refused.code, /of which this GENIE_HOME is a copy/.test(refused.stderr)], [1, true]);
    writeFileSync(geniePaths(copy.env).settings, JSON.stringify({ database, host: { name: 'copy' } }));
    await box.json(['controller', 'restart'], copy);
    assert.equal((await box.json(['hosts'], copy)).length, 2);
    assert.deepEqual([(await box.json(['team', 'ls']))[0].phase, existsSync(worktree)], ['active', true]);
  });
});

describe('a GENIE_HOME that is moved', function () {
  this.timeout(300_000);
  const box = useSandbox();

  it('goes on in its new place, with its worktrees, submodules and conversations', async () => {
    const local = ['-c', 'protocol.file.allow=always'];
    box.git([...local, 'submodule', 'add', box.makeRepo('library'), 'library']);
    box.git(['commit', '-qm', 'Add a library']);
    await box.json(['team', 'create', 'crew', '--no-spawn']);
    const { worktree } = (await box.json(['team', 'ls']))[0];
    box.git([...local, 'submodule', 'update', '--init'], worktree);
    writeFileSync(path.join(worktree, 'draft'), 'unsaved');
    for (const provider of PROVIDERS) {
      await spawnIdle(box, provider, provider, '--team', 'crew', ...unasked(provider));
      await converse(box, provider, `Remember ${provider}`);
    }
    const pids = await panePids(box);

    const home = path.join(box.makeFolder("new #1/it's"), 'genie');
    const moved = worktree.replace(box.genieHome, home);
    renameSync(box.genieHome, home);
    useHome(box, home);
    assert.equal((await box.genie(['ls'])).stderr.includes('copy'), false);
    await ended(pids);
    for (const provider of PROVIDERS) {
      await box.waitForAgent(provider, { cwd: moved, status: 'running' });
      box.model.on('Look around', shell(`cp draft seen-by-${provider}`), say('Seen'));
      const { userTexts } = await converse(box, provider, `Look around, ${provider}`);
      assert.ok(userTexts.some((text) => text.includes(`Remember ${provider}`)));
      assert.equal(readFileSync(path.join(moved, `seen-by-${provider}`), 'utf8'), 'unsaved');
    }
    assert.ok(box.git(['worktree', 'list', '--porcelain']).includes(`worktree ${moved}\n`));
    assert.equal(
      box.git(['rev-parse', '--show-toplevel'], path.join(moved, 'library')),
      path.join(moved, 'library'),
    );
    await box.json(['team', 'disband', 'crew', '--force']);
    assert.deepEqual([existsSync(moved), box.git(['worktree', 'list']).split('\n').length], [false, 1]);

    await spawnIdle(box, 'last', 'claude');
    const last = await panePids(box);
    await box.json(['controller', 'stop']);
    rmSync(home, { recursive: true, maxRetries: 3 });
    await ended(last);
  });
});
