import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { reportLines } from '../../cli/report/lines';
import { noticesIn } from '../../controller/agents/supervision/notices';
import { Told } from '../../controller/agents/supervision/told';
import { needsIn, type HostState } from '../../controller/domain/needs';
import { iconOfTeam } from '../../extension/wording/team';
import { actionsFor, layoutOf, notesOnOptions, welcomeBack } from '../../extension/wording/report';
import type { Report } from '../../protocol/report';

const NOW = Date.parse('2026-03-02T08:00:00Z');
const ago = (minutes: number) => new Date(NOW - minutes * 60_000).toISOString();
const pull = (more: object = {}): any => ({
  url: 'https://github.com/acme/app/pull/7',
  state: 'open',
  checks: 'passing',
  mergeable: true,
  unresolved: 0,
  failed: [],
  draft: false,
  readAt: ago(1),
  unread: null,
  needsYou: null,
  ...more,
});
const team = (name: string, more: object = {}): any => ({
  team: {
    id: name,
    name,
    phase: 'done',
    reason: null,
    workspace: '/src/app',
    host: 'here',
    wish: name,
    pr: null,
    pullRequest: null,
    ...more,
  },
  status: { phase: 'done', concerns: [], groups: [], fixes: [] },
});
const agent = (more: object): any => ({
  id: '12345678-aaaa',
  name: 'ada',
  team: 'auth',
  status: 'running',
  activity: 'needs-you',
  since: ago(5),
  workspace: '/src/app',
  ...more,
});
const request = (command: string, more: object = {}): any => ({
  workspace: '/src/app',
  approval: {
    id: 'abcdef12-0000',
    kind: 'permission',
    agent_name: 'ada',
    tool_name: 'Bash',
    tool_input_preview: command.slice(0, 500),
    tool_input: { command, ...more },
    created_at: ago(9),
  },
});
const state = (more: Partial<HostState>): HostState => ({
  host: 'here',
  agents: [],
  teams: [],
  approvals: [],
  mail: [],
  ...more,
});
const needsOf = (more: Partial<HostState>) => needsIn(state(more), () => ago(60));
const report = (more: Partial<Report>): Report => ({
  needsYou: [],
  teams: [],
  agents: [],
  costUsd: 50,
  periodCostUsd: 50,
  costIsEstimate: false,
  since: ago(1440),
  unreachable: [],
  warnings: [],
  ...more,
});
const print = (of: Report, rows = 40, columns = 120) =>
  reportLines(of, { rows, columns }, NOW).map((line) =>
    [line]
      .flat()
      .map((span) => (typeof span === 'string' ? span : span.text))
      .join(''),
  );
const fifty = Array.from({ length: 50 }, (_, index): any => ({
  ...team(`team-${index}`).team,
  outcome: index % 2 ? 'merged' : 'done',
  pullRequest: pull(index % 2 ? { state: 'merged' } : { checks: index % 4 ? 'passing' : 'failing' }),
  concerns: index < 3 ? [{ text: 'Group 1 has no check.' }] : [],
  costUsd: 1,
  changedAt: ago(index),
}));

describe("the report's screen", () => {
  for (const [rows, columns] of [
    [22, 80],
    [40, 120],
    [58, 200],
  ]) {
    it(`has the need, the cost and each of 50 teams in ${rows} rows of ${columns}`, () => {
      const lines = print(
        report({ teams: fifty, needsYou: needsOf({ approvals: [request('make')] }) }),
        rows,
        columns,
      );
      assert.ok(lines.length <= rows && lines.every(({ length }) => length <= columns), lines.join('\n'));
      assert.deepEqual(
        fifty.filter(({ name }) => !new RegExp(`${name}\\b`).test(lines.join('\n'))),
        [],
      );
      assert.match(
        lines.join('\n'),
        /needs approval: make\n +genie approval resolve abcdef12 --decision allow[^]*Cost: \$50\.00$/,
      );
    });
  }

  it('counts the needs that do not fit, and has them all at full length', () => {
    const needsYou = needsOf({
      teams: fifty.map(({ name }) => team(name, { phase: 'blocked', reason: 'No key' })),
    });
    const lines = print(report({ teams: fifty, needsYou }), 22, 80);
    const commands = (all: string[]) => all.filter((line) => line.includes('genie team continue')).length;
    assert.ok(lines.length <= 22, lines.join('\n'));
    assert.ok(lines.some((line) => line.startsWith(`${50 - commands(lines)} more in 'genie report --full'`)));
    assert.equal(commands(print(report({ teams: fifty, needsYou }), Infinity)), 50);
  });

  it('hands out the command that allows only what it shows whole', () => {
    for (const partial of [
      request('x'.repeat(300)),
      request('ls\nrm -r .'),
      request('ls', { dangerouslyDisableSandbox: true }),
    ]) {
      const text = print(report({ needsYou: needsOf({ approvals: [partial] }) })).join('\n');
      assert.deepEqual(
        [text.includes('approval show abcdef12'), text.includes('resolve')],
        [true, false],
        text,
      );
    }
  });
});

