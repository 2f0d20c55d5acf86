import fc from 'fast-check';
import assert from 'node:assert/strict';
import { concernsOf, isDraft } from '../../controller/work/wishes/concerns';
import { afterFact, type Fact } from '../../controller/work/wishes/facts';
import { reportOf } from '../../controller/work/wishes/pull-request-text';
import { newRun, suitesFor, type Run } from '../../controller/domain/run';
import { advance, nextSteps, phaseOf } from '../../controller/work/wishes/scheduler';

const LIMITS = { maxParallel: 9, maxFixLoops: 2, isPaused: () => false };
const groupsOf = (...works: string[]) =>
  works.map((work, index) => ({
    id: `${index + 1}`,
    title: work,
    dependsOn: [],
    checks: [`test -f ${work}`],
    role: null,
    text: `### Group ${index + 1}: ${work}\n\nMake ${work}.`,
  }));
const after = (run: Run, ...facts: object[]) =>
  facts.reduce<Run>((before, fact) => advance(afterFact(before, fact as Fact), LIMITS), advance(run, LIMITS));
const taskOf = (run: Run, id = '1') => run.tasks.find((task) => task.id === id)!;
const start = (run: Run, task: string) =>
  after(run, { type: 'started', task, round: taskOf(run, task).round, agent: task, from: 'base' });
const started = (...works: string[]) => start(after(newRun(groupsOf(...works), 'auto', ['reviewer'])), '1');
const stepsOf = (run: Run) => nextSteps(run, LIMITS).map(({ type }) => type);
const reload = (run: Run, groups: object[]) =>
  after(run, { type: 'reloaded', groups, reviewers: ['reviewer'], omissions: [] });

function submit(run: Run, outcomes: object[], { task = '1', reason = null as string | null } = {}): Run {
  const submitted = after(run, { type: 'signalled-done', task, summary: null, reason });
  const { submission } = taskOf(submitted, task);
  return after(submitted, ...outcomes.map((outcome) => ({ task, submission, ...outcome })));
}
const empty = { type: 'committed', leftOut: [], withheld: [], isEmpty: true };
const merged = { type: 'merged', testChange: null };
const change = { files: ['a.test.js'], check: 'npm test', from: 'base', diff: '' };
const bent = { type: 'merged', testChange: change };

describe('evidence', () => {
  it('is gathered only while nothing waits to be validated', () => {
    const run = started('a');
    assert.deepEqual(stepsOf(run), ['measure']);
    assert.deepEqual(stepsOf(submit(run, [])), ['merge']);
  });

  it('is dropped when it was gathered for another commit, or for other checks', () => {
    const results = [['test -f a', 'failed']];
    const beforeOf = (commit: string, suite: string[]) =>
      taskOf(after(started('a'), { type: 'measured', task: '1', commit, suite, results })).checks[0].before;
    assert.deepEqual(
      [
        beforeOf('base', ['test -f a']),
        beforeOf('other', ['test -f a']),
        beforeOf('base', ['test -f a', 'true']),
      ],
      ['failed', null, null],
    );
  });

  it('has no final check once more is merged, the branch has moved or the wish is read again', () => {
    const check = { commit: 'abc', passed: true, checks: [], output: '', at: '' };
    const run = after(submit(started('a'), [merged]), { type: 'final-checked', epoch: 0, check });
    const revised = after(run, { type: 'revised', findings: 'More', request: null });
    assert.deepEqual(
      [
        revised,
        submit(revised, [merged], { task: 'fix-1' }),
        after(run, { type: 'branch-moved' }),
        reload(run, groupsOf('a')),
      ].map(({ finalCheck }) => finalCheck?.commit),
      ['abc', undefined, undefined, undefined],
    );
  });

  it('prompts no agent while the checks are being tried, or have blocked the team', () => {
    const run = after({ ...newRun(groupsOf('a'), 'lead', []), phase: { name: 'probing' } });
    assert.deepEqual(
      [run, after(run, { type: 'team-blocked', reason: 'No mocha' }), after(run, { type: 'probed' })].map(
        stepsOf,
      ),
      [['probe'], [], ['post']],
    );
  });
});

