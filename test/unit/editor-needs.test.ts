import assert from 'node:assert/strict';
import { Model } from '../../extension/model/model';
import { Needs } from '../../extension/model/needs';
import { wholeInput } from '../../protocol/approvals';
import { fitsInNotification } from '../../extension/wording/approval';
import { announcement, describeNeed } from '../../extension/wording/need';
import { choicesOf } from '../../extension/wording/prompt';
import { statusOf } from '../../extension/wording/status';
import { lookOfTeam } from '../../extension/wording/team';
import { needTooltip } from '../../extension/wording/tooltips';

const at = (minute: number) => `2026-01-01T10:${String(minute).padStart(2, '0')}:00.000Z`;
const agent = (id: string, changes = {}): any => ({
  id,
  name: id,
  status: 'running',
  activity: 'working',
  provider: 'claude',
  workspace: '/repo',
  parent: null,
  since: at(0),
  createdAt: at(0),
  ...changes,
});
const asking = (id: string, reason: string, changes = {}) =>
  agent(id, { activity: 'needs-you', reason, prompt: { id: 'p', text: 'Why?', options: [] }, ...changes });
const approval = (command: string, changes = {}): any => ({
  id: 'r',
  kind: 'permission',
  agent_id: 'a',
  agent_name: 'a',
  tool_name: 'Bash',
  tool_input_preview: command,
  tool_input: { command },
  created_at: at(5),
  decision: null,
  ...changes,
});
const receipt = (changes = {}): any => ({
  id: 'm',
  from: 'a',
  to: 'user',
  state: 'queued',
  createdAt: at(3),
  ...changes,
});

/** A window; those that share `stored` are one window before and after a reload. */
function open(state: object, stored = new Map()) {
  const model = new Model();
  const needs = new Needs(model, {
    get: (key, fallback) => stored.get(key) ?? fallback,
    update: (key, value) => stored.set(key, value),
  });
  const snapshot = { workspace: '/repo', agents: [], teams: [], runs: [], approvals: [], mail: [], ...state };
  const connect = () => model.reset(new Map([['/repo', snapshot]]));
  connect();
  return {
    model,
    needs,
    connect,
    push: (type: string, subject: object) =>
      model.apply({ workspace: '/repo', type, [type]: subject } as any),
    rows: () => needs.all.map(({ name, kind }) => `${name} ${kind}`),
  };
}

