import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CheckpointView, Diff } from '../../protocol/checkpoints';
import { HOOK_PATIENCE_MS } from '../../protocol/hooks';
import {
  asAgent,
  connect,
  converse,
  draft,
  gate,
  press,
  pressUntil,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  unasked,
  useSandbox,
} from '../rig';

describe('checkpoints', () => {
  const box = useSandbox({ settings: { permissions: { deny: ['Read(secret.txt)'] } } });
  const list = (name: string) => box.json<CheckpointView[]>(['checkpoints', name]);
  const turns = async (name: string) => (await list(name)).map(({ prompt, files }) => [prompt, files]);
  const flag = (name: string) => path.join(box.root, name);
  const sh = (script: string, cwd: string) => execFileSync('sh', ['-ec', script], { cwd, env: box.env });
  const errorOf = async (...args: string[]) => JSON.parse((await box.genie([...args, '--json'])).stdout);

  // A git that can be made to stall or fail in the middle of a snapshot.
  before(() => {
    const git = realpathSync(path.join(box.bin, 'git'));
    const script = `
      if [ "$1" = diff-files ]; then
        while [ -e ${flag('slow')} ]; do sleep 0.1; done
        [ -e ${flag('broken')} ] && echo 'fatal: no luck' >&2 && exit 128
      fi
      exec ${git} "$@"`;
    box.putScript('git', script);
  });

  for (const provider of PROVIDERS) {
    describe(`of a ${provider} agent`, () => {
      let repo: string;
      const has = (file: string) => existsSync(path.join(repo, file));

      it('come before every turn, with its prompt and only the files that it changed', async () => {
        repo = box.makeRepo(provider);
        box.model.on('first job', shell('printf "one\\033[2J\\n" > a.txt'), say('Did the first.'));
        box.model.on('typed job', shell('echo two >> a.txt; echo b > b.txt'), say('Did the typed.'));
        const held = gate(say('Did the mailed.'));
        box.model.on('mailed job', shell('rm b.txt'), held);
        await box.json(['spawn', provider, 'first job', '--provider', provider, ...unasked(provider)], {
          cwd: repo,
        });
        const [{ id }] = await box.json(['ls'], { cwd: repo });
        const agent = await box.waitForAgent(id, { activity: 'done' });
        await list(id);

        writeFileSync(path.join(repo, 'mine.txt'), "a person's\n");
        await draft(box, agent, 'typed job');
        await pressUntil(box, agent, 'Enter', () => has('b.txt'));
        await box.waitForAgent(id, { activity: 'done' });
        // With a draft in the way, Claude Code's mail comes by its inbox socket.
        if (provider === 'claude') await draft(box, agent, 'half a line');
        await tell(box, id, 'mailed job\n[genie mail quoted]');
        await held.reached();
        const expected = [
          ['first job', ['a.txt']],
          ['typed job', ['a.txt', 'b.txt']],
          ['mailed job\n[genie mail quoted]', ['b.txt']],
        ];
        assert.deepEqual(await turns(id), expected);
        held.release();
        await box.waitForAgent(id, { activity: 'done' });
        if (provider === 'claude') await press(box, agent, 'C-u');

        const [first, second] = await list(id);
        const rest = readFileSync(second.transcript!).subarray(second.offset).toString();
        assert.deepEqual(
          [rest.includes('typed job'), rest.includes('> a.txt"'), rest.includes(second.turn!)],
          [true, false, true],
        );
        const { stdout } = await box.genie(['diff', id, '--turn', first.id]);
        assert.match(stdout, /^diff --git a\/a.txt b\/a.txt\n[^]*\n\+one\\x1b\[2J\n$/);
        const client = await connect(box);
        const sides = await client.request('checkpoints/file', { agent: id, turn: second.id, path: 'b.txt' });
        client.close();
        assert.deepEqual(sides, { before: '', after: 'b\n' });
        assert.equal(box.git(['log', '--all', '--oneline'], repo).trim().split('\n').length, 1);
      });

      const idOf = async (): Promise<string> => (await box.json(['ls'], { cwd: repo }))[0].id;

      it('hold the first tool for longer than a hook usually waits', async () => {
        const id = await idOf();
        box.model.on('slow job', shell('echo c > c.txt'), say('Done.'));
        writeFileSync(flag('slow'), '');
        await tell(box, id, 'slow job');
        await box.model.waitForRequest(
          (request) => request.provider === provider && request.latest.includes('slow job'),
        );
        // Time passing is the subject here.
        await sleep(HOOK_PATIENCE_MS + 1500);
        const hasRunEarly = has('c.txt');
        rmSync(flag('slow'));
        await box.waitForAgent(id, { activity: 'done' });
        assert.deepEqual([hasRunEarly, (await turns(id)).at(-1)], [false, ['slow job', ['c.txt']]]);
      });

      it('say so when a snapshot failed, or no controller ran, and the turn goes on', async () => {
        const id = await idOf();
        box.model.on('unlucky job', shell('echo d > d.txt'), say('Done.'));
        box.model.on('lonely job', shell('echo e > e.txt'), say('Done.'));
        writeFileSync(flag('broken'), '');
        await converse(box, id, 'unlucky job');
        rmSync(flag('broken'));
        const agent = await box.agent(id);
        await box.json(['controller', 'stop']);
        await draft(box, agent, 'lonely job');
        await pressUntil(box, agent, 'Enter', () => has('e.txt'));
        await box.json(['controller', 'start']);
        await box.waitForAgent(id, { activity: 'done' });

        const [unlucky, lonely] = (await list(id)).slice(-2);
        assert.ok(has('d.txt'));
        assert.match(unlucky.missed!, /no luck/);
        assert.deepEqual(
          [lonely.prompt, lonely.missed],
          ['lonely job', 'the turn began while no controller answered'],
        );
        assert.match((await errorOf('diff', id, '--turn', lonely.id)).message, /were not saved/);
        assert.equal((await errorOf('diff', id, '--turn', 'nonsense')).error, 'not_found');
        await box.json(['kill', id]);
      });
    });
  }

  it('are an error outside git, where turns go on', async () => {
    const folder = box.makeFolder('plain');
    box.trustInProviders(folder);
    const { id } = await box.json(['spawn', 'outside', 'Hello', '--provider', 'claude'], { cwd: folder });
    await box.waitForAgent(id, { activity: 'done' });
    for (const verb of ['checkpoints', 'diff'])
      assert.equal((await errorOf(verb, id)).error, 'not_a_repository');
    await box.json(['kill', id]);
  });

  it("show a team's whole work, and an agent only what it may read", async () => {
    const lib = box.makeRepo('lib');
    sh(
      `git -c protocol.file.allow=always submodule -q add ${lib} lib; echo old > place; git add -A; git commit -qm More`,
      box.repo,
    );
    const { worktree } = await box
      .json(['team', 'create', 'auth', '--no-spawn'])
      .then((made) => made.team ?? made);
    sh(
      `git -c protocol.file.allow=always submodule -q update --init; echo committed > 'a[1].txt'; git add -A; git commit -qm Work
       echo inner > lib/new.txt; echo hush > secret.txt; ln -s /etc/hosts link; touch README.md; rm place`,
      worktree,
    );
    mkdirSync(path.join(worktree, 'place'));
    writeFileSync(path.join(worktree, 'place/secret.txt'), 'hush\n');
    const index = () => readFileSync(path.join(box.repo, '.git/worktrees', path.basename(worktree), 'index'));
    const before = index();
    const added = ({ patch }: Diff) => patch.match(/^[+-](?![+-]).*/gm);
    const diff = await box.json<Diff>(['diff', 'auth']);
    assert.deepEqual(added(diff), ['+committed', '+/etc/hosts', '-old', '+hush', '+hush', '+inner']);
    assert.match(diff.patch, /^\+\+\+ b\/lib\/new.txt$/m);
    assert.deepEqual(index(), before);

    const reader = await spawnIdle(box, 'reader', 'claude');
    const seen: Diff = JSON.parse((await asAgent(box, reader, ['diff', 'auth', '--json'])).stdout);
    assert.deepEqual(added(seen), ['+committed', '+/etc/hosts', '-old', '+inner']);
    assert.match(seen.warnings[0], /may not read place\/secret.txt, secret.txt/);
    await box.json(['team', 'create', 'far', '--no-spawn'], { cwd: lib });
    assert.equal(
      JSON.parse((await asAgent(box, reader, ['diff', 'far', '--json'])).stdout).error,
      'forbidden',
    );
    assert.match((await errorOf('diff', 'nobody')).message, /There is no agent "nobody"/);
  });
});
