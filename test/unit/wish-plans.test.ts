import assert from 'node:assert/strict';
import { locateWish } from '../../controller/work/wishes/parser/parse';
import { workIn } from '../../controller/work/wishes/parser/work';
import type { Wish } from '../../protocol/wishes';

const read = (...lines: string[]): Wish => locateWish(lines.join('\n')).wish;
const fence = (code: string, language = 'bash'): string => `\`\`\`${language}\n${code}\n\`\`\``;
const order = ({ groups }: Wish): string =>
  groups.map(({ id, dependsOn }) => [id, ...dependsOn].join('<')).join(' ');
const checks = ({ groups }: Wish): string[][] => groups.map((group) => group.checks);
const omits = ({ diagnostics }: Wish): string[] => diagnostics.flatMap(({ omits }) => omits ?? []);
const inGroup = (body: string): Wish =>
  read('# Wish: Shop', '## Execution Groups', '### Group 1: Cart', body);
const BOTH = ['make lint', 'make test'];

describe("a group's checks", () => {
  for (const body of [
    '**Validation:**\nRun: `make lint`\nExpected: PASS\nRun: `make test`\nExpected: 0 failures',
    '**Validation:**\n\n**Run:** `make lint`\n\n**Expected:** clean\n\n**Run:** `make test`',
    `**Validation:**\n${fence('make lint')}\nExpected output:\n${fence('all good', '')}\n${fence('make test')}`,
    `**Validation:**\n1. Style:\n   \`\`\`sh\n   make lint\n   \`\`\`\n2. Then the whole suite: \`make test\``,
    `**Validation:**\n${fence('make lint')}\n${fence('make test', '')}`,
    '**Validation:** First run `make lint`, and make sure that `make test` passes.',
    '**Validation:** `make lint` and `make test` pass',
    '**Validation:**\n- [ ] No style errors (`make lint`)\n- [x] The suite — `make test`\n- `make lint`',
    '**Validation:**\n\n| Check | Command | Expected |\n|-|-|-|\n| Style | `make lint` | `ok` |\n| Unit | make test | |',
    '**Validation:**\n\n| What | How |\n|-|-|\n| **Style** | `make lint` |\n| Tests | `make test` |',
    '**Validation:**\n\n**Style:** `make lint`\n\n**Suite:** `make test`',
    `#### Verification\n##### Style\n${fence('make lint')}\n##### Suite\n${fence('make test')}`,
    '**Checks:** `make lint`\n**Test:** `make test`',
    '**Validation:** Style via `make lint`\n\n**Acceptance:** `make test`',
    '#### How to test\n- `make lint`\n- `make test`',
    '#### Testing\n- Add `cart.test.ts`\n- `make lint`\n- Run `make test`',
    '#### Success Criteria\n##### Automated Verification:\n- [ ] Style is fine: `make lint`\n- [ ] Tests pass: `make test`',
    '**Deliverables:**\n- A cart\n  - Verify: `make lint`\n\n**Validation:** `make test`',
    '**Acceptance Criteria:**\n- [ ] `make lint` passes\n- [ ] `make test` passes\n\n**Validation:** `make test`',
    `Check the style:\n${fence('make lint')}\nRun:\n${fence('make test')}\nExpected: PASS`,
  ]) {
    it(`are both found in ${JSON.stringify(body)}`, () => {
      const wish = inGroup(body);
      assert.deepEqual([checks(wish), omits(wish)], [[BOTH], []]);
    });
  }

  for (const rest of [
    '- npm test',
    'Run: pytest -q',
    '- If there is time, run `npm run e2e`',
    '- The output of `curl localhost/cart` has a total',
    '- `grep -r old src` finds nothing',
    'Run: `make old`\nExpected: exit code 2',
    '- Run `npm run dev` and open the cart',
    fence('npm test', 'text'),
    '**Files:** none\n\n| Step | Command |\n|-|-|\n| Unit | `npm test` |',
    '**Deliverables:**\n- `npm test`',
    fence('Invoke-Pester', 'powershell'),
    `**Smoke:**\n${fence('shop ping')}`,
    `**Files:** none\n\n${fence('npm test')}`,
    `## Final validation\n${fence('make all')}`,
    '## Testing\n- `npm test`',
    '## Success Criteria\n- [ ] `npm run e2e` passes',
    '## Execution Strategy\n| Group | Validation |\n|-|-|\n| 1 | `npm test` |',
  ]) {
    it(`leave out ${JSON.stringify(rest)}, and say so`, () => {
      const wish = inGroup(`**Validation:**\n- \`make lint\`\n\n${rest}`);
      assert.deepEqual([checks(wish), omits(wish)], [[['make lint']], ['check']]);
    });
  }

  for (const rest of [
    '- The page shows `Saved`, and `cart.ts` has no `any`',
    `Expected:\n${fence('> shop@1.0.0 lint\n2 files', '')}`,
    fence('{ "ok": true }', 'json'),
    `**Tests:**\n- \`test/cart.test.ts\`\n${fence('it("adds", () => {});', 'ts')}`,
    `**Rollback:** \`git revert HEAD\``,
    `**Deliverables:**\n- Add a \`npm run lint\` script\n\nAdd to the README:\n${fence('npm test')}`,
    `**Steps:**\n${fence('npm install --save-dev vitest')}`,
    `## Validation\n${fence('make lint')}`,
    '## Risks\n| Risk | Mitigation |\n|-|-|\n| Slow | Run `npm test` often |',
    `## Background\nToday \`npm test\` fails:\n${fence('$ npm test\n1 failing', 'console')}`,
    `## Review Results\n**Validation:** \`npm test\`\n### Step 1: Read it`,
    '## QA Criteria\n- [ ] A guest can pay\n## Open Questions\n- [ ] Which currency?',
    '## Out of scope\n### Phase 2: Coupons\n- [ ] Add them',
    '## User flow\n### Step 1: Open the shop\n### Step 2: Pay',
  ]) {
    it(`take ${JSON.stringify(rest)} for what it is`, () => {
      const wish = inGroup(`**Validation:**\n- \`make lint\`\n\n${rest}`);
      assert.deepEqual([checks(wish), omits(wish)], [[['make lint']], []]);
    });
  }

  for (const [body, check] of [
    ['Do a.\nTest with `node test/a.js`.', 'node test/a.js'],
    ['Check that `python check.py` prints OK.', 'python check.py'],
    ['Success: `bash tests/run.sh`', 'bash tests/run.sh'],
    [fence('# verify\nnode scripts/verify.js'), '# verify\nnode scripts/verify.js'],
    [
      `<details><summary>Validation</summary>\n\n${fence('./api.sh', 'sh')}\n</details>\n\n${fence('./other.sh')}`,
      './api.sh',
    ],
    [`<details>\n<summary><b>Tests</b></summary>\n\n${fence('./api.sh')}\n\n</details>`, './api.sh'],
  ]) {
    it(`include the one in ${JSON.stringify(body)}`, () => {
      assert.deepEqual(checks(inGroup(body)), [[check]]);
    });
  }

  for (const body of [
    '**Acceptance criteria:**\n- [ ] `curl -f localhost:3000/health` returns 200',
    '**Acceptance criteria:**\n- `node cli.js --version` prints 2',
    'Test with `node cli.js a`.',
    'Success: `./run.sh`',
  ]) {
    it(`leave out ${JSON.stringify(body)}, and say so unless there is a validation`, () => {
      assert.deepEqual(omits(inGroup(body)), ['check']);
      assert.deepEqual(omits(inGroup(`${body}\n\n**Validation:** \`make test\``)), []);
    });
  }

  it('get a warning if they cannot fail', () => {
    const codes = (script: string): string[] =>
      inGroup(`**Validation:**\n${fence(script)}`).diagnostics.map(({ code, omits }) => omits ?? code);
    for (const script of [
      'make test && echo OK || echo FAIL\nmake lint',
      'make test || true',
      'make test || { echo failed; exit 0; }',
      'npm test | grep -E "passing|failing"',
      "npm test | grep 'PASS\\|FAIL' | tail",
    ]) {
      assert.deepEqual(codes(script), ['validation-cannot-fail'], script);
    }
    for (const script of [
      'make test || { echo FAIL; exit 1; }',
      'grep -q TODO a && exit 1 || true',
      'make clean || true\nmake test',
      'make test\nkill $pid || true',
      'npm test | grep -E "passing|0 failing"',
      '! npm test | grep -E "FAIL|Error"',
    ]) {
      assert.deepEqual(codes(script), [], script);
    }
  });

  it('each start at the root', () => {
    const { diagnostics } = inGroup('**Validation:**\n- `cd api`\n- `cd ../web && make`');
    assert.deepEqual(
      diagnostics.map(({ code }) => code),
      ['validation-no-effect', 'validation-leaves-worktree'],
    );
  });

  it("are quoted for a pull request without the writer's folders", () => {
    assert.deepEqual(inGroup('**Validation:** If you can, run `bash /home/ann/shop/e2e.sh`').omissions, [
      {
        kind: 'check',
        group: '1',
        text: '"bash …/e2e.sh" (line 4 of the wish) looks like a check, and is not run.',
      },
    ]);
  });
});