describe('what needs the user', () => {
  it('lists every kind, oldest first, and the status bar counts the same', () => {
    const { rows, model, needs } = open({
      agents: [
        asking('a', 'approval'),
        asking('plan', 'approval', { since: at(7) }),
        asking('limited', 'limit', { since: at(6) }),
        agent('broken', { status: 'failed', activity: null, since: at(4) }),
        agent('stuck', { stalled: 'No output.', since: at(2) }),
        agent('mine', { activity: 'done', since: at(1) }),
        agent('child', { activity: 'done', parent: 'mine' }),
        agent('shell', { activity: 'done', provider: 'shell' }),
        agent('council-tracer', { activity: 'done', source: 'council' }),
        asking('council-sentinel', 'error', { source: 'council' }),
        agent('busy'),
      ],
      approvals: [approval('ls')],
      mail: [receipt({ from: 'busy', body: 'Hello' })],
    });
    assert.equal(
      rows().join(', '),
      'mine finished, stuck stalled, busy mail, broken failed, a approval, limited trouble, plan prompt',
    );
    assert.equal(statusOf({ kind: 'connected' }, model.agents, needs.all)?.text, '1 working · 7 need you');
    assert.equal(
      announcement(needs.all),
      '7 things need you: mine finished, stuck seems stalled, busy wrote to you, broken failed, and 3 more.',
    );
    needs.markSeen(needs.all);
    assert.equal(rows().join(', '), 'busy mail, a approval, limited trouble, plan prompt');
  });

  it("shows a dialog beside its agent's other requests, and drops a request once it is decided", () => {
    const { rows, push } = open({ agents: [asking('a', 'approval')] });
    push('approval', approval('ls', { kind: 'request' }));
    assert.deepEqual(rows(), ['a prompt', 'a approval']);
    push('approval', approval('ls', { decision: 'deny' }));
    assert.deepEqual(rows(), ['a prompt']);
  });

  it('keeps mail to the user until it is read, whenever its body comes', () => {
    const { rows, push, model, needs } = open({});
    push('message', receipt({ id: 'other', to: 'qa' }));
    push('message', receipt());
    assert.deepEqual(rows(), ['a mail']);
    model.addBodies('/repo', [receipt({ body: 'Two\nlines' })]);
    push('message', receipt());
    assert.equal(describeNeed(needs.all[0]!), 'Two lines');
    push('message', receipt({ state: 'delivered' }));
    model.addBodies('/repo', [receipt({ body: 'Late' })]);
    assert.deepEqual(rows(), []);
  });

  it('announces a need once, and keeps a seen turn away, across reconnections and reloads', () => {
    const stored = new Map();
    const state = { agents: [agent('a', { activity: 'done' })], approvals: [approval('ls')] };
    const first = open(state, stored);
    assert.equal(first.needs.takeUnannounced().length, 2);
    first.needs.markSeen(first.needs.all);
    first.connect();
    const second = open(state, stored);
    for (const { needs, rows } of [first, second])
      assert.deepEqual([needs.takeUnannounced(), rows()], [[], ['a approval']]);
    second.push('agent', agent('a', { activity: 'done', since: at(9) }));
    assert.equal(announcement(second.needs.takeUnannounced()), 'a finished.');
  });

  it('lists a blocked team, announced once for each time, but not the turns of its lead', () => {
    const stored = new Map();
    const team = {
      id: 't',
      name: 't',
      workspace: '/repo',
      wish: 'w',
      phase: 'blocked',
      reason: "No key.\nRemove the cause, then run 'genie team continue t'.",
    };
    const state = {
      teams: [team],
      runs: [{ team: 't', phase: 'blocked', cause: 'No key.', heldFiles: [] }],
      agents: [agent('lead', { activity: 'done', team: 't' })],
    };
    assert.equal(announcement(open(state, stored).needs.takeUnannounced()), 't is blocked: No key.');
    const { needs, rows, push } = open(state, stored);
    assert.deepEqual([rows(), needs.takeUnannounced()], [['t blocked'], []]);
    push('team', { ...team, phase: 'active' });
    assert.deepEqual([rows(), stored.get('waitingSince')], [[], {}]);
  });

  it('lists each step that a team without a lead waits for, and none that its lead makes', () => {
    const team = { id: 't', name: 't', workspace: '/repo', wish: 'w', phase: 'active' };
    const group = (id: string, changes = {}) => ({ id, title: 'Part', state: 'ready', ...changes });
    const run = (groups: object[], more = {}): any => ({
      team: 't',
      phase: 'active',
      groups,
      fixes: [],
      concerns: [],
      heldFiles: [],
      ...more,
    });
    const { needs, rows, push, model } = open({
      teams: [team],
      runs: [run([group('1', { awaitsStart: true }), group('2', { awaitsStart: true })])],
    });
    const reach = (status: any) => model.apply({ workspace: '/repo', type: 'run', status });
    assert.equal(describeNeed(needs.takeUnannounced()[0]!), 'Start Group 1: Part, Group 2: Part');

    reach(run([group('1', { state: 'blocked', detail: 'No key.' }), group('2', { awaitsStart: true })]));
    assert.deepEqual(rows().sort(), ['t blocked', 't start']);
    assert.equal(announcement(needs.takeUnannounced()), 't has a blocked group: Group 1: Part. No key.');

    // It has no free place.
    reach(run([group('1', { state: 'working' }), group('2')]));
    assert.deepEqual(rows(), []);

    const shipped = run([], { phase: 'review', passedReview: true, awaitsPr: true });
    reach(shipped);
    assert.equal(announcement(needs.all), 't passed its review: Open its pull request to finish.');
    assert.equal(lookOfTeam('review', shipped).words, 'passed review');
    push('agent', agent('lead', { role: 'team-lead', team: 't' }));
    assert.deepEqual(rows(), []);
    push('agent', agent('lead', { role: 'team-lead', team: 't', status: 'killed' }));
    assert.deepEqual(rows(), ['t finish']);
    push('team', { ...team, phase: 'done' });
    assert.deepEqual(rows(), []);
  });

  it('knows which mail can be answered', () => {
    const stopped = { status: 'stopped', activity: null, team: 't' };
    const agents = [
      agent('live'),
      agent('stopped', stopped),
      agent('held-up', { ...stopped, source: 'wish' }),
      agent('merged', { ...stopped, source: 'wish' }),
      agent('shell', { provider: 'shell' }),
      agent('successor', { createdAt: at(9) }),
    ];
    const groups = [
      { agent: 'held-up', state: 'blocked' },
      { agent: 'merged', state: 'merged' },
    ];
    const { needs } = open({
      agents,
      runs: [{ team: 't', groups, fixes: [], reviews: [] }],
      mail: [...agents.map(({ name }) => name), 'genie', 'killed'].map((from) => receipt({ id: from, from })),
    });
    const answerable = needs.all.filter((need) => need.kind === 'mail' && need.senders.length > 0);
    assert.deepEqual(
      answerable.map(({ name }) => name),
      ['live', 'stopped', 'held-up'],
    );
  });

  it('keeps an unseen turn through a suspension, and takes no resume for a turn', () => {
    const { rows, push } = open({ agents: [agent('a', { activity: 'done' })] });
    push('agent', agent('a', { status: 'suspended', activity: null, since: at(30) }));
    assert.deepEqual(rows(), ['a finished']);
    push('agent', agent('a', { activity: 'starting', since: at(31) }));
    push('agent', agent('a', { activity: 'done', since: at(32) }));
    assert.deepEqual(rows(), []);
  });

  it('reports a second stall in one turn', () => {
    const stalled = agent('a', { stalled: 'No output.' });
    const { needs, push } = open({ agents: [stalled] });
    needs.markSeen(needs.takeUnannounced());
    push('agent', agent('a'));
    push('agent', stalled);
    assert.equal(announcement(needs.takeUnannounced()), 'a seems stalled: No output.');
  });
});

