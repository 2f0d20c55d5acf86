import assert from 'node:assert/strict';
import { copyFileSync, existsSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import type { AgentView } from '../../protocol/agents';
import { asAgent, ask, pendingApproval, shell, spawnIdle, tell, useSandbox, waitFor } from '../rig';

describe('what an agent may have genie do', () => {
  const box = useSandbox({
    settings: { permissions: { approvers: ['reviewer'], allow: ['Bash(echo:*)'], deny: ['Bash(rm:*)'] } },
  });
  let worker: AgentView, peer: AgentView, reviewer: AgentView, terminal: AgentView;
  const replyTo = async (agent: AgentView, ...args: string[]) =>
    JSON.parse((await asAgent(box, agent, [...args, '--json'])).stdout);

  before(async () => {
    [worker, peer, reviewer, terminal] = await Promise.all([
      spawnIdle(box, 'worker', 'claude'),
      spawnIdle(box, 'peer', 'codex'),
      spawnIdle(box, 'reviewer', 'codex'),
      spawnIdle(box, 'terminal', 'shell'),
    ]);
  });

  it('needs an approval for whatever would run something or widen rights', async () => {
    await box.json(['team', 'create', 'theirs']);
    const cases: [string[], RegExp][] = [
      [['sessions', 'run', 'touch escaped'], /^touch escaped$/],
      [['sessions', 'run', 'genie spawn x'], /^genie spawn x$/],
      [['send', 'touch escaped', '--to', 'terminal'], /^touch escaped$/],
      [['sessions', 'send', terminal.link, 'echo a; touch escaped'], /touch escaped/],
      [['sessions', 'send', peer.link, ' !touch escaped'], /^touch escaped$/],
      [['sessions', 'send', peer.link, '/permissions'], /Type into "peer": \/permissions/],
      [['spawn', 'x', '--permission-mode', 'acceptEdits'], /permission mode acceptEdits/],
      [['spawn', 'x', '--provider', 'shell'], /as a shell/],
      [['spawn', 'x', '--cwd', box.home], /in .*home/],
      [['spawn', 'reviewer'], /right to allow/],
      [['spawn', 'team-lead', '--team', 'theirs'], /as team-lead of the team theirs/],
      [['spawn', 'x', '--extra-args', '--allowedTools', 'Bash'], /--allowedTools Bash/],
    ];
    for (const [args, preview] of cases) {
      const attempt = asAgent(box, worker, args);
      const approval = await waitFor(
        `an approval for ${args.join(' ')}`,
        async () => (await box.json(['approval', 'list']))[0],
      );
      assert.match(approval.tool_input_preview, preview);
      await box.json(['approval', 'resolve', approval.id, '--decision', 'deny', '--reason', '-'], {
        input: 'Not now\n',
      });
      assert.match((await attempt).stderr, /denied by cli: Not now/);
    }
    assert.equal((await box.json(['ls'])).length, 5);
    assert.equal(existsSync(path.join(box.repo, 'escaped')), false);
  });

  it('has its rules applied to what genie runs for it', async () => {
    const allowed = await replyTo(worker, 'sessions', 'run', 'echo fine', '--wait');
    assert.equal(allowed.exit_code, 0, JSON.stringify(allowed));
    assert.match((await replyTo(worker, 'sessions', 'run', 'echo; rm README.md')).message, /Bash\(rm:\*\)/);
    const attempt = replyTo(worker, 'sessions', 'run', 'touch allowed', '--wait');
    const approval = await waitFor('an approval', async () => (await box.json(['approval', 'list']))[0]);
    // A child is no way around its parent's limits.
    assert.match(
      (await replyTo(await box.agent('shell'), 'approval', 'resolve', approval.id, '--decision', 'allow'))
        .message,
      /ancestor's/,
    );
    await box.json(['approval', 'resolve', approval.id, '--decision', 'allow']);
    assert.equal((await attempt).exit_code, 0);
    assert.ok(existsSync(path.join(box.repo, 'allowed')));
  });

  it('starts no child of another kind with wider defaults, and no shell whose first line is denied', async () => {
    box.model.on('Write unasked', shell('touch by-child'));
    const child = await replyTo(worker, 'spawn', 'child', 'Write unasked', '--provider', 'codex');
    await box.waitForAgent(child.id, { activity: 'done' });
    assert.equal(existsSync(path.join(box.repo, 'by-child')), false);

    const attempt = replyTo(worker, 'spawn', 'helper', 'rm README.md', '--provider', 'shell');
    const approval = await waitFor('an approval', async () => (await box.json(['approval', 'list']))[0]);
    await box.json(['approval', 'resolve', approval.id, '--decision', 'allow']);
    assert.match((await attempt).message, /Bash\(rm:\*\)/);
  });

  it("reads a sibling's log by its path, but none of the user's own conversations", async () => {
    const { transcript } = await box.agent('child');
    const [personal, link] = [box.home, box.repo].map((folder) => path.join(folder, 'personal.jsonl'));
    copyFileSync(transcript!, personal);
    symlinkSync(personal, link);
    assert.equal((await replyTo(worker, 'history', '--log-file', transcript!)).firstPrompt, 'Write unasked');
    for (const file of [personal, link]) {
      assert.equal((await replyTo(worker, 'history', '--log-file', file, '--raw')).error, 'forbidden');
    }
  });

  it("answers a sibling's permission prompt only as an approver, and never its own", async () => {
    box.model.on('Two files', shell('touch one'), shell('touch two'));
    await tell(box, 'worker', 'Two files');
    const { id } = await pendingApproval(box, 'worker');
    const allow = ['approval', 'resolve', id, '--decision', 'allow'];
    assert.match((await replyTo(worker, ...allow)).message, /its own/);
    assert.match((await replyTo(worker, 'answer', 'worker', 'yes')).message, /its own/);
    for (const args of [allow, ['answer', 'worker', '1'], ['sessions', 'send', 'worker', 'yes']]) {
      assert.match((await replyTo(peer, ...args)).message, /permissions\.approvers/);
    }
    assert.match((await replyTo(reviewer, 'answer', 'worker', '2')).message, /more than this one call/);
    assert.match((await replyTo(reviewer, ...allow, '--always')).message, /may not add rules/);
    const keys = asAgent(box, peer, ['answer', 'worker', 'Enter']);
    const asked = await waitFor(
      'an approval',
      async () => (await box.json(['approval', 'list', '--agent', 'peer']))[0],
    );
    await box.json(['approval', 'resolve', asked.id, '--decision', 'deny']);
    assert.equal((await keys).code, 1);
    assert.equal(existsSync(path.join(box.repo, 'one')), false);

    assert.equal((await replyTo(reviewer, ...allow, '--by', 'someone-else')).decided_by, 'reviewer');
    await box.waitForAgent('worker', ({ prompt }) => prompt?.text.includes('touch two'));
    assert.equal((await replyTo(peer, 'answer', 'worker', 'no')).ok, true);
    await box.waitForAgent('worker', { activity: 'done' });
    assert.deepEqual(
      ['one', 'two'].map((name) => existsSync(path.join(box.repo, name))),
      [true, false],
    );
  });

  it('leaves no approval behind when a restart ends a request that is not repeated', async () => {
    box.model.on('Third file', shell('touch three'));
    await tell(box, 'worker', 'Third file');
    await pendingApproval(box, 'worker');
    const keys = asAgent(box, peer, ['answer', 'worker', 'Enter']);
    const asked = () => box.json(['approval', 'list', '--agent', 'peer']);
    await waitFor('an approval', async () => (await asked())[0]);
    await box.json(['controller', 'restart']);
    assert.deepEqual([(await keys).code, await asked()], [2, []]);
    await box.json(['answer', 'worker', 'no']);
    await box.waitForAgent('worker', { activity: 'done' });
  });

  it("answers a sibling's question and request, and manages only what it started", async () => {
    box.model.on('Choose', ask('Which?', ['This', 'That']));
    await tell(box, 'worker', 'Choose');
    await box.waitForAgent('worker', { reason: 'question' });
    assert.equal((await replyTo(peer, 'answer', 'worker', '2')).answered, true);

    const { id } = await replyTo(
      worker,
      'approval',
      'request',
      '--tool',
      'Deploy',
      '--input',
      'now',
      '--agent',
      'ci',
    );
    assert.equal(
      (await replyTo(worker, 'approval', 'resolve', id, '--decision', 'allow')).error,
      'forbidden',
    );
    assert.equal((await replyTo(peer, 'approval', 'resolve', id, '--decision', 'allow')).decided_by, 'peer');

    for (const args of [
      ['kill', 'peer'],
      ['stop', 'peer'],
      ['sessions', 'close', 'peer'],
      ['trust'],
      ['controller', 'stop'],
      ['budget', 'worker', '--tokens', '9'],
    ]) {
      assert.equal((await replyTo(worker, ...args)).error, 'forbidden', args.join(' '));
    }
    assert.equal((await replyTo(worker, 'kill', 'shell')).status, 'killed');
  });

  it('is an approver when the list of roles has a star', async () => {
    box.writeSettings({ permissions: { approvers: ['*'] } });
    const attempt = replyTo(worker, 'sessions', 'run', 'true', '--wait');
    const { id } = await waitFor(
      'an approval',
      async () => (await box.json(['approval', 'list', '--agent', 'worker']))[0],
    );
    assert.equal((await replyTo(peer, 'approval', 'resolve', id, '--decision', 'allow')).decided_by, 'peer');
    assert.equal((await attempt).exit_code, 0);
  });
});
