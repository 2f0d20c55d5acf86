import fc from 'fast-check';
import assert from 'node:assert/strict';
import { afterFact, type Fact } from '../../controller/work/wishes/facts';
import { isFinished, isUnderWay, newRun, workOf, type Run } from '../../controller/domain/run';
import { advance, awaitsLead, nextSteps, phaseOf, type Step } from '../../controller/work/wishes/scheduler';
import { factsFrom, type Sighting } from '../../controller/work/wishes/watch';

const LIMITS = { maxParallel: 2, maxFixLoops: 2, isPaused: () => false };
const group = (id: string, ...dependsOn: string[]) => ({
  id,
  title: id,
  dependsOn,
  checks: ['true'],
  role: null,
  text: `### Group ${id}: Part\n\nMake part ${id}.`,
});
const after = (run: Run, ...facts: Fact[]) =>
  facts.reduce((before, fact) => advance(afterFact(before, fact), LIMITS), advance(run, LIMITS));
const taskOf = (run: Run, id: string) => run.tasks.find((task) => task.id === id)!;
const started = (...groups: ReturnType<typeof group>[]) =>
  after(newRun(groups, 'auto', ['reviewer']), {
    type: 'started',
    task: '1',
    round: 1,
    agent: 'engineer-1',
    from: 'base',
  });

function submit(run: Run, task: string, outcome: object): Run {
  const submitted = after(run, { type: 'signalled-done', task, summary: null, reason: null });
  return after(submitted, { task, submission: taskOf(submitted, task).submission, ...outcome } as Fact);
}

