import assert from 'node:assert/strict';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../controller/support/programs';
import {
  connect,
  converse,
  crash,
  done,
  killAll,
  needsSandbox,
  pendingApproval,
  press,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  unasked,
  useSandbox,
  waitFor,
  waitForScreen,
  waitForStatus,
  writeWish,
  type ModelRequest,
} from '../rig';

for (const provider of PROVIDERS) {
  describe(`rewinding a ${provider} agent`, function () {
    this.timeout(120_000);
    const box = useSandbox();
    afterEach(() => killAll(box));

    const spawn = (name: string, ...flags: string[]) =>
      spawnIdle(box, name, provider, '--worktree', ...flags);
    const UNASKED = unasked(provider);
    const turnsIn = ({ userTexts }: ModelRequest) => userTexts.flatMap((text) => /turn-\w+/.exec(text) ?? []);
    const subjects = (cwd: string) => box.git(['log', '--format=%s'], cwd).split('\n').slice(0, -1);
    const commit = (name: string) =>
      `echo ${name} > ${name}.txt && git add ${name}.txt && git commit -qm ${name}`;
    const marks = async (name: string) =>
      (await box.json(['read', name, '--all'])).entries
        .filter(({ role, text }) => role === 'user' && text.includes('turn-'))
        .map(({ text, isRewound }) => `${/turn-\w+/.exec(text)![0]}${isRewound ? ' rewound' : ''}`);

    async function checkpointsOf(name: string) {
      const client = await connect(box);
      return client.request('checkpoints/list', { agent: name }).finally(() => client.close());
    }

    const checkpointOf = async (name: string, prompt: string) =>
      (await checkpointsOf(name)).find((one) => one.prompt === prompt)!.id;

    async function rewind(name: string, to: string) {
      const result = await box.json([
        'rewind',
        name,
        '--to',
        to.startsWith('turn-') ? await checkpointOf(name, to) : to,
      ]);
      await box.waitForAgent(name, { activity: 'idle' });
      return result;
    }

    it('puts back files, commits and conversation, for good, and can be undone', async () => {
      const { cwd } = await spawn('ada', ...UNASKED);
      box.model.on('turn-one', shell(commit('one')), say('Made one.'));
      box.model.on(
        'turn-two',
        shell(`${commit('two')} && rm README.md && echo x > loose.txt`),
        say('Made two.'),
      );
      const first = await converse(box, 'ada', 'turn-one');
      await converse(box, 'ada', 'turn-two');
      await converse(box, 'ada', 'turn-three');
      const { transcript } = await box.agent('ada');
      const written = readFileSync(transcript!, 'utf8');

      const result = await rewind('ada', 'turn-two');
      assert.deepEqual(result.files.map((file) => `${file.change} ${file.path}`).sort(), [
        'added README.md',
        'deleted loose.txt',
        'deleted two.txt',
      ]);
      assert.deepEqual(
        [result.conversation, result.commits.map(({ subject }) => subject)],
        ['rewound', ['two']],
      );
      assert.deepEqual([subjects(cwd), box.git(['status', '--porcelain'], cwd)], [['one'], '']);
      assert.ok(readFileSync(transcript!, 'utf8').startsWith(written));

      await box.json(['stop', 'ada']);
      await box.json(['resume', 'ada']);
      const { pid } = await box.waitForAgent('ada', { activity: 'idle' });
      await crash(pid!);
      await box.waitForAgent('ada', (agent) => agent.pid !== pid && agent.activity === 'idle');
      const next = await converse(box, 'ada', 'turn-four');
      assert.deepEqual([turnsIn(next), next.assistantTexts], [['turn-one', 'turn-four'], ['Made one.']]);
      assert.doesNotMatch(JSON.stringify(next.body), /two\.txt|turn-three/);
      assert.equal(next.model, first.model);
      assert.equal(next.system.split('You are the agent "ada"').length, 2);
      assert.deepEqual(await marks('ada'), [
        'turn-one',
        'turn-two rewound',
        'turn-three rewound',
        'turn-four',
      ]);
      assert.match((await box.genie(['read', 'ada'])).stdout, /^\[rewound\] assistant: Made two\.$/m);
      const { entries } = await box.json(['read', 'ada', '--all']);
      assert.deepEqual(
        (await box.json(['read', 'ada', '--from', `${entries.length}`])).entries,
        entries.slice(-1),
      );

      const undone = await rewind('ada', result.undo);
      assert.deepEqual(
        undone.restoredCommits.map(({ subject }) => subject),
        ['two'],
      );
      assert.deepEqual(subjects(cwd), ['two', 'one']);
      assert.match(box.git(['status', '--porcelain'], cwd), /D README.md\n\?\? loose.txt/);
      assert.deepEqual(turnsIn(await converse(box, 'ada', 'turn-five')), [
        'turn-one',
        'turn-two',
        'turn-three',
        'turn-five',
      ]);
      assert.deepEqual(await marks('ada'), [
        'turn-one',
        'turn-two',
        'turn-three',
        'turn-four rewound',
        'turn-five',
      ]);

      await rewind('ada', 'turn-one');
      box.model.on('turn-six', shell('echo six > six.txt'), say('Made six.'));
      const fresh = await converse(box, 'ada', 'turn-six');
      assert.deepEqual([turnsIn(fresh), fresh.model, subjects(cwd)], [['turn-six'], first.model, []]);
      assert.equal(fresh.system.split('You are the agent "ada"').length, 2);
      assert.ok(existsSync(path.join(cwd, 'six.txt')));

      const spent = box.model.totals(() => true);
      const summary = await waitFor('the last response to be logged', async () => {
        const found = await box.json(['history', 'ada']);
        return found.finalReply === 'Made six.' && found.outputTokens >= spent.outputTokens && found;
      });
      assert.deepEqual([summary.exchanges, summary.outputTokens], [1, spent.outputTokens]);
      const tokens = spent.inputTokens + spent.outputTokens + spent.cacheReadTokens + spent.cacheWriteTokens;
      await box.waitForAgent('ada', { tokens });
      assert.equal((await box.json(['search', '"Made one"', '--agent', 'ada'])).length, 1);
    });

    it('ends a busy turn first, keeps queued mail, and is finished by the next controller', async () => {
      const { cwd } = await spawn('bob', ...UNASKED);
      await converse(box, 'bob', 'turn-calm');
      box.model.on('turn-busy', shell(`${commit('busy')}; while :; do date > ticks.txt; sleep 0.05; done`));
      await tell(box, 'bob', 'turn-busy');
      await waitFor('the command to run', () => existsSync(path.join(cwd, 'ticks.txt')));
      const to = await checkpointOf('bob', 'turn-busy');

      // This git kills the controller between the files and the branch, once.
      const mark = path.join(box.root, 'killed');
      const script = `case "$*" in *update-ref*restore*) mkdir '${mark}' 2>/dev/null && kill -9 $PPID && exit 1;; esac`;
      const git = findProgram('git', process.env.PATH);
      box.putScript('git', `${script}\nexec '${git}' "$@"`);
      const rewinding = box.json(['rewind', 'bob', '--to', to]);
      await waitFor('the kill', () => existsSync(mark));
      await box.json(['send', 'turn-queued', '--to', 'bob']);
      const { undo } = await rewinding;

      assert.deepEqual(turnsIn(await box.model.waitForRequest('turn-queued')), ['turn-calm', 'turn-queued']);
      await box.waitForAgent('bob', { activity: 'done' });
      assert.deepEqual([subjects(cwd), box.git(['status', '--porcelain'], cwd)], [[], '']);
      assert.equal(
        box.model.requestsFor(
          ({ latest, toolResults }) => latest.includes('turn-busy') && toolResults.length === 0,
        ).length,
        1,
      );

      await box.json(['stop', 'bob']);
      assert.equal((await box.json(['rewind', 'bob', '--to', undo])).agent.status, 'stopped');
      assert.deepEqual([subjects(cwd), box.git(['status', '--porcelain'], cwd)], [['busy'], '?? ticks.txt']);
      await box.json(['resume', 'bob']);
      await box.waitForAgent('bob', { activity: 'idle' });
      assert.deepEqual(turnsIn(await converse(box, 'bob', 'turn-last')), [
        'turn-calm',
        'turn-busy',
        'turn-last',
      ]);
    });

    it("goes back across a compaction and a new conversation, closes a dialog, and spares the user's checkout @full", async () => {
      const agent = await spawnIdle(box, 'cy', provider);
      await converse(box, 'cy', 'turn-early');
      await converse(box, 'cy', 'turn-late');
      const earlier = box.model.requests.length;
      await box.json(['sessions', 'send', 'cy', '/compact']);
      await waitFor('the compaction', () => box.model.requests[earlier]?.usage);
      await waitForScreen(box, agent, /compacted/i);
      await converse(box, 'cy', 'turn-compacted');
      await box.json(['sessions', 'send', 'cy', '/clear']);
      await box.waitForAgent('cy', { activity: 'idle' });
      box.model.on('turn-asks', shell('touch asked.txt', { escalate: true }));
      await tell(box, 'cy', 'turn-asks');
      await pendingApproval(box, 'cy');
      const mine = path.join(box.repo, 'mine.txt');
      writeFileSync(mine, 'mine\n');

      const args = ['rewind', 'cy', '--to', await checkpointOf('cy', 'turn-late')];
      const [forPeople, asJson] = [await box.genie(args), await box.genie([...args, '--json'])];
      assert.deepEqual([forPeople.code, asJson.code], [1, 1]);
      assert.match(forPeople.stdout, /would:\n {2}delete mine\.txt\n/);
      assert.match(forPeople.stderr, /user's own checkout.*--force/);
      const { error, plan } = JSON.parse(asJson.stdout);
      assert.deepEqual([error, plan.files.map((file) => file.path)], ['needs_force', ['mine.txt']]);
      assert.deepEqual([existsSync(mine), (await box.agent('cy')).activity], [true, 'needs-you']);

      assert.match(
        (await box.genie([...args, '--force'])).stdout,
        /Undo it with 'genie rewind cy --to \w{8}'/,
      );
      await box.waitForAgent('cy', { activity: 'idle' });
      assert.deepEqual([existsSync(mine), await box.json(['approval', 'list'])], [false, []]);
      assert.deepEqual(turnsIn(await converse(box, 'cy', 'turn-again')), ['turn-early', 'turn-again']);
      assert.deepEqual(await marks('cy'), [
        'turn-early',
        ...['late', 'compacted', 'asks'].map((name) => `turn-${name} rewound`),
        'turn-again',
      ]);

      await box.json(['rewind', 'cy', '--force', '--to', await checkpointOf('cy', 'turn-compacted')]);
      await box.waitForAgent('cy', { activity: 'idle' });
      const compacted = JSON.stringify((await converse(box, 'cy', 'turn-final')).body);
      assert.match(compacted, /summary/i);
      assert.doesNotMatch(compacted, /turn-(compacted|asks|again)/);
    });

    it('keeps a mode and a model that were chosen after the checkpoint @full', async () => {
      const agent = await spawn('di');
      const mode = provider === 'claude' ? 'accept edits on' : 'Plan mode';
      await converse(box, 'di', 'turn-before');
      await press(box, agent, 'BTab');
      await waitForScreen(box, agent, mode);
      await converse(box, 'di', 'turn-after');
      for (const to of ['turn-after', 'turn-before']) {
        await rewind('di', to);
        await waitForScreen(box, await box.agent('di'), mode);
      }
      await converse(box, 'di', 'turn-old');
      const model = provider === 'claude' ? 'claude-haiku-4-5' : 'another-model';
      await box.json(['resume', 'di', '--model', model]);
      await converse(box, 'di', 'turn-new');
      await rewind('di', 'turn-new');
      assert.equal((await converse(box, 'di', 'turn-last')).model, model);
    });

    describe('in a wish', () => {
      needsSandbox();

      it('keeps its sandbox, and is refused once its work has merged @full', async () => {
        writeWish(box.repo, 'w', [{ validation: 'test -f good.txt && test ! -e bad.txt' }]);
        await box.json(['team', 'create', 'w', '--wish', 'w', '--provider', provider]);
        const name = 'engineer-1';
        const { cwd } = await box.waitForAgent(name, { activity: 'done' });
        box.model.on('turn-bad', shell(commit('bad')), say('Made it.'));
        await converse(box, name, 'turn-bad');
        const [brief] = await checkpointsOf(name);
        assert.match(
          (await box.genie(['rewind', name, '--to', brief.id])).stderr,
          /had no brief.*genie reset 1/,
        );

        const { commits, undo } = await rewind(name, 'turn-bad');
        assert.deepEqual([commits.map(({ subject }) => subject), subjects(cwd)], [['bad'], []]);
        const outside = path.join(box.repo, 'escaped.txt');
        box.model.on('turn-good', shell(`touch '${outside}'; ${commit('good')}`), done());
        await tell(box, name, 'turn-good');
        await waitForStatus(box, 'w', ({ groups }) => groups[0].state === 'merged');
        assert.equal(existsSync(outside), false);
        const late = await box.genie(['rewind', name, '--to', undo, '--force']);
        assert.deepEqual([late.code, /has been merged/.test(late.stderr)], [1, true], late.stderr);
      });
    });
  });
}