describe('what needs a person', () => {
  it('comes with a command that works from any folder', () => {
    const budget = {
      reason: 'budget',
      prompt: { id: 'p', text: "Use 'genie budget --team auth --tokens <more>'." },
    };
    const needs = needsOf({
      host: 'box',
      remote: 'online',
      agents: [agent({ status: 'failed' }), agent(budget), agent({ status: 'failed', source: 'council' })],
      teams: [
        team('auth', { phase: 'blocked' }),
        team('red', { pullRequest: pull({ checks: 'failing', needsYou: "Use 'genie team revise red'." }) }),
        team('base', { pullRequest: pull({ checks: 'failing', needsYou: 'Mend main.' }) }),
        ...['a', 'b'].map((name) =>
          team(name, { pullRequest: pull({ unread: { kind: 'signed-out', message: 'Sign in.' } }) }),
        ),
      ],
    });
    assert.deepEqual(
      needs.map(({ command, runOn }) => (runOn ? `${runOn}: ${command}` : command)),
      [
        'genie resume 12345678',
        'genie budget --team auth@box --tokens <count>',
        'genie team continue auth@box',
        'genie team revise red@box --ci',
        'gh pr view https://github.com/acme/app/pull/7 --web',
        'box: gh auth login --hostname github.com',
      ],
    );
  });

  it('is whole on the page if it is a prompt, with all that its options say', () => {
    const long = `Keep ${'this and '.repeat(10)}drop the rest`;
    const options = ['Reset', 'Wait', long, 'Type something.'];
    const prompt = { id: 'p1', text: 'Which way?', options, descriptions: ['deletes existing data'] };
    const [need] = needsOf({ agents: [agent({ reason: 'question', prompt })] });
    assert.equal(layoutOf(need), 'whole');
    assert.deepEqual(notesOnOptions(need), ['Reset: deletes existing data', long]);
  });

  it("is folded on the page if a check's output blocks its team", () => {
    const layoutFor = (reason: string) =>
      layoutOf(needsOf({ teams: [team('auth', { phase: 'blocked', reason })] })[0]);
    assert.equal(layoutFor('It failed:\n```\n$ make\nError\n```'), 'folded');
    assert.equal(layoutFor('I need a key.\nWhere is it?'), 'scrolling');
  });

  it("can't be answered in the editor while its host is offline", () => {
    const labels = (remote: 'online' | 'offline') =>
      actionsFor(needsOf({ remote, approvals: [request('ls')] })[0], false).map(({ label }) => label);
    assert.deepEqual([labels('online'), labels('offline')], [['Allow', 'Deny'], []]);
  });
});

describe('notices', () => {
  const knowledge = { isLeftAlone: () => false, revisionsOf: () => 0, pushOf: () => 'c1' };
  const noticesOf = (...teams: any[]) => noticesIn(state({ teams }), knowledge);
  const eventsOf = (more: object) =>
    noticesOf(team('auth', { pullRequest: pull(more) }))
      .map(({ notification, afterMs }) => notification.event + (afterMs ? ' later' : ''))
      .filter((event) => event !== 'team-done');

  it('tell of a pull request only when it is green, beyond repair or not followed', () => {
    const unread = (kind: string) => ({ checks: 'pending', unread: { kind, message: 'Why.' } });
    assert.deepEqual(
      [
        {},
        { checks: 'pending' },
        { checks: 'none' },
        { checks: 'failing' },
        { mergeable: false },
        { checks: 'failing', needsYou: 'Red.' },
        ...['off', 'offline', 'signed-out'].map(unread),
      ].map(eventsOf),
      [['pr-green'], [], [], [], [], ['pr-needs-you'], [], ['pr-unfollowed later'], ['pr-unfollowed']],
    );
  });

  it('do not call a pull request green that may conflict, or is behind', () => {
    assert.deepEqual([{ mergeable: null }, { behind: true }].map(eventsOf), [[], []]);
  });

  it('take a pull request beyond repair and its blocked team for one thing', () => {
    const pullRequest = pull({ checks: 'failing', needsYou: 'Red.' });
    const [before, after] = ['done', 'blocked'].map(
      (phase) => noticesOf(team('auth', { phase, pullRequest }))[0].key,
    );
    assert.equal(before, after);
  });

  it('are remembered across a restart, and forgotten once they have ended if they can recur', () => {
    const folder = mkdtempSync(path.join(tmpdir(), 'genie-told-'));
    const file = path.join(folder, 'told.json');
    const first = new Told(file);
    first.add('green');
    first.add('blocked', true);
    first.save();
    const second = new Told(file);
    rmSync(folder, { recursive: true });
    assert.deepEqual([first.isNew, second.isNew, second.has('blocked')], [true, false, true]);
    second.keepTo(new Set());
    assert.deepEqual([second.has('green'), second.has('blocked')], [true, false]);
  });
});

describe('the editor, on coming back', () => {
  it('speaks up only if something needs the user or has ended meanwhile', () => {
    assert.equal(
      welcomeBack(
        report({
          teams: [
            { ...fifty[0], changedAt: ago(2000) },
            { ...fifty[1], phase: 'active' },
          ],
        }),
      ),
      null,
    );
    assert.equal(
      welcomeBack(report({ teams: fifty.slice(0, 3), needsYou: needsOf({ approvals: [request('ls')] }) })),
      'Welcome back: 1 thing needs you, 2 teams are done, 1 pull request is merged. $50.00 was spent while you were away.',
    );
  });

  it('shows no team as green whose pull request is not, or that has concerns', () => {
    const isGreen = (more: object, concerns: object[] = []) =>
      iconOfTeam(team('auth', { pullRequest: pull(more) }).team, { concerns } as any).color ===
      'testing.iconPassed';
    assert.deepEqual(
      [
        isGreen({}),
        isGreen({}, [{}]),
        ...[
          { checks: 'failing' },
          { checks: 'pending' },
          { mergeable: false },
          { unresolved: 1 },
          { state: 'closed' },
        ].map((more) => isGreen(more)),
      ],
      [true, false, false, false, false, false, false],
    );
  });
});
