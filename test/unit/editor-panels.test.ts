import fc from 'fast-check';
import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { HOLD_MS, Pacer, REDRAW_GAP_MS } from '../../extension/views/pacer';
import { readEntries } from '../../extension/views/panels/entries';
import { currentSelection, neighbour, selecting } from '../../extension/webviews/approvals/selection';
import { readInput } from '../../extension/webviews/shared/edits';
import { watchTyping } from '../../extension/webviews/shared/typing';
import { lanesOf } from '../../extension/webviews/team/lanes';
import { BOX, drawingFor } from '../../extension/webviews/team/layout';
import { mostTelling, stagesOf } from '../../extension/webviews/team/stages';
import {
  joined,
  MAX_HELD,
  missingFor,
  rowsOf,
  spanOf,
  type Goal,
} from '../../extension/webviews/transcript/excerpt';
import { isPath, splitAtPaths } from '../../extension/wording/paths';
import { coalesce } from '../../protocol/coalesce';

const SEEDED = { seed: 7, numRuns: 100 };
const numbered = (from: number, to: number): any[] =>
  Array.from({ length: to - from + 1 }, (_, index) => ({ number: from + index }));

describe("a tool's input as diffs", () => {
  const shown = (tool: string, input: unknown) => {
    const { edits, rest } = readInput(tool, input);
    return [
      edits.map(({ file, remark, lines }) => [
        file,
        remark,
        lines.map(({ kind, text }) => `${kind} ${text}`),
      ]),
      rest,
    ];
  };

  it('holds both sides of any replacement, line for line', () => {
    const text = fc.array(fc.constantFrom('a', 'b', '', ' a', 'a\r')).map((lines) => lines.join('\n'));
    fc.assert(
      fc.property(text, text, (before, after) => {
        const { lines } = readInput('Edit', { file_path: 'f', old_string: before, new_string: after })
          .edits[0]!;
        const without = (other: string) =>
          lines
            .filter(({ kind }) => kind !== other)
            .map(({ text }) => text)
            .join('\n');
        assert.deepEqual([without('added'), without('removed')], [before, after]);
      }),
      SEEDED,
    );
  });

  it('says when every occurrence or the whole file is replaced, and keeps unknown fields', () => {
    assert.deepEqual(
      shown('Edit', { file_path: 'f', old_string: 'a', new_string: 'b', replace_all: true, mode: 1 }),
      [[['f', 'every occurrence', ['removed a', 'added b']]], { mode: 1 }],
    );
    assert.deepEqual(shown('Write', { file_path: 'f', content: 'a\n' }), [
      [['f', 'whole file', ['added a']]],
      {},
    ]);
  });

  it("reads Codex's patches and logged changes", () => {
    const command =
      '*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-x\n+y\n*** Delete File: c\n*** End Patch';
    assert.deepEqual(shown('apply_patch', { command })[0], [
      ['a', null, ['gap *** Move to: b', 'gap @@', 'removed x', 'added y']],
      ['c', 'deleted', []],
    ]);
    const changes = {
      a: { type: 'add', content: 'x\n' },
      b: { type: 'update', unified_diff: '-x\n+y\n', move_path: 'c' },
    };
    assert.deepEqual(shown('apply_patch', { changes })[0], [
      ['a', 'whole file', ['added x']],
      ['b', 'moved to c', ['removed x', 'added y']],
    ]);
  });

  it('shows as it is what only looks like an edit', () => {
    for (const [tool, input] of [
      ['Bash', { command: '*** Add File: a\n+x\nrm -r b' }],
      ['apply_patch', { command: 'rm -r b\n*** Add File: a\n+x' }],
      ['Edit', { file_path: 'f', old_string: 1, new_string: 'b' }],
      ['mcp__site__Write', { file_path: 'f', content: 'a' }],
    ] as const)
      assert.deepEqual(shown(tool, input), [[], input]);
  });
});

describe('paths in what an agent writes', () => {
  it('finds files with their lines, and leaves other words alone', () => {
    const prose = 'See src/a.ts:12, (~/b/é.md) and /c/d.json. Not and/or, 1/2.5, e.g. or https://x.io/a.js';
    assert.deepEqual(
      splitAtPaths(prose).filter((_, index) => index % 2),
      ['src/a.ts:12', '~/b/é.md', '/c/d.json'],
    );
    assert.deepEqual(['a.ts', 'a/b.c#L3', 'user.name', 'command:a/b.c', 'rm a/b.c'].map(isPath), [
      true,
      true,
      false,
      false,
      false,
    ]);
  });
});