describe('the scheduler', () => {
  const fail = { type: 'failed', output: 'It broke.' };
  const conflict = (tip: string) => ({ type: 'conflicted', tip, files: ['a'] });
  const unresolved = { type: 'unresolved', output: 'It has markers.' };
  const submitAll = (run: Run, ...outcomes: object[]) =>
    outcomes.reduce<Run>((before, outcome) => submit(before, '1', outcome), run);

  it('blocks a group at its third failed validation, and counts no conflict as one', () => {
    let run = submitAll(started(group('1')), fail, conflict('a'), unresolved, conflict('a'), fail);
    assert.deepEqual([taskOf(run, '1').state, taskOf(run, '1').attempts], ['working', 2]);
    run = submit(run, '1', fail);
    assert.deepEqual(phaseOf(run), {
      phase: 'blocked',
      reason: 'group 1: Its validation failed 3 times. It broke.',
    });
    assert.equal(taskOf(after(run, { type: 'continued', lost: [] }), '1').state, 'working');
  });

  it('blocks a group when one conflict comes back unresolved for the third time', () => {
    const twice = (tip: string) => [conflict(tip), unresolved, conflict(tip)];
    let run = submitAll(started(group('1')), ...twice('a'), ...twice('b'));
    assert.match(run.outbox.at(-1)!.body, /the conflict is still there/);
    run = submit(run, '1', unresolved);
    assert.deepEqual(
      [phaseOf(run).reason, taskOf(run, '1').attempts],
      ['group 1: Its conflict came back unresolved 3 times. It has markers.', 0],
    );
    run = submit(after(run, { type: 'continued', lost: [] }), '1', unresolved);
    assert.equal(taskOf(run, '1').state, 'working');
  });

  it('starts the groups that no usage limit holds up', () => {
    const groups = ['1', '2'].map((id) => ({
      id,
      title: '',
      dependsOn: [],
      checks: [],
      role: null,
      text: '',
    }));
    const steps = nextSteps(advance(newRun(groups, 'auto', []), LIMITS), {
      isPaused: ({ id }) => id === '1',
    });
    assert.deepEqual(
      steps.map((step) => step.type === 'start' && step.task.id),
      ['2'],
    );
  });

  it('lets independent groups go on beside a blocked one', () => {
    const run = after(started(group('1'), group('2', '1'), group('3')), {
      type: 'blocked',
      task: '1',
      reason: 'No key',
    });
    assert.equal(phaseOf(run).phase, 'active');
    assert.equal(phaseOf(submit(run, '3', { type: 'merged' })).phase, 'blocked');
    assert.equal(taskOf(after(run, { type: 'skipped', task: '1' }), '2').state, 'working');
  });

  it('takes the worst verdict, and none that was given on another commit', () => {
    const merged = submit(after(newRun([group('1')], 'auto', ['reviewer', 'qa'])), '1', { type: 'merged' });
    const inReview = after(merged, { type: 'integrated', epoch: 0, commit: 'abc', baseCommit: 'base' });
    const verdict = (task: string, word: string) =>
      ({ type: 'verdict', task, verdict: word, notes: 'Notes' }) as Fact;
    assert.equal(after(inReview, verdict('reviewer-1', 'SHIP')).isApproved, false);
    assert.equal(
      taskOf(after(inReview, verdict('reviewer-1', 'SHIP'), verdict('qa-1', 'FIX-FIRST')), 'fix-1').text,
      'qa (FIX-FIRST): Notes',
    );
    assert.equal(
      phaseOf(after(inReview, verdict('reviewer-1', 'BLOCKED'), verdict('qa-1', 'FIX-FIRST'))).phase,
      'blocked',
    );
    const moved = after(
      inReview,
      { type: 'branch-moved' },
      { type: 'integrated', epoch: 1, commit: 'def', baseCommit: 'base' },
    );
    assert.equal(after(moved, verdict('reviewer-1', 'SHIP'), verdict('qa-1', 'SHIP')).isApproved, false);
  });

  it('drops a final check or a push that a reload or a revision has overtaken', () => {
    const merged = submit(started(group('1')), '1', { type: 'merged' });
    const reloaded = after(merged, {
      type: 'reloaded',
      groups: [group('1')],
      reviewers: ['reviewer'],
      omissions: [],
    });
    assert.equal(
      after(reloaded, { type: 'integrated', epoch: merged.epoch, commit: 'abc', baseCommit: '' }).validated,
      null,
    );
    const revised = after(merged, { type: 'revised', findings: 'More', request: null });
    assert.equal(
      phaseOf(after(revised, { type: 'ended', epoch: merged.epoch, ending: { name: 'published' } })).phase,
      'active',
    );
  });

  it('never waits for ever on a stopped member, a stalled one or a lead that stays busy', () => {
    const run = started(group('1'));
    const typesFor = (member: object, lead: object) => {
      const working: any = { status: 'running', activity: 'working', prompt: null, stalled: null, forMs: 0 };
      return factsFrom(
        run,
        () => ({ ...working, ...member }),
        { ...working, ...lead },
        () => false,
      ).map(({ type }) => type);
    };
    assert.deepEqual(typesFor({ status: 'stopped' }, {}), ['blocked']);
    assert.deepEqual(typesFor({ stalled: 'Nothing moves' }, {}), []);
    const [rests, lead] = [{ activity: 'done', forMs: 599_000 }, { forMs: 600_000 }];
    assert.deepEqual(typesFor(rests, lead), ['rested']);
    assert.deepEqual(typesFor({ ...rests, interrupted: true }, lead), []);
    assert.deepEqual(typesFor({ ...rests, interrupted: true, forMs: 600_000 }, lead), ['stuck']);
    assert.deepEqual(typesFor({ stalled: 'Nothing moves' }, { forMs: 600_000 }), ['stuck']);
    assert.deepEqual(typesFor({ isBetweenTurns: true, forMs: 600_000 }, { forMs: 600_000 }), ['rested']);
  });

  it('keeps what is merged when the wish is read again', () => {
    const run = after(submit(started(group('1'), group('2', '1')), '1', { type: 'merged' }), {
      type: 'reloaded',
      groups: [group('1'), group('3', '1')],
      reviewers: ['reviewer'],
      omissions: [],
    });
    assert.deepEqual(
      run.tasks.map(({ id, state }) => `${id} ${state}`),
      ['1 merged', '3 working', '2 skipped'],
    );
  });

  it("has the lead answer a member's question after ten minutes, or blocks the group", () => {
    const run = started(group('1'));
    const sighting = (more: Partial<Sighting>): Sighting => ({
      status: 'running',
      statusDetail: null,
      activity: 'done',
      reason: null,
      prompt: null,
      forMs: 5000,
      hasMail: false,
      stalled: null,
      isBetweenTurns: true,
      ...more,
    });
    const asking =
      (forMs: number, reason: any = 'question') =>
      () =>
        sighting({
          activity: 'needs-you',
          reason,
          prompt: { id: 'p', text: 'Which?', options: ['A'] },
          forMs,
        });
    assert.deepEqual(
      factsFrom(run, asking(599_000), sighting({}), () => false),
      [],
    );
    assert.deepEqual(
      factsFrom(run, asking(600_000, 'limit'), sighting({}), () => false),
      [],
    );
    assert.deepEqual(
      factsFrom(
        run,
        () => sighting({}),
        sighting({}),
        () => true,
      ),
      [],
    );
    const atLimit = sighting({ activity: 'needs-you', reason: 'limit' });
    assert.deepEqual(
      factsFrom(run, asking(600_000), atLimit, () => false),
      [],
    );
    // Another provider's limit holds up the team as a whole, and not this task.
    assert.equal(factsFrom(run, asking(600_000), sighting({}), (task) => !task).length, 1);
    const told = after(run, ...factsFrom(run, asking(600_000), sighting({}), () => false));
    assert.match(told.outbox[0].body, /Which\?\n1\. A/);
    const posted = after(told, { type: 'posted', number: told.outbox[0].number });
    assert.deepEqual(
      factsFrom(posted, asking(601_000), sighting({ activity: 'working' }), () => false),
      [],
    );
    assert.equal(
      phaseOf(after(posted, ...factsFrom(posted, asking(602_000), sighting({}), () => false))).phase,
      'blocked',
    );
  });

  it('ends every run done or blocked, through any graph, failures and restarts', () => {
    const graphs = fc
      .array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 8 })
      .map((edges) =>
        edges.map((picks, index) =>
          group(`${index}`, ...(index === 0 ? [] : picks.map((pick) => `${pick % index}`))),
        ),
      );
    const endings = { done: 0, blocked: 0 };
    const property = fc.property(
      graphs,
      fc.constantFrom('auto', 'lead'),
      fc.infiniteStream(fc.noBias(fc.nat(999))),
      (groups, dispatch, dice) => {
        const roll = (sides: number) => dice.next().value % sides;
        const pick = <T>(...choices: T[]) => choices[roll(choices.length)];
        const passed = new Set<string>();
        const agents = new Map<string, number>();
        let run = after({
          ...newRun(groups, dispatch, pick(['reviewer'], ['reviewer', 'qa'])),
          phase: { name: 'probing' },
        });
        let [tip, published] = [0, 0];

        function perform(step: Step): Fact {
          if (step.type === 'probe') return { type: 'probed' };
          assert.notEqual(run.phase.name, 'probing');
          if (step.type === 'post') return { type: 'posted', number: step.notice.number };
          if (!('task' in step)) {
            assert.ok(step.type === 'close' || workOf(run).every(isFinished));
            if (step.type === 'close') return { type: 'closed' };
            if (step.type === 'integrate') {
              return roll(6) > 0
                ? { type: 'integrated', epoch: step.epoch, commit: `${tip}`, baseCommit: '' }
                : { type: 'integration-failed', epoch: step.epoch, findings: 'Red', mergeFirst: null };
            }
            const shipping = run.tasks.filter(
              ({ verdict, commit, state }) => verdict === 'SHIP' && commit === `${tip}` && state === 'merged',
            );
            assert.deepEqual([run.validated, shipping.length], [`${tip}`, run.reviewers.length]);
            return roll(10) > 0
              ? (published++, { type: 'ended', ending: { name: 'published' } })
              : { type: 'team-blocked', reason: 'No push' };
          }
          const { id: task, round, submission, dependsOn } = step.task;
          if (step.type === 'release') return { type: 'released', task, rescue: null };
          if (step.type === 'measure')
            return { type: 'measured', task, commit: step.task.startCommit!, suite: ['true'], results: [] };
          if (step.type === 'start') {
            assert.ok(
              dependsOn.every((id) => passed.has(id)),
              `${task} started before its dependencies`,
            );
            assert.ok(!passed.has(task) && (agents.get(task) ?? round) === round, `${task} ran twice`);
            agents.set(task, round);
            return { type: 'started', task, round, agent: task, from: `${tip}` };
          }
          if (roll(4) === 0)
            return pick<Fact>(
              { type: 'failed', task, submission, output: 'Red' },
              { type: 'conflicted', task, submission, tip: `${tip}`, files: [] },
              { type: 'unresolved', task, submission, output: 'Marked' },
              { type: 'held', task, submission, files: ['.env'], output: 'A secret' },
              { type: 'committed', task, submission, leftOut: [], withheld: [], isEmpty: true },
            );
          passed.add(task);
          tip++;
          return { type: 'merged', task, submission, testChange: null };
        }

        function agentMoves(): (() => Fact)[] {
          const moves = run.tasks
            .filter(({ state, agent }) => state === 'working' && agent !== null)
            .map(({ id: task, kind }) => (): Fact => {
              if (roll(30) === 0) return { type: 'blocked', task, reason: 'Gave up' };
              if (roll(5) === 0) return { type: 'rested', task };
              if (kind !== 'review') return { type: 'signalled-done', task, summary: null, reason: null };
              return {
                type: 'verdict',
                task,
                verdict: roll(20) === 0 ? 'BLOCKED' : pick('SHIP', 'SHIP', 'FIX-FIRST'),
                notes: null,
              };
            });
          const ready = run.tasks.find(({ state }) => state === 'ready');
          const leadsMove = (): Fact =>
            ready ? { type: 'dispatched', task: ready.id } : { type: 'pr-wanted' };
          return awaitsLead(run)
            ? [...moves, () => (roll(8) === 0 ? { type: 'lead-rested' } : leadsMove())]
            : moves;
        }

        for (let turn = 0; ; turn++) {
          assert.ok(turn < 2000, 'the run goes on for ever');
          const steps = nextSteps(run, LIMITS);
          assert.ok(steps.filter(({ type }) => ['merge', 'integrate', 'measure'].includes(type)).length <= 1);
          const moves = [
            ...steps.map((step) => () => perform(step)),
            ...(run.blocker === null ? agentMoves() : []),
          ];
          if (moves.length === 0) break;
          const fact = pick(...moves)();
          // A restart loses a fact whose effect can be done again, or repeats one that was stored.
          if (roll(10) === 0 && ['started', 'posted', 'released', 'integrated'].includes(fact.type)) continue;
          run = after(
            JSON.parse(JSON.stringify(run)),
            fact,
            ...(roll(10) === 0 && 'submission' in fact ? [fact] : []),
          );
          assert.ok(workOf(run).filter(isUnderWay).length <= LIMITS.maxParallel);
          assert.ok(workOf(run).every(({ id, state }) => (state === 'merged') === passed.has(id)));
        }
        const { phase, reason } = phaseOf(run);
        assert.ok(
          phase === 'done' ? published === 1 && run.isClosed : phase === 'blocked' && reason,
          JSON.stringify(run),
        );
        endings[phase as 'done']++;
      },
    );
    fc.assert(property, { seed: 1, numRuns: 400 });
    assert.ok(endings.done > 50 && endings.blocked > 50, JSON.stringify(endings));
  });
});
