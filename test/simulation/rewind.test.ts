// Fake agents in a real repository. Their provider has no means to go back, so their model is told what was undone.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { claude } from '../../controller/providers/claude';
import { atEveryStep, useSimulation, type FakeAgent, type Simulation } from '../rig/simulation';

function git(sim: Simulation, ...args: string[]): string {
  const env = {
    PATH: process.env.PATH,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_COMMITTER_DATE: new Date().toISOString(),
  };
  return execFileSync('git', args, { cwd: sim.workspace, env, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
}

function write(sim: Simulation, name: string, text = name): void {
  mkdirSync(path.dirname(path.join(sim.workspace, name)), { recursive: true });
  writeFileSync(path.join(sim.workspace, name), text);
}

const has = (sim: Simulation, name: string) => existsSync(path.join(sim.workspace, name));
const log = (sim: Simulation, ref = 'HEAD') =>
  git(sim, 'log', '--first-parent', '--format=%s', ref).split('\n').join(' ');

function commit(sim: Simulation, name: string): void {
  write(sim, name);
  git(sim, 'add', name);
  git(sim, 'commit', '-qm', name);
}

/** With `isOwn`, the folder is a team's worktree; else it is the user's checkout. */
async function setUp(sim: Simulation, isOwn = true): Promise<FakeAgent> {
  git(sim, 'init', '-qb', 'main');
  git(sim, 'config', 'user.name', 'Ann');
  git(sim, 'config', 'user.email', 'ann@example.invalid');
  commit(sim, 'base');
  git(sim, 'switch', '-qc', 'work');
  if (isOwn) await sim.addTeam('work');
  return sim.spawn('ada', 'claude');
}

/** Begins a turn in which one tool call does `work`, and returns its checkpoint. */
async function begin(sim: Simulation, agent: FakeAgent, text: string, work: () => void): Promise<string> {
  await sim.call('messages/send', { to: agent.id, text });
  await sim.pass(2000);
  const id = randomUUID();
  const line = (type: string, block: object) =>
    `${JSON.stringify({ type, timestamp: new Date(), message: { content: [block] } })}\n`;
  appendFileSync(agent.transcript, line('assistant', { type: 'text', text: `On it: ${text}` }));
  await sim.pass(100);
  appendFileSync(agent.transcript, line('assistant', { type: 'tool_use', id, name: 'Bash' }));
  work();
  appendFileSync(agent.transcript, line('user', { type: 'tool_result', tool_use_id: id }));
  return (await sim.call('checkpoints/list', { agent: agent.id })).at(-1).id;
}

async function turn(sim: Simulation, agent: FakeAgent, text: string, work = () => {}): Promise<string> {
  const id = await begin(sim, agent, text, work);
  agent.endTurn();
  await sim.pass(2000);
  return id;
}

const rewind = (sim: Simulation, to: string, more: object = {}, as?: FakeAgent) =>
  sim.call('rewinds/run', { agent: 'ada', to, ...more }, as);

describe('a rewind', function () {
  this.timeout(240_000);
  const simulate = useSimulation();
  const { copier } = claude;
  before(() => Object.assign(claude, { copier: undefined }));
  after(() => Object.assign(claude, { copier }));

  it('tells a model that keeps its turns what was undone, and marks those turns', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      await turn(sim, ada, 'Good');
      const to = await turn(sim, ada, 'Bad', () => (commit(sim, 'bad'), write(sim, 'base', 'spoilt')));
      const { conversation, undo } = await rewind(sim, to);
      await sim.pass(2000);
      assert.equal(conversation, 'told');
      assert.match(
        ada.heard.at(-1)!,
        /from genie\].*before the message that began "Bad"[^]*as they were: base\nFiles deleted: bad\nCommits taken off your branch: bad\n/,
      );
      const rewound = async () =>
        (await sim.call('transcripts/range', { agent: 'ada', count: 50 })).entries
          .filter(({ role, isRewound }) => role === 'user' && isRewound)
          .map(({ text }) => text.split('] ')[1].slice(0, 9));
      const marked = async () =>
        (await sim.call('checkpoints/list', { agent: 'ada' }))
          .filter(({ isRewound }) => isRewound)
          .map(({ prompt }) => prompt.slice(0, 9));
      assert.deepEqual([await rewound(), await marked()], [['Bad'], ['Bad']]);
      await rewind(sim, undo);
      await sim.pass(2000);
      assert.match(ada.heard.at(-1)!, /That rewind is taken back[^]*Commits back on your branch: bad/);
      assert.deepEqual([await rewound(), log(sim)], [['Your work'], 'bad base']);
      assert.deepEqual(await marked(), ['Your work']);
    }));

  it('ends a wait for the turn that it undoes', () =>
    simulate(async (sim) => {
      await setUp(sim);
      const waiting = sim.request('sessions/send', { link: 'ada', text: 'Work', wait: true });
      const ended = assert.rejects(waiting, { code: 'agent_gone', message: /was rewound/ });
      await sim.pass(2000);
      await rewind(sim, (await sim.call('checkpoints/list', { agent: 'ada' }))[0].id);
      await sim.time.until(ended);
    }));

  it('is finished once, wherever the controller is killed', async () => {
    const steps = await atEveryStep((step) =>
      simulate(async (sim) => {
        const ada = await setUp(sim);
        const to = await begin(sim, ada, 'Bad', () => (commit(sim, 'bad'), write(sim, 'loose')));
        ada.ask('rm -r src');
        await sim.pass(1000);
        await sim.call('messages/send', { to: 'ada', text: 'Queued' });
        const requestId = randomUUID();
        sim.killController(step);
        await rewind(sim, to, { requestId }).catch((error) => assert.equal(error.code, 'controller_lost'));
        const wasKilled = !sim.isControllerUp;
        await sim.restart();
        await sim.pass(3000);
        // Only before its intent is stored may it take the client's second request to begin.
        assert.equal(has(sim, 'loose'), step === 1);
        const { undo, files } = await rewind(sim, to, { requestId });
        for (let turns = 0; turns < 3; turns++) await sim.pass(2000).then(() => ada.endTurn());

        assert.deepEqual([log(sim), git(sim, 'status', '--porcelain'), files.length], ['base', '', 2]);
        const heard = ada.heard.map((text) => text.split('] ')[1].slice(0, 9));
        assert.deepEqual([heard, ada.ran, ada.harms], [['Bad', 'Your work', 'Queued'], [], []]);
        assert.deepEqual([(await sim.view(ada)).rewinds, await sim.call('approvals/list')], [1, []]);
        if (step % 5 === 0) {
          await rewind(sim, undo);
          assert.deepEqual([log(sim), has(sim, 'loose')], ['bad base', true]);
        }
        return { wasKilled };
      }),
    );
    assert.ok(steps > 10, `${steps} steps`);
  });

  it("leaves a person's commit and its files, and takes back the agent's that came after", () =>
    simulate(async (sim) => {
      const ada = await setUp(sim, false);
      const to = await turn(sim, ada, 'First', () => commit(sim, 'early'));
      commit(sim, 'anns');
      await turn(sim, ada, 'Second', () => commit(sim, 'late'));
      await assert.rejects(rewind(sim, to), {
        code: 'needs_force',
        message: /Someone else has committed since: \w{8} "anns"/,
      });
      const { commits, undo } = await rewind(sim, to, { force: true });
      assert.deepEqual(
        commits.map(({ subject }) => subject),
        ['late'],
      );
      assert.deepEqual([log(sim), git(sim, 'status', '--porcelain')], ['anns early base', ' D early']);
      await rewind(sim, undo, { force: true });
      assert.deepEqual([log(sim), git(sim, 'status', '--porcelain')], ['late anns early base', '']);
      assert.deepEqual((await rewind(sim, to, { force: true })).commits, commits);
    }));

  it('needs force for pushed or merged commits, but not for what the agent took in', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      git(sim, 'switch', '-q', 'main');
      commit(sim, 'upstream');
      git(sim, 'switch', '-q', 'work');
      const to = await turn(sim, ada, 'Work', () => (git(sim, 'merge', '-q', 'main'), commit(sim, 'own')));
      const preview = await sim.call('rewinds/preview', { agent: 'ada', to });
      assert.deepEqual([preview.needsForce, preview.commits.map(({ subject }) => subject)], [[], ['own']]);
      assert.match(preview.warnings.join(), /loses 1 commit taken in from other branches/);
      for (const ref of ['refs/remotes/origin/work', 'refs/heads/main']) {
        git(sim, 'update-ref', '-d', 'refs/remotes/origin/work');
        git(sim, 'update-ref', ref, 'HEAD');
        await assert.rejects(rewind(sim, to), {
          code: 'needs_force',
          message: /pushed or merged: \w{8} "own"/,
        });
      }
      await rewind(sim, to, { force: true });
      assert.deepEqual([log(sim), log(sim, 'main')], ['base', 'own upstream base']);
    }));

  it("needs force for a submodule's commits that are pushed, or someone else's", () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      const commitIn = (name: string, who = 'ann') =>
        git(
          sim,
          '-C',
          'lib',
          '-c',
          `user.email=${who}@example.invalid`,
          '-c',
          `user.name=${who}`,
          'commit',
          '-q',
          '--allow-empty',
          '-m',
          name,
        );
      git(sim, 'init', '-qb', 'main', 'lib');
      git(sim, '-C', 'lib', 'config', 'user.email', 'ann@example.invalid');
      commitIn('first');
      git(sim, 'add', 'lib');
      const to = await turn(sim, ada, 'Work', () => commitIn('own'));
      const objections = async () =>
        (await sim.call('rewinds/preview', { agent: 'ada', to })).needsForce.join();
      assert.equal(await objections(), '');
      git(sim, '-C', 'lib', 'update-ref', 'refs/remotes/origin/main', 'HEAD');
      assert.match(await objections(), /^Already pushed or merged: \w{8} "lib\/: own"/);
      commitIn('theirs', 'bob');
      await assert.rejects(rewind(sim, to), {
        code: 'needs_force',
        message: /Someone else.*"lib\/: theirs"/,
      });
      await rewind(sim, to, { force: true });
      assert.equal(git(sim, '-C', 'lib', 'log', '--format=%s'), 'first');
    }));

  it('needs force for work that genie has committed and squashed into the base', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      const to = await turn(sim, ada, 'Work', () => write(sim, 'left'));
      commit(sim, 'left');
      const merges = [{ tip: git(sim, 'rev-parse', 'HEAD'), commit: '0'.repeat(40), leftOut: [] }];
      await sim.updateTeam('work', { merges });
      await assert.rejects(rewind(sim, to), {
        code: 'needs_force',
        message: /^[^:]*pushed or merged: \w{8} "left"/,
      });
      await rewind(sim, to, { force: true });
      assert.deepEqual([log(sim), has(sim, 'left')], ['base', false]);
    }));

  it('leaves a branch that the agent switched to', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      const to = await turn(sim, ada, 'Wander', () => {
        commit(sim, 'here');
        git(sim, 'switch', '-q', 'main');
        commit(sim, 'there');
      });
      const { warnings } = await rewind(sim, to);
      assert.deepEqual(
        [git(sim, 'branch', '--show-current'), log(sim), log(sim, 'main')],
        ['work', 'base', 'there base'],
      );
      assert.deepEqual(warnings, ['The checkout goes back to work. The branch main stays as it is.']);
    }));

  it('refuses bad input, and does not even stop the agent', () =>
    simulate(async (sim) => {
      const early = await sim.spawn('early', 'claude');
      await assert.rejects(rewind(sim, '1234abcd', { agent: 'early' }), { code: 'not_a_repository' });
      await sim.call('agents/kill', { agent: early.id });
      const ada = await setUp(sim);
      const to = await turn(sim, ada, 'Work', () => commit(sim, 'own'));
      const bob = await sim.spawn('bob', 'claude');
      const bobs = await turn(sim, bob, 'Look');
      for (const id of ['nonsense', bobs])
        await assert.rejects(rewind(sim, id), { code: 'not_found', message: /has no checkpoint/ });
      await assert.rejects(rewind(sim, to), { code: 'needs_force', message: /shares its folder with bob,/ });
      git(sim, 'bisect', 'start');
      await assert.rejects(rewind(sim, to, { force: true }), {
        code: 'invalid_state',
        message: /in the middle of a bisection/,
      });
      await sim.call('agents/kill', { agent: 'bob' });
      await assert.rejects(rewind(sim, bobs, { agent: 'bob' }), { message: /was killed/ });
      assert.deepEqual([log(sim), ada.startedAt.length], ['own base', 1]);
    }));

  it('refuses in a rebase, a merge and a cherry-pick, and to go back into one', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      git(sim, 'switch', '-q', 'main');
      write(sim, 'base', 'theirs');
      git(sim, 'commit', '-qam', 'theirs');
      git(sim, 'switch', '-q', 'work');
      const to = await turn(
        sim,
        ada,
        'Work',
        () => (write(sim, 'base', 'own'), git(sim, 'commit', '-qam', 'own')),
      );
      const state = async () => [
        git(sim, 'status'),
        git(sim, 'diff'),
        (await sim.call('checkpoints/list', { agent: 'ada' })).length,
        ada.startedAt.length,
      ];
      for (const verb of ['rebase', 'merge', 'cherry-pick']) {
        assert.throws(() => git(sim, verb, 'main'), { stdout: /CONFLICT/ });
        const during = await turn(sim, ada, 'Resolve', () => write(sim, 'base', 'half resolved'));
        const before = await state();
        await assert.rejects(rewind(sim, to, { force: true }), {
          code: 'invalid_state',
          message: new RegExp(`is in the middle of a ${verb}. Finish or abort it first`),
        });
        assert.deepEqual(await state(), before);
        git(sim, 'add', 'base');
        git(sim, verb, '--abort');
        await assert.rejects(rewind(sim, during, { force: true }), {
          code: 'invalid_state',
          message: new RegExp(`was taken in the middle of a ${verb}`),
        });
      }
      await rewind(sim, to);
      assert.deepEqual([log(sim), git(sim, 'status', '--porcelain')], ['base', '']);
    }));

  it('counts an agent in a nested repository as a neighbour, and says what it could not bring back', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      const inner = path.join(sim.workspace, 'inner');
      git(sim, 'init', '-q', 'inner');
      write(sim, 'inner/file');
      const to = await turn(sim, ada, 'Look');
      const bob = await sim.spawn('bob', 'claude', { cwd: inner });
      await assert.rejects(rewind(sim, to), { code: 'needs_force', message: /shares its folder with bob,/ });
      await sim.call('agents/kill', { agent: bob.id });
      rmSync(inner, { recursive: true });
      const { warnings } = await rewind(sim, to, { force: true });
      assert.equal(has(sim, 'inner/file'), true);
      assert.match(warnings.join(), /inner\/\.git/);
    }));

  it('puts the files back as they were, and lets the agent go on, when git fails half way', () =>
    simulate(async (sim) => {
      const ada = await setUp(sim);
      const to = await begin(sim, ada, 'Work', () => commit(sim, 'own'));
      // A folder in the place of its log keeps the branch from moving.
      execFileSync('sh', ['-c', 'cd .git/logs/refs/heads && rm work && mkdir work && touch work/x'], {
        cwd: sim.workspace,
      });
      await assert.rejects(rewind(sim, to), { code: 'git_failed', message: /The files are as they were\.$/ });
      await sim.pass(2000);
      assert.deepEqual([log(sim), git(sim, 'status', '--porcelain')], ['own base', '']);
      assert.match(ada.heard.at(-1)!, /go on with your task/);
    }));

  describe('that an agent asks for', () => {
    async function setUpFamily(sim: Simulation, isOwn: boolean, permissionMode: string) {
      await sim.call('agents/kill', { agent: (await setUp(sim, isOwn)).id });
      const boss = await sim.spawn('boss', 'claude', { permissionMode });
      const { agent } = await sim.call('agents/spawn', { name: 'ada', provider: 'claude', env: {} }, boss);
      const ada = sim.agent(agent.id);
      return { boss, ada, to: await turn(sim, ada, 'Work', () => write(sim, 'base', 'changed')) };
    }
    const base = (sim: Simulation) => readFileSync(path.join(sim.workspace, 'base'), 'utf8');

    it("is never forced over the user's files, and is only for those that it manages", () =>
      simulate(async (sim) => {
        const { boss, ada, to } = await setUpFamily(sim, false, 'acceptEdits');
        await assert.rejects(rewind(sim, to, { force: true }, boss), {
          code: 'forbidden',
          message: /user's own checkout/,
        });
        await assert.rejects(rewind(sim, to, { force: true }, ada), {
          code: 'forbidden',
          message: /rewind itself/,
        });
        await assert.rejects(rewind(sim, to, { agent: 'boss' }, ada), {
          code: 'forbidden',
          message: /did not start/,
        });
        assert.equal(base(sim), 'changed');
      }));

    it("goes by its provider's rules, as a diff does, and asks before it changes a provider's settings", () =>
      simulate(async (sim) => {
        const { boss, to } = await setUpFamily(sim, true, 'acceptEdits');
        const deny = (rule: string) =>
          write(sim, '.claude/settings.json', JSON.stringify({ permissions: { deny: [rule] } }));
        const patches = async () => {
          const subjects = [{ agent: 'ada', turn: to }, { agent: 'ada' }];
          const diffs = await sim.time.until(
            Promise.all(subjects.map((subject) => sim.request('checkpoints/diff', subject, boss))),
          );
          return diffs.map(({ patch }) => patch.includes('+changed'));
        };
        await sim.updateTeam('work', { baseCommit: git(sim, 'rev-parse', 'HEAD') });
        deny('Read(./base)');
        assert.deepEqual(await patches(), [false, false]);
        deny('Edit(./base)');
        assert.deepEqual(await patches(), [true, true]);
        await assert.rejects(rewind(sim, to, { force: true }, boss), {
          code: 'forbidden',
          message: /rules of "boss"/,
        });
        deny('Bash(curl:*)');
        const asked = sim.request('rewinds/run', { agent: 'ada', to, force: true }, boss);
        const refused = assert.rejects(asked);
        await sim.pass(1000);
        const [approval] = await sim.call('approvals/list');
        assert.match(approval.tool_input.action, /\.claude\/settings\.json/);
        await sim.call('approvals/resolve', { id: approval.id, decision: 'deny' });
        await sim.time.until(refused);
        assert.deepEqual([base(sim), has(sim, '.claude/settings.json')], ['changed', true]);
      }));

    it('changes nothing that has come into it since its rights were checked', () =>
      simulate(async (sim) => {
        const { boss, to } = await setUpFamily(sim, true, 'manual');
        const refused = assert.rejects(
          sim.request('rewinds/run', { agent: 'ada', to, force: true }, boss),
          /has come to cover the file later/,
        );
        await sim.pass(1000);
        write(sim, 'later');
        const [approval] = await sim.call('approvals/list');
        await sim.call('approvals/resolve', { id: approval.id, decision: 'allow' });
        await sim.time.until(refused);
        assert.deepEqual([base(sim), has(sim, 'later')], ['changed', true]);
      }));

    it('goes by its own rules, and needs an approval if its edits do', () =>
      simulate(async (sim) => {
        const { boss, to } = await setUpFamily(sim, true, 'manual');
        const asked = sim.request('rewinds/run', { agent: 'ada', to, force: true }, boss);
        await sim.pass(1000);
        const [approval] = await sim.call('approvals/list');
        assert.deepEqual(
          [approval.tool_input, base(sim)],
          [{ action: `Rewind "ada" to ${to}, which changes base` }, 'changed'],
        );
        await sim.call('approvals/resolve', { id: approval.id, decision: 'allow' });
        const { undo } = await sim.time.until(asked);
        assert.equal(base(sim), 'base');
        sim.writeSettings({ permissions: { deny: ['Edit(base)'] } });
        await sim.pass(2000);
        await assert.rejects(rewind(sim, undo, { force: true }, boss), {
          code: 'forbidden',
          message: /rules of "boss"/,
        });
      }));
  });
});