describe("a transcript's excerpt", () => {
  it('stays unbroken and small wherever it is moved, and reaches its goal', () => {
    const goal = fc.oneof(
      fc.constantFrom<Goal>({ kind: 'end' }, { kind: 'earlier' }, { kind: 'later' }),
      fc.integer({ min: 1, max: 900 }).map((number): Goal => ({ kind: 'around', number })),
    );
    fc.assert(
      fc.property(fc.array(fc.tuple(goal, fc.nat(100)), { size: 'medium' }), (moves) => {
        let [held, total]: [any[], number] = [[], 900];
        for (const [next, growth] of moves) {
          total += growth;
          const missing = missingFor(next, spanOf(held), total);
          if (missing) held = joined(held, numbered(missing.from, missing.to));
          const { from, to } = spanOf(held);
          assert.deepEqual(held, numbered(from, to));
          assert.ok(held.length <= MAX_HELD && from >= 1 && to <= total);
          if (next.kind === 'end') assert.equal(to, total);
          if (next.kind === 'around') assert.ok(from <= next.number && next.number <= to);
        }
      }),
      SEEDED,
    );
  });

  it('puts each result with its call, also of parallel calls, and keeps one whose call is out of reach', () => {
    const call = (id: string): any => ({ toolCall: { id } });
    const result = (callId: string): any => ({ toolResult: { callId } });
    assert.deepEqual(rowsOf([result('z'), call('a'), call('b'), result('b'), result('a')]), [
      { entry: result('z') },
      { entry: call('a'), result: result('a') },
      { entry: call('b'), result: result('b') },
    ]);
  });

  it('asks again for large entries, and says which it cut', async () => {
    const all = [{ text: 'x'.repeat(1e6) }, { text: 'y' }];
    const oneAtATime: any = async (_: string, { from }: any) => ({ entries: all.slice(from - 1, from) });
    const read = await readEntries(oneAtATime, 'a', 1, 5);
    assert.deepEqual(
      read.map(({ number, text, isCut }) => [number, text.length, isCut]),
      [
        [1, 20_000, true],
        [2, 1, false],
      ],
    );
  });
});

describe('the request that Approvals shows', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((id): any => ({ approval: { id, created_at: id } }));

  it('stays when others arrive or go', () => {
    assert.equal(currentSelection(selecting(b), [a, b, c])!.request, b);
    assert.equal(currentSelection(selecting(b), [b])!.request, b);
    assert.equal(currentSelection(null, [a, b])!.request, a);
  });

  it('gives way to the next only if it was decided here', () => {
    const over = { ...selecting(b)!, isOver: true };
    assert.deepEqual(currentSelection(selecting(b), [a, c]), over);
    assert.deepEqual(currentSelection(selecting(b), []), over);
    assert.deepEqual(currentSelection(over, [c]), over);
    const sent = { ...selecting(b)!, answer: 'sent' as const };
    assert.deepEqual(currentSelection(sent, [a, c]), sent);
    assert.deepEqual(currentSelection({ ...sent, answer: 'taken' }, [a, c]), selecting(c));
    assert.equal(currentSelection({ ...sent, answer: 'taken' }, []), null);
  });

  it('goes round', () => {
    assert.deepEqual(
      [neighbour(c, [a, b, c], 1), neighbour(a, [a, b, c], -1), neighbour(b, [a, c], -1)],
      [a, c, a],
    );
  });
});

