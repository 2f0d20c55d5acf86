import assert from 'node:assert/strict';
import { Perspective } from '../../controller/fleet/hosts/perspective';
import { readChecks } from '../../controller/system/github/checks';
import { GitHubClient } from '../../controller/system/github/client';
import { limitWaitOf } from '../../controller/system/github/reply';
import { outcomeOf } from '../../controller/work/following/green';
import { afterAsking, nextLookIn, retryIn } from '../../controller/work/following/pace';
import { verdictOn } from '../../controller/work/following/verdict';

const at = (seconds: number) => new Date(seconds * 1000).toISOString();

describe("the verdict on a commit's checks", () => {
  const check = (result: string, ended = 0, name = 'test') => ({ name, result, endedAt: at(ended) });
  const cases: [string, object, number, string][] = [
    ['no check yet', {}, 89, 'pending'],
    ['no check for long', {}, 90, 'none'],
    ['no check in a conflict', { hasConflict: true }, 9000, 'pending'],
    ['no check, though the commit before had one', { earlierNames: ['test'] }, 179, 'pending'],
    ['a check that has just passed', { checks: [check('passed', 500)] }, 559, 'pending'],
    ['a check that passed a minute ago', { checks: [check('passed', 500)] }, 560, 'passing'],
    ['an old check on a new head', { checks: [check('passed')], since: 500_000 }, 530, 'pending'],
    ['a check stamped by a clock that is ahead', { checks: [check('passed', 9000)] }, 60, 'passing'],
    [
      'fewer checks than before, at first',
      { checks: [check('passed')], earlierNames: ['e2e'] },
      179,
      'pending',
    ],
    [
      'fewer checks than before, for good',
      { checks: [check('passed')], earlierNames: ['e2e'] },
      180,
      'passing',
    ],
    ['skipped and neutral checks', { checks: [check('skipped'), check('neutral')] }, 60, 'passing'],
    ['checks that were all skipped, at first', { checks: [check('skipped')] }, 89, 'pending'],
    ['checks that were all skipped', { checks: [check('skipped')], required: ['test'] }, 90, 'none'],
    ['a check that is queued for hours', { checks: [check('pending')] }, 9000, 'pending'],
    ...['failed', 'cancelled', 'timed-out', 'action-required'].map(
      (result): [string, object, number, string] => [
        `a check that is ${result}`,
        { checks: [check('pending'), check(result)] },
        0,
        'failing',
      ],
    ),
  ];
  for (const [what, evidence, seconds, state] of cases) {
    it(`is ${state} for ${what}`, () => {
      const blank = { checks: [], since: 0, required: [], earlierNames: [], hasConflict: false };
      assert.equal(verdictOn({ ...blank, ...evidence }, seconds * 1000).state, state);
    });
  }

  it('names a required check that has not reported ten minutes after the others', () => {
    const overdue = (seconds: number, more = {}) => {
      const evidence: any = {
        checks: [check('passed', 100)],
        since: 0,
        required: ['test', 'e2e'],
        earlierNames: [],
      };
      return verdictOn({ ...evidence, ...more }, seconds * 1000).overdue;
    };
    assert.deepEqual(
      [
        overdue(699),
        overdue(700),
        overdue(9000, { hasConflict: true }),
        overdue(9000, { checks: [check('pending')] }),
      ],
      [undefined, ['e2e'], undefined, undefined],
    );
  });
});

describe("a commit's checks", () => {
  const run = (id: number, conclusion: string | null, more = {}) => ({
    ...{ id, name: 'CI', workflow_id: 1, event: 'pull_request', check_suite_id: id, conclusion },
    ...{ status: conclusion ? 'completed' : 'queued', ...more },
  });
  const job = (id: number, suite: number, conclusion: string, name = 'test') => ({
    ...{ id, name, conclusion, status: 'completed', completed_at: at(10), check_suite: { id: suite } },
  });
  async function read(workflow_runs: object[] | null, check_runs: object[]): Promise<string[]> {
    const call = async ([, path]: string[]) => {
      const status = workflow_runs === null && path!.includes('/actions/') ? 404 : 200;
      const body = JSON.stringify({ workflow_runs, check_runs, statuses: [] });
      return { isOk: true, isLate: false, stderr: '', stdout: `HTTP/2.0 ${status} \nDate: x\r\n\r\n${body}` };
    };
    const address = { host: 'github.com', owner: 'o', name: 'n', number: 1 };
    const checks = await readChecks(new GitHubClient({ call }, address.host), address, 'abc');
    return checks.map(({ name, result }) => `${name} ${result}`);
  }

  const cases: [string, object[] | null, object[], string[]][] = [
    [
      'leave out a run that a later one replaced',
      [run(2, 'success'), run(1, 'cancelled')],
      [job(5, 1, 'cancelled'), job(6, 2, 'success')],
      ['test passed'],
    ],
    [
      'keep jobs of one name in two workflows',
      [run(1, 'failure'), run(2, 'success', { workflow_id: 2 })],
      [job(5, 1, 'failure'), job(6, 2, 'success')],
      ['test failed', 'test passed'],
    ],
    [
      'hold a workflow that has more jobs to come',
      [run(1, null)],
      [job(5, 1, 'success')],
      ['test passed', 'CI pending'],
    ],
    [
      "hold a fork's workflow that waits for approval",
      [run(1, 'action_required')],
      [],
      ['CI action-required'],
    ],
    ['hold a workflow that could not start', [run(1, 'startup_failure')], [], ['CI failed']],
    [
      'count a failed job as pending once it is repeated',
      [run(1, null, { run_attempt: 2, run_started_at: at(20) })],
      [job(5, 1, 'failure')],
      ['test pending'],
    ],
    [
      'are read on a server without Actions',
      null,
      [job(6, 1, 'stale'), job(5, 1, 'success')],
      ['test cancelled'],
    ],
  ];
  for (const [what, runs, jobs, expected] of cases)
    it(what, async () => assert.deepEqual(await read(runs, jobs), expected));
});

