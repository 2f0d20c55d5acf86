// The bridge, on a small fake agent.
import assert from 'node:assert/strict';
import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  crash,
  draft,
  pendingApproval,
  press,
  screenOf,
  spawnIdle,
  tell,
  useSandbox,
  waitFor,
  waitForScreen,
} from '../rig';
import { writeWish } from '../rig/wishes';

const FAKE = path.join(__dirname, '../rig/fake-acp.cjs');

describe('an agent from providers.<name>.acp', () => {
  const box = useSandbox({ env: { GENIE_ACP_START_MS: '5000' } });
  const has = (file: string) => existsSync(path.join(box.repo, file));
  const configure = (more = {}) => {
    const names = ['fake', 'exits', 'silent', 'stalls', 'flaky', 'version', 'signed-out'];
    const providers = names.map((name) => [name, { acp: ['node', FAKE, name, path.join(box.home, 'key')] }]);
    box.writeSettings({ providers: Object.fromEntries(providers), ...more });
  };
  const read = async (name: string) => (await box.genie(['read', name, '--all'])).stdout;
  const turn = async (text: string) => {
    await tell(box, 'ada', text);
    return box.waitForAgent('ada', { activity: 'done' });
  };

  before(async () => {
    configure();
    await spawnIdle(box, 'ada', 'fake');
  });

  it('gets its identity with its first prompt only, and idles in little memory', async () => {
    await turn('one');
    const { pid } = await turn('two');
    assert.equal((await read('ada')).split('You are the agent').length, 2);
    assert.match((await box.genie(['doctor'])).stdout, /fake .*found at/);
    const kilobytes = Number((await box.run('ps', ['-o', 'rss=', '-p', String(pid)])).stdout);
    assert.ok(kilobytes < 60 * 1024, `${kilobytes} kB`);
  });

  it('takes a pasted text as one prompt, and keeps it out of the way of mail', async () => {
    const agent = await box.agent('ada');
    await box.tmux(['set-buffer', 'first line\nsecond line', ';', 'paste-buffer', '-p', '-t', agent.pane!]);
    await waitForScreen(box, agent, 'second line');
    await turn('between');
    await press(box, agent, 'Enter');
    await waitForScreen(box, agent, 'heard ["first line\\nsecond line"]');
  });

  it('records the answers given in the pane, and takes no draft for one', async () => {
    const agent = await box.agent('ada');
    const trail = async () =>
      (await box.json(['approval', 'list', '--all']))
        .map((row: any) => `${row.tool_input_preview} ${row.decision} ${row.decided_by}`)
        .sort();
    await draft(box, agent, 'y');
    await tell(box, 'ada', 'run:touch no');
    await pendingApproval(box, 'ada');
    await press(box, agent, 'Enter');
    await waitForScreen(box, agent, 'It is sent once');
    await press(box, agent, 'n', 'Enter');
    await waitForScreen(box, agent, /outcome: id-reject_once[^]*heard .*"y"/);
    await tell(box, 'ada', 'run:touch yes');
    await pendingApproval(box, 'ada');
    await press(box, agent, '1', 'Enter');
    await waitForScreen(box, agent, 'outcome: id-allow_once');
    assert.deepEqual(['no', 'yes'].filter(has), ['yes']);
    assert.deepEqual(await trail(), ['touch no deny pane', 'touch yes allow pane']);
  });

  it('takes a reason after "no", and shows what became of a request', async () => {
    const agent = await box.agent('ada');
    await tell(box, 'ada', 'run:touch why');
    await pendingApproval(box, 'ada');
    await press(box, agent, 'no hurry', 'Enter', 'No, use the ladder', 'Enter');
    await waitForScreen(
      box,
      agent,
      /Not allowed[^]*heard .*Denied by the user: use the ladder[^]*"no hurry"/,
    );
  });

  it('breaks a line at Alt-Enter, and takes a path at the start for no command', async () => {
    const agent = await box.agent('ada');
    await press(box, agent, '/tmp/a', 'M-Enter', 'fails', 'Enter');
    await waitForScreen(box, agent, /heard .*no slash command/);
    await box.waitForAgent('ada', { activity: 'done' });
    assert.ok((await read('ada')).includes('"/tmp/a\\nfails"]'));
  });

  it('keeps a typed prompt that waits through a crash', async () => {
    const agent = await box.agent('ada');
    await tell(box, 'ada', 'run:touch never');
    await pendingApproval(box, 'ada');
    await press(box, agent, 'typed meanwhile', 'Enter');
    await waitForScreen(box, agent, /typed meanwhile\nIt is sent once/);
    await crash(agent.pid!);
    await waitFor('the prompt to be sent', async () =>
      /"typed meanwhile"[^]*have been resumed/.test(await read('ada')),
    );
    await box.waitForAgent('ada', { activity: 'done' });
  });

  it('never picks "always", even where that is the only way to allow', async () => {
    await tell(box, 'ada', 'always:touch ever');
    await pendingApproval(box, 'ada');
    await box.json(['answer', 'ada', 'yes']);
    await waitForScreen(box, await box.agent('ada'), 'outcome: cancelled');
    assert.equal(has('ever'), false);
  });

  it('goes on after stray text, unknown updates and a 20 MB one', async () => {
    const agent = await turn('mess:');
    assert.match(await screenOf(box, agent), /survived \\x1b\]0;title\\x07/);
    const log = readFileSync(agent.transcript!, 'utf8');
    assert.match(log, /prints other text.*debug: not JSON/);
    assert.match(log, /a message that genie does not know/);
    assert.match(log, /x… \[\d+ more characters\]/);
    assert.ok(log.length < 2 * 2 ** 20);
  });

  it('comes back after dying in a request, with the cause and the prompt that it lost', async () => {
    const { pid } = await box.agent('ada');
    await tell(box, 'ada', 'die:now');
    await box.waitForAgent('ada', (agent) => agent.pid !== pid && agent.activity === 'done');
    const said = await read('ada');
    assert.match(said, /fake exited with code 7[^]*cut short.*die:now/);
    assert.doesNotMatch(said, /replayed/);
  });

  it('takes a 20 MB reply, and says why it broke off at one that is larger than it can read @full', async () => {
    const { pid, transcript } = await turn('flood:20');
    assert.ok(statSync(transcript!).size < 4 * 2 ** 20);
    await tell(box, 'ada', 'flood:40');
    await box.waitForAgent('ada', (agent) => agent.pid !== pid && agent.activity === 'done');
    assert.match(readFileSync(transcript!, 'utf8'), /fake sent a message that is too large/);
  });

  it('leaves no approval open when it dies while it asks', async () => {
    const { pid } = await box.agent('ada');
    await tell(box, 'ada', 'doomed:fatal');
    await pendingApproval(box, 'ada');
    writeFileSync(path.join(box.repo, 'fatal'), '');
    await box.waitForAgent('ada', (agent) => agent.pid !== pid && agent.activity === 'done');
    assert.deepEqual([await box.json(['approval', 'list']), has('doomed')], [[], false]);
    assert.match(readFileSync((await box.agent('ada')).transcript!, 'utf8'), /fake exited with code 8/);
  });

  for (const [provider, cause] of [
    ['exits', /exited with code 3\. It printed: bad flag --acp/],
    ['silent', /did not answer initialize within 5 s.*Welcome!/],
    ['stalls', /did not answer session\/new within 5 s/],
    ['flaky', /exited with code 5/],
    ['version', /speaks version 99/],
  ] as const) {
    it(`fails with the cause: ${provider}${['stalls', 'flaky'].includes(provider) ? ' @full' : ''}`, async () => {
      await box.json(['spawn', provider, '--provider', provider]);
      assert.match((await box.waitForAgent(provider, { status: 'failed' })).statusDetail!, cause);
    });
  }

  it('is not harmed by those that failed, which leave no process behind', async () => {
    await turn('still there?');
    const fakes = async () =>
      (await box.run('ps', ['-Aww', '-o', 'args='])).stdout
        .split('\n')
        .filter((line) => line.includes(`${box.home}/key`));
    await waitFor('only its own process to be left', async () => (await fakes()).length === 1);
  });

  it('needs you until it is signed in, and then gets its prompt', async () => {
    await box.json(['spawn', 'guest', 'hello', '--provider', 'signed-out']);
    const { prompt } = await box.waitForAgent('guest', { activity: 'needs-you' });
    assert.match(prompt!.text, /is not signed in\. Sign in with its own program/);
    writeFileSync(path.join(box.home, 'key'), '');
    await box.json(['answer', 'guest', 'yes']);
    await box.waitForAgent('guest', { activity: 'done' });
  });

  it('is refused as a planner, and in a sandboxed wish before anything is made', async () => {
    const refusal = async (...args: string[]) => (await box.genie(args)).stderr;
    const wish = ['team', 'create', 'owls', '--sandbox', '--wish', 'owls'];
    writeWish(box.repo, 'owls', [{ validation: 'true' }]);
    assert.match(
      await refusal(...wish, '--provider', 'fake', '--no-spawn'),
      /can't make fake ask.*rights of a wish/,
    );
    await box.json(['agent', 'register', 'painter', '--role', 'engineer', '--provider', 'fake']);
    writeWish(box.repo, 'owls', [{ validation: 'true', agent: 'painter' }]);
    assert.match(await refusal(...wish), /can't make fake ask.*rights of a wish/);
    assert.deepEqual([await box.json(['team', 'ls']), box.git(['branch', '--list', 'team/*'])], [[], '']);
    configure({ agents: { defaults: { provider: 'opencode' } } });
    assert.match(await refusal('wish', 'new', 'bats', '--from', 'Add bats'), /planner can't run on OpenCode/);
  });

  it('starts OpenCode again when another start was setting up its database @full', async () => {
    const loses = `[ -e ~/raced ] || { touch ~/raced; echo 'Failed query: CREATE TABLE' >&2; exit 1; }`;
    // Its patience is for the fake agent, and too short for a real one.
    const env = { GENIE_ACP_START_MS: '90000' };
    box.writeSettings({
      providers: { opencode: { acp: [box.putScript('racer', `${loses}\nexec opencode acp`)] } },
    });
    await box.json(['spawn', 'late', '--provider', 'opencode', '--new-window'], { env });
    await box.waitForAgent('late', { activity: 'idle' });
    assert.ok(existsSync(path.join(box.home, 'raced')));
    await box.json(['kill', 'late']);
    configure();
  });

  it('is refused where genie would have to see every call', async () => {
    const refusal = async (...args: string[]) => (await box.genie(args)).stderr;
    const spawn = ['spawn', 'bob', '--provider'];
    assert.match(
      await refusal(...spawn, 'fake', '--permission-mode', 'plan'),
      /no permission mode|can't keep it to/,
    );
    assert.match(await refusal(...spawn, 'nonesuch'), /no provider "nonesuch".*gemini.*fake/);
    assert.match(await refusal(...spawn, 'gemini', '--extra-args', '--yolo'), /--yolo would let Gemini CLI/);
    assert.match(await refusal(...spawn, 'fake', '--sandbox'), /fake has no sandbox/);
    configure({ permissions: { deny: ['Bash(rm:*)'] } });
    assert.match(await refusal(...spawn, 'fake'), /can't keep it to the rule Bash\(rm:\*\)/);
    assert.match(
      (await box.genie(['send', 'late', '--to', 'ada', '--wait', '--timeout', '500'])).stderr,
      /Bash\(rm:\*\) to be lifted/,
    );
  });
});
