import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { Draft } from '../../controller/domain/commits/draft';
import { newRun, newTask, type Task } from '../../controller/domain/run';
import { catchUpDrafts } from '../../controller/work/wishes/commit-messages';
import { gitOf, worktreeLabelOf } from '../../controller/work/wishes/context';
import { afterFact, type Fact } from '../../controller/work/wishes/facts';
import { mergeForAgent } from '../../controller/work/wishes/steps/conflicts';
import { integrate } from '../../controller/work/wishes/steps/integration';
import { merge } from '../../controller/work/wishes/steps/submission';
import { TOKEN, writeFiles, type Files } from '../rig/cast';
import { CONVENTIONAL, HUSKY, LINT_HOOK, lintProblems, STRICT } from '../rig/commitlint';
import { needsSandbox } from '../rig/needs-sandbox';
import { TeamsFixture } from './teams-fixture';

describe("the messages of a wish's commits", function () {
  this.timeout(240_000);
  const fixture = new TeamsFixture();
  let repo: string;
  const git = (args: string[], cwd = repo) => fixture.repos.git(cwd, args);
  const hook = (name: string, script: string) => fixture.repos.hook(repo, name, script);
  const subjects = () => git(['log', '--topo-order', '--format=%s', 'main..team/crew']).split('\n').sort();
  const problems = () => lintProblems(repo, fixture.repos.env, 'main', 'team/crew');
  const fromAgent = (text: string): Draft => ({ text, by: 'agent' });
  /** Demands what no convention shows, and what no other commit tells. */
  const demandReview = () =>
    hook('commit-msg', `grep -q '^Seen: yes' "$1" || { echo 'Add Seen: yes'; exit 1; }`);

  function commit(files: Files, message: string, cwd = repo) {
    writeFiles(cwd, files);
    git(['add', '-A'], cwd);
    git(['-c', 'core.hooksPath=/dev/null', 'commit', '-m', message], cwd);
    return git(['rev-parse', 'HEAD'], cwd);
  }

  function lintWith(config: object) {
    commit({ '.commitlintrc.json': JSON.stringify(config), '.husky/commit-msg': LINT_HOOK }, 'Lint commits');
    execSync(HUSKY, { cwd: repo, env: fixture.repos.env });
    git(['config', 'core.hooksPath', path.join(repo, '.husky/_')]);
  }

  /** A run whose steps the test takes, in place of the engine and the agents. */
  async function start(titles: string[], { sandbox = false } = {}) {
    const booted = await fixture.boot();
    await booted.create(repo, 'crew', { spawn: false, sandbox });
    const team = booted.teams.get('crew');
    const current: any = { team, wish: { title: 'Add tokens', slug: 'tokens', context: '' } };
    current.run = newRun([], 'auto', []);
    const apply = (...facts: Fact[]) => void (current.run = facts.reduce(afterFact, current.run));
    const context: any = {
      ...booted,
      registry: { all: () => [], killed: async () => [] },
      current,
      signal: new AbortController().signal,
      report: apply,
    };

    async function assign(fields: Partial<Task> & { id: string }) {
      const assigned = newTask({
        kind: 'group',
        title: '',
        role: 'engineer',
        state: 'working',
        agent: 'a',
        ...fields,
      });
      current.run.tasks.push(assigned);
      const from = git(['rev-parse', team.branch]);
      const { path: tree } = await booted.worktrees.ensure(team, worktreeLabelOf(assigned), {
        from,
        branch: true,
      });
      const task = (): Task => current.run.tasks.find(({ id }: Task) => id === fields.id);
      async function done(files: Files, summary: string | null = null, message?: Draft) {
        writeFiles(tree, files);
        apply({ type: 'signalled-done', task: fields.id, summary, reason: null, message });
        while (task().state === 'validating') apply(...(await merge(context, task())));
        return current.run.outbox
          .splice(0)
          .map(({ body }: any) => body)
          .join('\n');
      }
      return { tree, task, done };
    }
    const groups = [];
    for (const [at, title] of titles.entries()) groups.push(await assign({ id: String(at + 1), title }));
    const finalCheck = async () => apply(...(await integrate(context, current.run.epoch)));
    return { groups, assign, finalCheck, apply, current, context };
  }

  beforeEach(() => (repo = fixture.repos.create()));
  afterEach(() => rmSync(fixture.paths.sandboxTemp, { recursive: true, force: true }));

  for (const [name, config, scoped] of [
    ['default', { extends: [CONVENTIONAL] }, (text: string) => text.replace(/\(\w+\)/, '')],
    ['strict', STRICT, (text: string) => text],
  ] as const) {
    it(`pass commitlint's ${name} rules for work, merges, a conflict, a fix and the base`, async () => {
      lintWith(config);
      const { groups, assign, finalCheck, context } = await start(['Token Table', 'Login Page', 'Logout']);
      const [one, two, three] = groups;
      await one.done({ 'api/tokens.js': '1\n' }, `Added the token table. ${'It is fine. '.repeat(20)}`);
      await two.done({ 'web/login.js': '1\n' }, 'All done');
      assert.match(
        await three.done({ 'web/login.js': '2\n' }, null, fromAgent('feat(web): log out')),
        /conflicts/,
      );
      await three.done({ 'web/login.js': '3\n' });

      const base = commit({ upstream: '1\n' }, 'Move on');
      const fix = await assign({ id: 'fix-1', kind: 'fix', title: 'Fix the findings', commit: base });
      const own = (await gitOf(context.teams, context.current.team)).at(fix.tree);
      assert.equal(await mergeForAgent(own, base, () => catchUpDrafts(context, fix.task(), base)), true);
      await fix.done({ 'api/tokens.js': '2\n' });
      commit({ upstream: '2\n' }, 'Move on');
      await finalCheck();

      assert.equal(problems(), '');
      const composed = [
        'feat(api): add the token table',
        'feat(web): login page',
        'chore(web): merge group 2: Login Page',
        'chore(api): merge team/crew into group 3',
        'chore(core): merge upstream changes into fix-1',
        'fix(api): address findings in Add tokens',
        'chore(core): merge main into team/crew',
      ];
      assert.deepEqual(subjects(), [...composed.map(scoped), 'feat(web): log out'].sort());
      for (const { task } of [...groups, fix])
        assert.deepEqual([task().state, task().failures], ['merged', 0]);
    });
  }

  describe('in the sandbox', () => {
    needsSandbox();

    it('pass for a squash and a force-pushed base, whose hooks run there', async () => {
      lintWith(STRICT);
      const marker = fixture.repos.place('marker');
      const script = `(touch ${marker}) 2>/dev/null || true\n${LINT_HOOK}printf '\\nLinted: yes\\n' >>"$1"\n`;
      commit({ '.husky/commit-msg': script }, 'Note the lint');
      commit({ leak: '1\n' }, 'To be removed');
      const { groups, finalCheck } = await start(['Token table'], { sandbox: true });
      const [{ tree, done }] = groups;
      commit({ 'api/a.js': `${TOKEN}\n` }, 'feat(api): try', tree);
      assert.match(
        await done({ 'api/a.js': '1\n' }, 'Stored the tokens'),
        /its commits must not be published/,
      );
      assert.match(await done({}, null, fromAgent('Stored')), /refused your message, "Stored"[^]*type-empty/);
      await done({});
      assert.deepEqual([problems(), subjects()], ['', ['feat(api): store the tokens']]);
      assert.match(git(['log', '-1', '--format=%B', 'team/crew']), /Linted: yes$/);

      git(['reset', '--hard', 'HEAD^']);
      commit({ other: '1\n' }, 'After the clean-up');
      await finalCheck();
      assert.deepEqual([problems(), subjects()], ['', ['feat(api): add tokens']]);
      assert.equal(existsSync(marker), false);
    });
  });

  it("cost no try when refused, and are named as genie's, the agent's or the user's", async () => {
    demandReview();
    const [{ done, task }] = (await start(['Token table'])).groups;
    assert.match(
      await done({ a: '1\n' }),
      /commit-msg hook refused genie's own message, "Token table"\.\nAdd Seen: yes[^]*no fault of yours[^]*--message/,
    );
    assert.match(await done({}, null, fromAgent('Mine')), /refused your message, "Mine"\.\nAdd Seen: yes/);
    await done({}, null, { text: 'Hers', by: 'person' });
    assert.equal(task().state, 'blocked');
    assert.match(
      task().reason!,
      /refused the user's message, "Hers"\.\nAdd Seen: yes[^]*genie done 1 --message/,
    );
    await done({}, null, fromAgent('Mine\n\nSeen: yes'));
    assert.deepEqual(
      [task().state, task().failures, task().attempts, subjects()],
      ['merged', 0, 1, ['Mine']],
    );
  });

  it('block a group whose agent never gives one that passes', async () => {
    demandReview();
    const [{ done, task }] = (await start(['Token table'])).groups;
    for (const state of ['working', 'working', 'working', 'blocked']) {
      await done({ a: '1\n' });
      assert.deepEqual([task().state, task().failures], [state, 0]);
    }
  });

  it('are not blamed when a hook refuses the content, and are kept for the next try', async () => {
    hook('pre-commit', 'git status >/dev/null; ! git grep --cached TODO');
    hook('commit-msg', 'true');
    hook('pre-merge-commit', '! git grep --cached DRAFT');
    const [one, two] = (await start(['One', 'Two'])).groups;
    assert.match(
      await one.done({ a: 'TODO\n' }, null, fromAgent('Mine')),
      /pre-commit hook refused the content[^]*a:TODO/,
    );
    await one.done({ a: '1\n' });
    assert.match(await two.done({ b: 'DRAFT\n' }), /pre-merge-commit hook refused the content[^]*b:DRAFT/);
    await two.done({ b: '1\n' }, 'Finished b');
    assert.deepEqual([one.task().failures, two.task().failures], [1, 1]);
    assert.deepEqual(subjects(), ['Merge group 2: Two', 'Mine', 'Two', 'Two']);
  });

  it("come from the agent for a group's merge, and from a person for the base, when genie's are refused", async () => {
    demandReview();
    const { groups, finalCheck, apply, current } = await start(['One', 'Two']);
    const [one, two] = groups;
    const seen = (header: string) => fromAgent(`${header}\n\nSeen: yes`);
    await one.done({ a: '1\n' }, null, seen('Add a'));
    assert.match(
      await two.done({ b: '1\n' }, null, seen('Add b')),
      /its merge[^]*genie's own message, "Merge group 2: Two"/,
    );
    await two.done({}, null, seen('Join a and b'));
    assert.deepEqual([two.task().state, two.task().failures], ['merged', 0]);

    commit({ upstream: '1\n' }, 'Move on');
    await finalCheck();
    assert.match(current.run.blocker, /needed for the merge of main[^]*genie's own message[^]*Add Seen: yes/);
    const goOn = (text: string) => {
      assert.equal(current.run.needsMessage, true);
      apply({ type: 'message-given', message: { text, by: 'person' } }, { type: 'continued', lost: [] });
      return finalCheck();
    };
    await goOn('Catch up');
    assert.match(current.run.blocker, /the user's message, "Catch up"/);
    await goOn('Catch up\n\nSeen: yes');
    assert.deepEqual(subjects(), ['Add a', 'Add b', 'Catch up', 'Join a and b']);
    assert.deepEqual(
      [current.run.validated, current.run.message],
      [git(['rev-parse', 'team/crew']), undefined],
    );

    git(['reset', '--hard', 'HEAD^']);
    commit({ other: '1\n' }, 'After the clean-up');
    await finalCheck();
    assert.match(current.run.blocker, /needed for the commit that holds all of the team's work/);
    await goOn('Add both\n\nSeen: yes');
    assert.deepEqual(subjects(), ['Add both']);
  });

  it("follow the team's accepted commits, or git's own wording, where the history shows no rule", async () => {
    hook('commit-msg', `head -1 "$1" | grep -qE '^OPS-[0-9]+: |^Merge branch'`);
    const { groups, finalCheck } = await start(['One', 'Two']);
    await groups[0].done({ a: '1\n' }, null, fromAgent('OPS-7: Add a'));
    await groups[1].done({ b: '1\n' }, 'Added b');
    hook('commit-msg', `grep -q '^Merge branch' "$1"`);
    commit({ upstream: '1\n' }, 'OPS-9: Move on');
    await finalCheck();
    assert.deepEqual(subjects(), [
      "Merge branch 'main' into team/crew",
      'OPS-7: Add a',
      'OPS-7: Add b',
      'OPS-7: Merge group 2: Two',
    ]);
  });

  it("stay text, whatever git's settings, and are signed off where the repository's are", async () => {
    for (const name of ['a', 'b', 'c'])
      commit({ [name]: '' }, `Add ${name}\n\nSigned-off-by: Bo <bo@example.invalid>`);
    writeFiles(repo, { '.git/template': 'From the template\n' });
    git(['config', 'commit.template', path.join(repo, '.git/template')]);
    git(['config', 'commit.cleanup', 'strip']);
    git(['config', 'merge.log', 'true']);
    const [one, two] = (await start(['One', 'Two'])).groups;
    const text = '--amend $(touch x)\n\n# Not a comment\n-m "Zoë"';
    const signOff = 'Signed-off-by: Genie Teams <genie@localhost>';
    const last = (revision = 'team/crew') => git(['log', '-1', '--format=%B', revision]);
    await one.done({ one: '' }, null, fromAgent(text));
    assert.equal(last(), `${text}\n\n${signOff}`);
    // With nothing left to commit, the message goes to the merge.
    writeFiles(two.tree, { two: '' });
    commit({}, 'Add two', two.tree);
    await two.done({}, null, fromAgent('#7 Join\n\n# Kept'));
    assert.equal(last(), `#7 Join\n\n# Kept\n\n${signOff}`);
  });

  it("leave no edit of a merge's hook for the checks to pass on", async () => {
    hook('pre-merge-commit', 'echo mended >a');
    const { groups, context } = await start(['One', 'Two']);
    await groups[0].done({ a: 'broken\n' });
    await groups[1].done({ b: '' });
    assert.equal(
      git(['status', '--porcelain'], context.worktrees.find(context.current.team, 'check').path),
      '',
    );
  });

  it('hold no secret of a title', async () => {
    const [{ done }] = (await start([`# Use ${TOKEN}`])).groups;
    await done({ a: '' });
    assert.deepEqual(subjects(), ['Use [secret removed]']);
  });
});