describe("a job's coloured log", () => {
  it('is asked for again when a new gh withholds it', async () => {
    const refusal =
      'the response contains terminal escape sequences; pass --allow-escape-sequences to output it anyway';
    const call = async (args: string[]) => {
      const isOk = args.includes('--allow-escape-sequences');
      const stdout = `HTTP/2.0 200 OK\nDate: x\r\n\r\n${isOk ? '\x1b[31mbroke' : ''}`;
      return { isOk, isLate: false, stdout, stderr: isOk ? '' : refusal };
    };
    assert.equal(await new GitHubClient({ call }, 'github.com').text('logs'), '\x1b[31mbroke');
  });
});

describe('the pace of following', () => {
  function looksInAnHour(situation: object): number {
    let looks = 0;
    for (let time = 0; time < 3_600_000; looks++)
      time += nextLookIn({
        quietForMs: time,
        isCatchingUp: false,
        hasPendingChecks: false,
        verdictInMs: null,
        ...situation,
      });
    return looks;
  }

  it('stays under 5% of the limit, whatever is waited for', () => {
    const situations = [
      {},
      { hasPendingChecks: true },
      { isCatchingUp: true },
      { hasPendingChecks: true, quietForMs: 0 },
    ];
    assert.deepEqual(situations.map(looksInAnHour), [40, 68, 72, 240]);
  });

  it('backs off after failures, up to two minutes', () => {
    assert.deepEqual([1, 2, 3, 6, 2000].map(retryIn), [5000, 10_000, 20_000, 120_000, 120_000]);
  });

  it("rations the looks of a script's loop", () => {
    let [paidUntil, granted] = [0, 0];
    for (let time = 0; time < 3_600_000; time += 100) {
      const next = afterAsking(paidUntil, time);
      if (next !== null) [paidUntil, granted] = [next, granted + 1];
    }
    assert.equal(granted, 359);
  });

  it("waits for a limit as long as GitHub says, by GitHub's clock", () => {
    const wait = (status: number, headers = {}, message = '') =>
      limitWaitOf(
        {
          status,
          headers: { date: new Date(1e9).toUTCString(), ...headers },
          body: JSON.stringify({ message }),
        },
        0,
      );
    const usedUp = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(1e6 + 30) };
    assert.deepEqual(
      [
        wait(403, usedUp),
        wait(429, { 'retry-after': '7' }),
        wait(403, {}, 'a secondary rate limit'),
        wait(200, usedUp),
        wait(403, {}, 'Forbidden'),
      ],
      [31_000, 7000, 60_000, null, null],
    );
  });
});

describe('the wait for a green pull request', () => {
  const open = { state: 'open', checks: 'pending', mergeable: true, unread: null, needsYou: null };
  const cases: [string, object, object, string | undefined][] = [
    ['a red check that genie may mend', { checks: 'failing' }, {}, undefined],
    ['green checks while a round is under way', { checks: 'passing' }, { isAtWork: true }, undefined],
    ['green checks in a conflict', { checks: 'passing', mergeable: false }, {}, undefined],
    ['green checks', { checks: 'passing' }, {}, 'green'],
    ['green checks before GitHub knows of a conflict', { checks: 'passing', mergeable: null }, {}, undefined],
    ['no checks before GitHub knows of a conflict', { checks: 'none', mergeable: null }, {}, undefined],
    ['green checks on a branch that is behind', { checks: 'passing', behind: true }, {}, undefined],
    [
      'a branch behind that nobody follows',
      { checks: 'passing', behind: true },
      { isFollowed: false },
      'needs_you',
    ],
    ['a network that is down', { unread: { kind: 'offline' } }, { isStuck: true }, undefined],
    ['one error', { unread: { kind: 'error' } }, {}, undefined],
    ['an error that lasts', { unread: { kind: 'error' } }, { isStuck: true }, 'needs_you'],
    ['a red check that genie has given up on', { checks: 'failing', needsYou: 'Why' }, {}, 'needs_you'],
    ['a conflict that nobody follows', { mergeable: false }, { isFollowed: false }, 'needs_you'],
    ['a round that is blocked', {}, { phase: 'blocked', isAtWork: true }, 'blocked'],
    ['a merge that was cleaned up', { state: 'merged' }, { phase: 'disbanded' }, 'merged'],
  ];
  for (const [what, pull, rest, kind] of cases) {
    it(`${kind ? `ends as ${kind}` : 'goes on'} for ${what}`, () => {
      const all: any = { phase: 'done', isFollowed: true, pullRequest: { ...open, ...pull }, ...rest };
      assert.equal(outcomeOf(all, all)?.kind, kind);
    });
  }
});

describe("another host's pull request", () => {
  it('is not green while that host is offline', () => {
    const team: any = { host: 'box', pullRequest: { state: 'open', checks: 'passing', unread: null } };
    const shown = (['online', 'offline'] as const).flatMap((presence) => {
      const view = new Perspective({ presenceOf: () => presence, self: 'here' }, 'cli', '');
      return [view.team(team), view.status(team, 'box')].map(({ pullRequest }) => pullRequest!.checks);
    });
    assert.deepEqual(shown, ['passing', 'passing', 'pending', 'pending']);
  });
});