describe("a team's graph", () => {
  const task = (id: string, state: string, ...dependsOn: string[]) => ({
    id,
    title: id,
    state,
    dependsOn,
    agent: id,
  });
  const stages = (status: object, members: any[] = [], pr: string | null = null) =>
    stagesOf({
      team: { pr, base: 'main' },
      members,
      status: { phase: 'active', fixes: [], reviews: [], concerns: [], ...status },
    } as any);
  const words = (...args: Parameters<typeof stages>) =>
    stages(...args).map(({ name, look }) => `${name} ${look.words}`);
  const merged = [task('1', 'merged'), task('2', 'merged', '1'), task('3', 'merged', '1')];

  it('leads from the last groups through the fixes to the pull request', () => {
    assert.deepEqual(
      stages({ groups: merged, fixes: [task('fix-1', 'working')] })
        .slice(3)
        .map(({ after }) => after),
      [['task 2', 'task 3'], ['task fix-1'], ['review']],
    );
    assert.deepEqual(stages({ groups: [] }), []);
  });

  it('shows first a group whose agent needs the user', () => {
    const asking = { name: '2', status: 'running', activity: 'needs-you', reason: 'question', stalled: null };
    const { name, look } = mostTelling(
      stages({ groups: [task('1', 'working'), task('2', 'working')] }, [asking]),
    )!;
    assert.deepEqual([name, look.words], ['Group 2', 'has a question']);
  });

  it('takes the green mark from a merged group that has a concern', () => {
    const concerns = [{ group: '2' }, { group: null }];
    assert.deepEqual(
      stages({ groups: merged.slice(0, 2), concerns })
        .slice(0, 2)
        .map(({ look, concerns }) => [look.icon, concerns]),
      [
        ['pass-filled', 0],
        ['warning', 1],
      ],
    );
  });

  it('says SHIP only of the latest commit, when every reviewer has', () => {
    const review = (commit: string, verdict: string | null) => ({ commit, verdict });
    const end = (phase: string, reviews: object[], pr: string | null = null) =>
      words({ groups: merged, phase, reviews }, [], pr).slice(-2);
    assert.deepEqual(end('review', [review('a', 'SHIP'), review('a', null)]), [
      'Review in review',
      'PR waiting',
    ]);
    assert.deepEqual(end('active', [review('a', 'SHIP')]), ['Review validating', 'PR waiting']);
    assert.deepEqual(end('blocked', [review('a', 'BLOCKED')]), ['Review blocked', 'PR waiting']);
    assert.deepEqual(end('done', [review('a', 'FIX-FIRST'), review('b', 'SHIP')], 'url'), [
      'Review SHIP',
      'PR opened',
    ]);
  });

  it('turns downward where it does not fit across', () => {
    const all = stages({ groups: merged });
    const [across, down] = [drawingFor(all, 2000), drawingFor(all, 400)];
    assert.ok(across.width > 4 * BOX.width && down.width <= 400 && down.height > 4 * BOX.height);
    assert.ok(across.corners.get('task 2')!.y < across.corners.get('task 3')!.y);
  });

  it('has a timeline that grows only while somebody works', () => {
    const mark = (state: string, at: number): any => ({
      agentId: 'a',
      agent: 'a',
      state,
      at: new Date(at).toISOString(),
    });
    const stints = (...marks: any[]) =>
      lanesOf(marks, 99)[0]!.stints.map(({ kind, from, to }) => `${kind} ${from}-${to}`);
    assert.deepEqual(stints(mark('working', 1), mark('needs-you', 5)), ['working 1-5', 'waiting 5-99']);
    assert.deepEqual(stints(mark('working', 1), mark('stopped', 5), mark('done', 8)), [
      'working 1-5',
      'resting 8-8',
    ]);
  });
});

describe('keeping views current', () => {
  it('redraws a tree at once, steadily under changes that never pause, and a moment later for a small one', () => {
    const times: number[] = [];
    let now = 0;
    mock.timers.enable({ apis: ['setTimeout'] });
    try {
      const pacer = new Pacer(() => times.push(now));
      while (now < 2000) {
        if (now < 500 || now === 1020) pacer.request();
        if (now === 1000 || now === 1500) pacer.requestSoon();
        now += 5;
        mock.timers.tick(5);
      }
    } finally {
      mock.timers.reset();
    }
    assert.deepEqual(times, [...[0, 1, 2, 3].map((count) => count * REDRAW_GAP_MS), 1020, 1500 + HOLD_MS]);
  });

  it('fetches once more for all calls that came during a fetch', async () => {
    let runs = 0;
    const later: Promise<void>[] = [];
    const fetch = coalesce(async () => {
      if (++runs === 1) later.push(fetch(), fetch(), fetch());
    });
    await fetch();
    await Promise.all(later);
    assert.equal(runs, 2);
  });
});

describe("a panel's shortcuts", () => {
  it('take no letter of a reason whose box has gone, until the user pauses or ends it', () => {
    const isTyping = watchTyping();
    const press = (key: string, timeStamp: number, isInBox = false) => isTyping({ key, timeStamp }, isInBox);
    assert.equal(press('d', 0), false);
    assert.equal(press('u', 100, true), true);
    // Each letter prolongs it, however long the reason is.
    [...'ndone'].forEach((key, index) => assert.equal(press(key, 1000 * (index + 1)), true));
    assert.equal(press('Enter', 5100), true);
    assert.equal(press('n', 5200), false);
    assert.equal(press('x', 6000, true), true);
    assert.equal(press('d', 8000), false);
  });
});
