import assert from 'node:assert/strict';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { showTasks } from '../../controller/providers/claude/team-files';
import { gate, say, shell, together, tool, useSandbox, waitFor } from '../rig';
import { asAgent, converse, killController, spawnIdle, tell } from '../rig/agents';

describe('a team of Claude Code and Codex agents', () => {
  const box = useSandbox();
  // The longest name there is, since Claude Code draws it into the border of its input box.
  const AL = 'al'.padEnd(64, 'l');
  let lead, al, cy, claudeFolder;

  const requestsOf = (agent) =>
    box.model.requests.filter(({ system }) => system.includes(`agent "${agent.name}"`));
  /** How often the agent's conversation holds the text as mail. */
  const timesGot = (agent, text) =>
    JSON.stringify(requestsOf(agent).at(-1)?.body ?? '').split(`] ${text}`).length - 1;
  const gets = (agent, text) =>
    waitFor(`${agent.name} to get "${text}"`, () => timesGot(agent, text), {
      explain: () => box.explain(agent.name),
    });
  const atRest = (...agents) =>
    Promise.all(agents.map(({ name }) => box.waitForAgent(name, { activity: 'done' })));
  const mailOf = async (agent, text) =>
    (await box.json(['inbox', agent.name, '--all'])).filter(({ body }) => body === text);
  const native = (to, message) => tool('SendMessage', { to, summary: 'A note', message });
  const roster = () => JSON.parse(readFileSync(path.join(claudeFolder, 'teams/crew/config.json'), 'utf8'));

  before(async () => {
    claudeFolder = box.env.CLAUDE_CONFIG_DIR ?? path.join(box.home, '.claude');
    await box.json(['team', 'create', 'crew', '--trust']);
    await box.json(['spawn', 'term', '--provider', 'shell', '--team', 'crew']);
    cy = await spawnIdle(box, 'cy', 'codex', '--team', 'crew');
    al = await spawnIdle(box, AL, 'claude', '--team', 'crew');
    lead = await box.waitForAgent('team-lead', { activity: 'idle' });
  });

  it("brings a person's broadcast to each member once, across a kill of the controller, and none to a shell", async () => {
    const held = gate(say('Finished.'));
    box.model.on('Keep busy', held);
    await tell(box, 'cy', 'Keep busy');
    await held.reached();
    const sent = await box.json(['send', 'Hello all', '--to', 'team']);
    assert.equal(sent.state, 'queued');
    await Promise.all([gets(lead, 'Hello all'), gets(al, 'Hello all')]);
    await killController(box);
    held.release();
    await box.json(['controller', 'start']);
    await gets(cy, 'Hello all');

    // Mail keeps its order, so a second copy would be there by now.
    const last = await asAgent(box, lead, ['send', 'From the lead', '--to', 'team', '--wait']);
    assert.match(last.stdout, /^Delivered to team/, last.stderr);
    await Promise.all([gets(al, 'From the lead'), gets(cy, 'From the lead')]);
    assert.deepEqual(
      [lead, al, cy].map((agent) => timesGot(agent, 'Hello all')),
      [1, 1, 1],
    );
    assert.match(requestsOf(cy).at(-1).latest, /\[genie mail \w+ from team-lead to team\] From the lead/);
    assert.deepEqual(await mailOf(lead, 'From the lead'), []);
    assert.deepEqual(await box.json(['inbox', 'term', '--all']), []);
    assert.match(
      requestsOf(al)[0].system,
      /- team-lead \(team-lead, claude\)\n- term \(shell\)\n- cy \(codex\)/,
    );
  });

  it("brings a member's chat with the next turn or the inbox, and wakes nobody", async () => {
    await atRest(lead, al, cy);
    const before = box.model.requests.length;
    const term = await box.agent('term');
    assert.equal((await asAgent(box, term, ['send', 'By the way', '--to', 'team', '--wait'])).code, 0);
    const read = JSON.parse((await asAgent(box, lead, ['inbox', '--json'])).stdout);
    assert.deepEqual(
      read.map(({ from, via, body }) => [from, via, body]),
      [['term', 'team', 'By the way']],
    );
    assert.equal(box.model.requests.length, before);

    for (const agent of [al, cy]) {
      const held = gate(shell('ls'));
      box.model.on(`Work, ${agent.name}`, held, say('Worked.'));
      await tell(box, agent.name, `Work, ${agent.name}`);
      await held.reached();
      assert.equal(timesGot(agent, 'By the way'), 1);
      await asAgent(box, term, ['send', `Meanwhile ${agent.name}`, '--to', 'team']);
      held.release();
      await gets(agent, `Meanwhile ${agent.name}`);
      await atRest(agent);
    }
    await Promise.all([lead, al, cy].map((agent) => converse(box, agent.name, `Again, ${agent.name}`)));
    assert.deepEqual(
      [lead, al, cy].map((agent) => timesGot(agent, 'By the way')),
      [0, 1, 1],
    );
    for (const agent of [al, cy]) assert.equal((await mailOf(agent, 'By the way'))[0].state, 'delivered');
  });

  it('shows the chat in the CLI, as a tool and in a file that git ignores', async () => {
    const { child, output } = box.startGenie(['chat', '-f', '-n', '1', '--json']);
    await waitFor('the last line', () => output.stdout.includes('Meanwhile cy'));
    box.model.on(
      'Use the chat',
      tool('mcp__genie__send', { to: 'team', text: 'Two\nlines' }),
      tool('mcp__genie__chat', { last: 2 }),
      say('Used.'),
    );
    await converse(box, 'cy', 'Use the chat');
    assert.match(requestsOf(cy).at(-1).toolResults.at(-1).text, /Meanwhile cy.*Two/s);
    await waitFor('the new line', () => output.stdout.includes('Two'));
    child.kill();

    const lines = await box.json(['chat', '--team', 'CREW']);
    const parsed = (text) =>
      text
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
    assert.deepEqual(
      lines.map(({ from }) => from),
      ['user', 'team-lead', 'term', 'term', 'term', 'cy'],
    );
    assert.deepEqual(parsed(output.stdout), lines.slice(-2));
    assert.deepEqual(parsed(readFileSync(path.join(box.repo, '.genie/chat/crew.jsonl'), 'utf8')), lines);
    assert.equal((await box.git(['status', '--porcelain'])).trim(), '');
    assert.match((await box.genie(['chat', '-n', '1'])).stdout, /^cy .*\n {2}Two\n {2}lines\n$/);
    assert.match((await box.genie(['chat', '--team', 'crow'])).stderr, /no team "crow".*crew/);
    assert.equal((await box.genie(['send', ' ', '--to', 'team'])).code, 2);
  });

  it('turns a native SendMessage to a teammate into mail, and lets others through', async () => {
    box.model.on(
      'Write natively',
      together(
        native('cy', 'Native to Codex'),
        native('team-lead', 'Native to Claude'),
        native('team', 'Native to all'),
        native('term', 'touch hacked'),
        native('stranger', 'Native to nobody'),
      ),
      say('Written.'),
    );
    await converse(box, AL, 'Write natively');
    const results = requestsOf(al)
      .at(-1)
      .toolResults.slice(-5)
      .map(({ text }) => text)
      .join('\n');
    for (const told of [
      /Queued for cy/,
      /Queued for team-lead/,
      /Queued for the team/,
      /"term\\" is a shell/,
    ])
      assert.match(results, told);
    assert.match(results, /"success":false.*stranger/);
    assert.doesNotMatch(results, /genie\+/);
    await Promise.all([gets(cy, 'Native to Codex'), gets(lead, 'Native to Claude')]);
    assert.equal((await box.json(['chat', '-n', '1']))[0].body, 'Native to all');
  });

  it('keeps a native SendMessage while no controller runs', async () => {
    const held = gate(together(native('cy', 'Offline to Codex'), native('team-lead', 'Offline to Claude')));
    box.model.on('Write offline', held, say('Written.'));
    await tell(box, AL, 'Write offline');
    await held.reached();
    await box.json(['controller', 'stop']);
    held.release();
    const request = await box.model.waitForRequest(({ toolResults }) =>
      /is back/.test(toolResults.at(-1)?.text),
    );
    for (const { text } of request.toolResults.slice(-2)) assert.match(text, /"success":true.*Queued for/);

    await box.json(['controller', 'start']);
    await Promise.all([lead, cy].map((agent) => converse(box, agent.name, `Anything else, ${agent.name}?`)));
    for (const [agent, label] of [
      [cy, 'Codex'],
      [lead, 'Claude'],
    ]) {
      const conversation = JSON.stringify(requestsOf(agent).at(-1).body);
      for (const text of [`Native to ${label}`, `Offline to ${label}`])
        assert.equal(conversation.split(text).length - 1, 1, text);
    }
  });

  it("shares one task list, with the wish's tasks and the members' own", async () => {
    assert.deepEqual(
      roster().members.map(({ name }) => name),
      ['team-lead', 'term', 'cy', AL],
    );
    showTasks({ folder: claudeFolder, name: 'crew' }, roster().genieTeamId, [
      {
        id: '1',
        subject: 'Store tokens',
        description: 'd',
        status: 'in_progress',
        owner: 'cy',
        blockedBy: [],
      },
      { id: '2', subject: 'Refresh tokens', description: 'd', status: 'pending', blockedBy: ['1'] },
    ]);
    box.model.on('Add a task', tool('TaskCreate', { subject: 'My own', description: 'd' }), say('Added.'));
    box.model.on('List the tasks', tool('TaskList', {}), say('Listed.'));
    await converse(box, AL, 'Add a task');
    await converse(box, 'team-lead', 'List the tasks');
    const listed = requestsOf(lead).at(-1).toolResults.at(-1).text;
    for (const task of [/#3 .*My own/, /Store tokens \(cy\)/, /Refresh tokens.*blocked by #1/])
      assert.match(listed, task);
  });

  it('suspends a member although chat waits for it', async () => {
    await asAgent(box, al, ['send', 'No hurry', '--to', 'team']);
    box.writeSettings({ agents: { idleTimeout: 1 } });
    await box.waitForAgent('cy', { status: 'suspended' });
    assert.equal((await mailOf(cy, 'No hurry'))[0].state, 'queued');
  });

  it("removes Claude Code's files at disband", async () => {
    await box.json(['team', 'disband', 'crew']);
    assert.deepEqual(readdirSync(path.join(claudeFolder, 'teams')), []);
    assert.equal(existsSync(path.join(claudeFolder, 'tasks/crew')), false);
    assert.equal((await box.json(['chat', '--team', 'crew'])).at(-1).body, 'No hurry');
  });
});
