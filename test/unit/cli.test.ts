import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { Command } from 'commander';
import { z } from 'zod';
import { agentTable } from '../../cli/commands/ls';
import { lineOf } from '../../controller/state/agents/view';
import { register as registerSend } from '../../cli/commands/messages';
import { register as registerSpawn } from '../../cli/commands/spawn';
import { newRequestId } from '../../cli/session';

describe('genie spawn', () => {
  async function paramsOf(...args: string[]) {
    let sent: any;
    const request = async (_: string, params: object) => ((sent = params), { agent: {}, warnings: [] });
    const program = new Command().enablePositionalOptions();
    registerSpawn(program, { request, out: { result() {}, hint() {} } } as never);
    await program.parseAsync(['spawn', ...args], { from: 'user' });
    return JSON.parse(JSON.stringify({ ...sent, requestId: undefined }));
  }

  it('sends only what was asked for, so that settings decide the rest', async () => {
    assert.deepEqual(await paramsOf('a'), { name: 'a' });
    assert.deepEqual(
      await paramsOf('a', '--no-auto-resume', '--color', 'red', '--permission-mode', 'DONTASK'),
      {
        name: 'a',
        autoResume: false,
        color: 'red',
        permissionMode: 'dontAsk',
      },
    );
  });

  it('passes everything after --extra-args untouched', async () => {
    const extraArgs = ['--model', 'x', '--json', '--help', '--', '-', '', '--extra-args'];
    assert.deepEqual(await paramsOf('a', 'go', '--extra-args', ...extraArgs), {
      name: 'a',
      prompt: 'go',
      extraArgs,
    });
    assert.deepEqual((await paramsOf('a', '--extra-args=-v=1', '-x')).extraArgs, ['-v=1', '-x']);
    assert.deepEqual(await paramsOf('a', '--', '--extra-args'), { name: 'a', prompt: '--extra-args' });
  });
});

describe('genie send --wait', () => {
  afterEach(() => mock.restoreAll());

  it('counts time asleep toward no time-out', async () => {
    let now = 0;
    mock.method(Date, 'now', () => now);
    const states = ['sent', 'sent', 'delivered'];
    const request = async () => ((now += 3_600_000), { state: states.shift() });
    let printed: any;
    const program = new Command();
    registerSend(program, { request, out: { result: (value: object) => (printed = value) } } as never);
    await program.parseAsync(['send', 'hi', '--wait', '--timeout', '60000'], { from: 'user' });
    assert.equal(printed.state, 'delivered');
  });
});

describe('the table of agents', () => {
  const agent = {
    status: 'running',
    pane: '%1',
    provider: 'claude',
    model: null,
    team: null,
    workspace: '/a',
  };
  const render = (...agents: object[]) =>
    agentTable(agents.map((each) => lineOf({ ...agent, ...each } as never))).map((line) =>
      [line]
        .flat()
        .map((span) => (typeof span === 'string' ? span : span.text))
        .join(''),
    );

  it('says why an agent needs you or has failed, and lines up wide names', () => {
    assert.deepEqual(
      render(
        { name: '设计', activity: 'needs-you', reason: 'approval', prompt: { text: 'Run\n\x1b[2Jrm?' } },
        { name: 'fixer', status: 'failed', pane: null, team: 'auth', statusDetail: 'It crashed 3 times.' },
      ),
      [
        'AGENT  STATUS   PANE  PROVIDER  MODEL  ACTIVITY   TEAM',
        '设计   running  %1    claude    -      needs-you  (genie)',
        '  ↳ approval: Run \\x1b[2Jrm?',
        'fixer  failed   -     claude    -      -          auth',
        '  ↳ It crashed 3 times.',
      ],
    );
  });

  it('names the workspaces once there are several', () => {
    assert.match(
      render({ name: 'a' }, { name: 'a', workspace: '/b' }).join('\n'),
      /WORKSPACE\n.* \/a\n.* \/b$/,
    );
  });
});

describe('newRequestId', () => {
  it('makes distinct ids that the controller accepts', () => {
    const ids = Array.from({ length: 1000 }, newRequestId);
    assert.equal(new Set(z.array(z.uuid()).parse(ids)).size, 1000);
  });
});