describe('an objection', () => {
  it("takes a reason for no change from a group and from a reviewer's fix, but not from a fix that a person asked for", () => {
    const reason = 'It is right as it is';
    assert.equal(taskOf(submit(started('a'), [empty], { reason })).state, 'validating');
    const run = submit(started('a'), [merged]);
    const stateOfFix = (...facts: object[]) =>
      taskOf(submit(after(run, ...facts), [empty], { task: 'fix-1', reason }), 'fix-1').state;
    const reviewed = [
      { type: 'integrated', epoch: 0, commit: 'abc', baseCommit: 'base' },
      { type: 'verdict', task: 'reviewer-1', verdict: 'FIX-FIRST', notes: 'Hm' },
    ];
    assert.equal(stateOfFix(...reviewed), 'validating');
    assert.equal(stateOfFix({ type: 'revised', findings: 'More', request: null }), 'blocked');
  });

  it('takes no reason that was given for something else', () => {
    const reason = 'Whatever';
    const run = started('a');
    assert.equal(isDraft(submit(run, [bent], { reason })), false);
    assert.equal(
      isDraft(submit(submit(run, [{ type: 'new-files', files: ['x'] }]), [bent], { reason })),
      true,
    );
    assert.equal(
      isDraft(submit(submit(run, [empty, { type: 'failed', output: '' }], { reason }), [bent])),
      true,
    );
  });

  it('about a secret still says what was found when its agent gives up', () => {
    const held = submit(started('a'), [{ type: 'held', files: ['key'], output: 'key:1: a token' }]);
    const { reason } = phaseOf(after(held, { type: 'blocked', task: '1', reason: 'It is harmless' }));
    assert.match(reason!, /key:1: a token\nIt is harmless/);
  });

  it('is no concern while its agent answers it', () => {
    const run = submit(started('a'), [{ type: 'tests-changed', change }]);
    assert.deepEqual([taskOf(run).state, taskOf(run).attempts, concernsOf(run)], ['working', 0, []]);
  });
});

describe('a concern', () => {
  it("has its text without its group's name, unless the text does not open with that", () => {
    const omissions: Run['omissions'] = [{ kind: 'check', group: '1', text: '"make" is not run.' }];
    const [own, omitted] = concernsOf({ ...submit(started('a'), [bent]), omissions });
    assert.equal(own.text, `Group 1 ${own.afterName}`);
    assert.deepEqual(omitted, { kind: 'unchecked', group: '1', text: '"make" is not run.', files: [] });
  });
});

describe('a reload', () => {
  it('keeps the concerns of merged work whose number goes to other work, and stops running its checks', () => {
    const run = reload(submit(started('a'), [bent]), groupsOf('b'));
    assert.deepEqual(
      run.tasks.map(({ id, state }) => `${id} ${state}`),
      ['1 working', '1-old merged'],
    );
    assert.deepEqual([concernsOf(run).map(({ group }) => group), suitesFor(run)], [['1-old'], []]);
  });

  it('leaves a group merged when only its checks have changed, and owes them a run', () => {
    const [group] = groupsOf('a');
    const text = `${group.text}\n\n**Validation:** \`npm test\``;
    const run = reload(submit(started('a'), [merged]), [{ ...group, text, checks: ['npm test'] }]);
    assert.deepEqual(
      [taskOf(run).state, taskOf(run).checks[0].after, suitesFor(run)],
      ['merged', null, [['npm test']]],
    );
  });

  it('never shows work as merged that was not done, nor gives an agent the id of an earlier one', () => {
    const plans = fc.shuffledSubarray(['a', 'b', 'c', 'd', 'e'], { minLength: 1 });
    const property = fc.property(
      fc.array(fc.tuple(plans, fc.nat(31)), { minLength: 2, maxLength: 6 }),
      (rounds) => {
        const [built, agents] = [new Set<string>(), new Set<string>()];
        let run = after(newRun(groupsOf(...rounds[0][0]), 'auto', ['reviewer']));
        for (const [works, dice] of rounds) {
          run = reload(run, groupsOf(...works));
          for (const [index, work] of works.entries()) {
            const { id, state, title, agent, round } = taskOf(run, `${index + 1}`);
            assert.deepEqual([title, state], [work, built.has(work) ? 'merged' : 'working']);
            if (state === 'merged') continue;
            if (agent === null) assert.ok(!agents.has(`${id} ${round}`));
            agents.add(`${id} ${round}`);
            run = start(run, id);
            if (dice & (1 << index)) run = (built.add(work), submit(run, [merged], { task: id }));
          }
          run = after(run, ...run.tasks.map(({ id }) => ({ type: 'released', task: id, rescue: null })));
          assert.equal(new Set(run.tasks.map(({ id }) => id)).size, run.tasks.length);
          assert.notEqual(phaseOf(run).phase, 'blocked');
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 200 });
  });
});

describe("a pull request's text", () => {
  it('lets no agent hide the concerns or the evidence', () => {
    const run = submit(started('a'), [bent], { reason: '<!-- `' });
    const body = reportOf(run, 'abc', 'none').join('\n\n');
    assert.doesNotMatch(body, /(?<!\\)<!--/);
    assert.match(body, /## Concerns[^]*a\.test\.js[^]*## Evidence/);
  });
});