describe('work beside the groups', () => {
  for (const rest of [
    '### Task 2: Receipts',
    '### Group tidy: Old code\nRemove it.',
    '### Receipts\nSend one by mail.',
    '## Last step: switch over\nTurn it on.',
    '## Migrate the orders\nAll of them.',
    '## Receipts\n- [ ] Send one by mail',
    '## Receipts\n**Goal:** One is sent.\n\n**Validation:** `make mail`',
    '## Phase 2: Receipts\nSend one.',
  ]) {
    it(`is reported: ${JSON.stringify(rest)}`, () => {
      const wish = inGroup(`**Validation:** \`make\`\n${rest}`);
      assert.deepEqual([order(wish), omits(wish)], ['1', ['work']]);
    });
  }
});

describe('a plan of numbered steps', () => {
  for (const [expected, ...lines] of [
    ['1 2<1 3<2', '## Step 1 - A', '## Step 2. B', '## Step Three: C'],
    ['1 2<1 final<2', '## Phase 1: A', '## Phase 2: B', '## Final Phase: C'],
    ['1 2<1', '## Phase 1: A', '### Task 1: a', '### Task 2: b', '## Phase 2: B', '### Task 1: c'],
    ['1.1 1.2<1.1', '## Phase 1: A', '### Task 1.1: a', '### Task 1.2: b'],
    ['1 2<1 3<2', '## Server', '### Step 1: a', '### Step 2: b', '## Client', '### Step 1: c'],
    [
      '1 2<1',
      '## Overview',
      '### Phase 1: A',
      '### Phase 2: B',
      '## Details',
      '### Phase 1: A',
      '### Phase 2: B',
    ],
    ['1 2 3<1<2', '## Task 1: A', '## Task 2: B', '**Depends on:** none', '## Task 3: C'],
    ['1 2<1 3<1', '## Task 1: A', '## Task 2: B', '## Task 3: C', '**Depends on:** Task 1'],
    ['1 2<1', '## Task 1: A', '## Task 2: B', '**Dependencies:** zod, the payment provider'],
    ['1<2 2', '## Task 1: A', 'Depends on: Task 2', '## Task 2: B'],
    [
      '1 2<1 3<1',
      '## Phase 1: A',
      '### Task 1.1: a',
      '## Phase 2: B',
      '## Phase 3: C',
      'Depends on: Task 1.1',
    ],
    ['1 2<1 3<1 4<2<3', '## Step 1: A', '## Step 2: B (parallel)', '## Step 3: C (parallel)', '## Step 4: D'],
    ['1 2<1 3<1', '## Step 1: A', '## Step 2: B', '## Step 3: C', 'Can run in parallel with Step 2.'],
    ['1 2<1 3', '## Step 1: A', '## Step 2: B', '## Step 3: C (independent)'],
    [
      '1 2<1 3<1',
      'Phases 2 and 3 can run in parallel after Phase 1.',
      '## Phase 1: A',
      '## Phase 2: B',
      '## Phase 3: C',
    ],
    ['1 2', 'All tasks are independent.', '## Task 1: A', '## Task 2: B'],
    [
      '1 2<1',
      'Steps 1 and 2 cannot run in parallel.',
      '## Step 1: A',
      '## Step 2: Parallel uploads',
      'Send them in parallel.',
    ],
    ['1 2<1', '## Phase 1: A', '### Group 1: a', '## Phase 2: B', '### Group 2: b'],
    ['1', '## Steps to reproduce', '### Step 1: Open it', '### Step 2: Click', '## Fix', 'Mend it.'],
  ]) {
    it(`runs ${JSON.stringify(lines.join(' '))} as ${expected}`, () => {
      const wish = read('# Plan', ...lines);
      assert.deepEqual([order(wish), omits(wish)], [expected, []]);
    });
  }

  it('reports a step that is no group', () => {
    assert.deepEqual(
      omits(read('# Plan', '## Step 1: A', '## Step 2: B', '## Status page', '### Step 3: C')),
      ['work'],
    );
    assert.deepEqual(omits(read('# Plan', '- [ ] Rename it', '## Step 1: A', '## Step 2: B')), ['work']);
  });

  it("reports the plan's checks where no step comes last", () => {
    const wish = read(
      '# Plan',
      '## Task 1: A',
      '## Task 2: B (independent)',
      '## Verification',
      '- `make test`',
    );
    assert.deepEqual([checks(wish), omits(wish)], [[[], []], ['check']]);
  });

  it("is read in spec-kit's style", () => {
    const wish = read(
      '# Tasks: Wish lists',
      '**Prerequisites**: plan.md (required)\n\n**Tests**: Only if the specification asks for them.',
      '## Format: `[ID] [P?] [Story] Description`\n- **[P]**: Can run in parallel (different files)',
      '## Path Conventions\n- **Single project**: `src/`, `tests/`',
      '## Phase 1: Setup (Shared Infrastructure)\n**Purpose**: A start\n\n- [ ] T001 [P] Configure linting',
      '## Phase 2: User Story 1 - Save an item (Priority: P1) 🎯 MVP\n**Goal**: Saving\n\n**Independent Test**: Save one via `POST /items`',
      '### Tests for User Story 1\n- [ ] T002 [P] [US1] Contract test in `tests/test_items.py`',
      '### Implementation for User Story 1\n- [ ] T003 [US1] Add the model (depends on T002)\n\n**Checkpoint**: It works independently',
      '## Phase N: Polish\n- [ ] T004 Run `pytest -q`',
      '## Dependencies & Execution Order\n### Phase Dependencies\n- **Setup (Phase 1)**: No dependencies\n- User stories can proceed in parallel',
      '### Within Each User Story\n- Models first\n### Parallel Opportunities\n- All tasks marked [P] can run in parallel (within Phase 2)',
      `## Parallel Example: User Story 1\n${fence('# Launch all tests together:\nTask: "Contract test"')}`,
      '## Implementation Strategy\n### MVP First\n1. Complete Phase 1: Setup\n2. **STOP and VALIDATE**: Test it',
      '## Notes\n- Verify tests fail first\n## Validation Checklist\n- [ ] All contracts have tests',
    );
    assert.deepEqual([order(wish), checks(wish), omits(wish)], ['1 2<1 N<2', [[], [], ['pytest -q']], []]);
  });

  it("is read in superpowers' style", () => {
    const task = (number: number): string =>
      [
        `### Task ${number}: Part`,
        '**Files:**\n- Create: `src/part.py`\n- Test: `tests/test_part.py`',
        `**Step 1: Write the failing test**\n\n${fence('def test_part(): ...', 'python')}`,
        '**Step 2: Run test to verify it fails**\n\nRun: `pytest -k new`\nExpected: FAIL with "not defined"',
        `- [ ] **Step 3: Run test to verify it passes**\n\nRun: \`pytest -k part${number}\`\nExpected: PASS`,
        `**Step 4: Commit**\n\n${fence('git add tests/test_part.py\ngit commit -m "test: add a check"')}`,
      ].join('\n\n');
    const wish = read(
      '# Parts Implementation Plan\n\n**Goal:** Parts.\n\n**Tech Stack:** `pytest`\n\n---',
      task(1),
      task(2),
      '## Execution Handoff\nChoose one.',
    );
    assert.deepEqual(
      [order(wish), checks(wish), omits(wish)],
      ['1 2<1', [['pytest -k part1'], ['pytest -k part2']], []],
    );
  });

  it("is read in agent-os's style", () => {
    const wish = read(
      '# Task Breakdown: Tags\n## Overview\nTotal Tasks: 2\n## Task List',
      '### Database Layer\n#### Task Group 1: Models\n**Dependencies:** None\n\n- [ ] 1.0 Complete it\n  - [ ] 1.1 Ensure the tests pass\n    - Do NOT run `npm test` yet',
      '### Testing\n#### Task Group 2: Test Review & Gap Analysis\n**Dependencies:** Task Group 1\n\n**Acceptance Criteria:**\n- All pass',
      '## Execution Order\n1. Database Layer (Task Group 1)\n2. Test Review (Task Group 2)',
    );
    assert.deepEqual([order(wish), omits(wish)], ['1 2<1', []]);
  });

  it("is read in Kiro's style, as one group", () => {
    const wish = read(
      '# Implementation Plan',
      '- [ ] 1. Add the model\n  - _Requirements: 1.1_\n- [ ] 2. Checkpoint\n  - Run `npm test` to confirm',
    );
    assert.deepEqual([order(wish), checks(wish), omits(wish)], ['1', [['npm test']], []]);
  });

  it("is read in the style of Claude Code's plan mode", () => {
    const wish = read(
      '# Add a dark theme\n## Context\nIt is bright.\n## Implementation',
      '### Step 1: Add the colours\nIn `theme.css`.\n### Step 2: Add the switch\nIn `header.tsx`.',
      '## Critical Files\n- `theme.css`\n## Edge Cases\n- No storage',
      '## Verification\n1. `npm run build` — no errors\n2. Run `npm test`\n3. Open the page, and click `Dark`',
    );
    assert.deepEqual(
      [order(wish), checks(wish), omits(wish)],
      ['1 2<1', [[], ['npm run build', 'npm test']], []],
    );
  });
});