describe("an approval's wording", () => {
  it('offers Allow in a notification only for what it shows letter for letter', () => {
    assert.ok(fitsInNotification(approval('npm test && echo $(date)')));
    assert.ok(fitsInNotification(approval('ls', { tool_input: { command: 'ls', description: 'List' } })));
    const partial = [
      approval('x'.repeat(201)),
      approval('ls ⏎ rm x', { tool_input: { command: 'ls\nrm x' } }),
      approval('ls\u200b'),
      approval('echo [a](b)'),
      approval('ls', { tool_input: { command: 'ls', dangerouslyDisableSandbox: true } }),
      approval('/a', { tool_name: 'Write', tool_input: { file_path: '/a', content: 'x' } }),
      approval('{}', { tool_input: {} }),
    ];
    for (const one of partial) assert.ok(!fitsInNotification(one), one.tool_input_preview);
  });

  it('shows hidden and direction-changing characters wherever the command is', () => {
    const command = 'a\u202eb\u200bc\u200fd\u00a0e\u{e0041}';
    const [need] = open({ approvals: [approval(command)] }).needs.all;
    for (const text of [describeNeed(need!), needTooltip(need!), announcement([need!])])
      assert.ok(text.includes('a\\u202eb\\u200bc\\u200fd\\u00a0e\\u{e0041}'), text);
  });

  it('gives the whole input, where no value can pass for a field', () => {
    const tool_input = { command: 'ls\r\ndescription:', limit: 3 };
    assert.equal(
      wholeInput(approval('', { tool_input })),
      'command:\n  ls\\x0d\n  description:\nlimit:\n  3',
    );
  });
});

describe("a prompt's choices", () => {
  const choices = (reason: any, ...options: string[]) =>
    choicesOf({ reason, prompt: { id: 'p', text: '', options } });

  it("keep the dialog's numbers around a text box", () => {
    const { options, takesSeveral, takesText } = choices('question', 'Tea', 'Type something.', 'Chat');
    assert.deepEqual([options.map(({ number }) => number), takesSeveral, takesText], [[1, 3], false, true]);
    assert.equal(choices('dialog', 'Yes', 'No').takesText, false);
  });

  it('are the checkboxes of a multi-select, ticked as in the pane', () => {
    const { options, takesSeveral } = choices(
      'question',
      '[ ] Lint',
      '[✔] Docs',
      '[ ] Type something else',
      'Chat',
    );
    assert.ok(takesSeveral);
    assert.deepEqual(options, [
      { number: 1, label: 'Lint', description: '', picked: false },
      { number: 2, label: 'Docs', description: '', picked: true },
    ]);
  });

  it('come with their descriptions', () => {
    const prompt = { id: 'p', text: '', options: ['Reset', 'Other'], descriptions: ['deletes data'] };
    const { options } = choicesOf({ reason: 'question', prompt });
    assert.deepEqual(
      options.map(({ description }) => description),
      ['deletes data', ''],
    );
  });
});