describe('a plan in another format', () => {
  it('is refused by name', () => {
    for (const [format, text] of [
      ['JSON', '\uFEFF[\r\n  { "title": "Cart" }\r\n]'],
      ['JSON', '{"id":1}\n{"id":2}'],
      ['YAML', '# The plan\ntasks:\n  - id: 1\n    title: Cart'],
      ['YAML', '---\n- id: 1\n  title: Cart'],
      ['TOML', 'name = "shop"\n\n[[task]]\ntitle = "Cart"'],
      ['HTML', '<!DOCTYPE html><h1>Cart</h1>'],
    ]) {
      const [{ code, message }] = read(text).diagnostics;
      assert.deepEqual([code, message.split(',')[0]], ['not-markdown', `This is ${format}`]);
    }
  });

  it('is not seen in plain notes', () => {
    for (const text of [
      'Goal: a cart\nTasks:\n- add it',
      '- fix: the cart',
      '[Cart](cart.md) is slow',
      '---\ntags:\n  - a\n---\n# Cart\nAdd it.',
    ]) {
      assert.equal(read(text).groups.length, 1, text);
    }
  });
});

describe("a group's work", () => {
  const GROUP =
    '### Group 1: Cart\n**Goal:** A cart.\n\n- [ ] Add it\n\n**Validation:** `make`\n\n**depends-on:** none';

  it('stays the same under another id, with other checks, order, agent or progress', () => {
    for (const same of [
      GROUP.replace('### Group 1:', '## Task 4 -'),
      GROUP.replace('`make`', `\n- \`make a\`\n\nThen:\n${fence('make b')}\nExpected: PASS`),
      GROUP.replace('**Validation:**', '**Test:**'),
      ...[
        'Cart ✅',
        '✔️ Cart',
        '[x] Cart',
        'Cart (done)',
        'Cart — DONE',
        'Cart ✅ Done',
        '~~Cart~~ **(done)**',
      ].map((title) => GROUP.replace('Cart', title)),
      GROUP.replace('Group 1: Cart', '✅ ~~Group 1: Cart~~'),
      GROUP.replace('[ ] Add it', '✅ ~~Add it~~').replace('A cart.', 'A cart. ✔'),
      GROUP.replace('Cart', 'Cart\n✅ Done\n'),
      GROUP.replace('none', '\n- Group 2\n- Group 3\n\n**Agent:** qa\n**Status:** done'),
      GROUP.replace('[ ]', '[x]').replace('A cart', 'A\n  cart').replaceAll('\n', ' \r\n'),
    ]) {
      assert.equal(workIn(same), workIn(GROUP), same);
    }
  });

  it('differs with its title or any other text', () => {
    for (const other of [
      GROUP.replace('Cart', 'Till'),
      GROUP.replace('Add', 'Remove'),
      GROUP.replace('Add it', 'Add ✅ it'),
      GROUP.replace('Add it', 'Add it when done'),
      GROUP.replace('`make`', '`make`\n\nAlso add `till.ts`.'),
      `${GROUP}\n\nAlso add a till.`,
      `${GROUP}\n\n**Tests:** for an empty cart`,
      `${GROUP}\n\n<!-- and a till -->`,
    ]) {
      assert.notEqual(workIn(other), workIn(GROUP), other);
    }
  });
});
