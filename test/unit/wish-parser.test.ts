import assert from 'node:assert/strict';
import { locateWish } from '../../controller/work/wishes/parser/parse';
import type { Wish } from '../../protocol/wishes';

const parseWish = (markdown: string) => locateWish(markdown).wish;

const fence = (code: string, language = 'bash') => `\`\`\`${language}\n${code}\n\`\`\``;
const CHECKED = '**Validation:** `true`';
const group = (id: string | number, body = '**depends-on:** none') =>
  `### Group ${id}: Part ${id}\n${body}\n\n${CHECKED}\n`;
const wishOf = (...parts: string[]) =>
  parseWish(['# Wish: Sample\n\n## Execution Groups\n', ...parts].join('\n'));
const order = ({ groups }: Wish) => groups.map(({ id, dependsOn }) => [id, ...dependsOn].join('<')).join(' ');
const codes = ({ diagnostics }: Wish) => diagnostics.map(({ code }) => code);
const problems = ({ diagnostics }: Wish) =>
  diagnostics.map(({ severity, line, code }) => `${line} ${severity} ${code}`);

const TOKENS = `# Wish: Token refresh

**Status:** DRAFT

## Summary
Sessions outlive their tokens.

## Execution Groups

### Group 1: Store tokens
**Goal:** Tokens survive a restart.
**Acceptance Criteria:**
- [ ] A token is kept
**Validation:**
${fence('npm test -- store\n# Group 7: only a comment')}
**depends-on:** none

### Group 2: Refresh them
**Agent:** fix
**Validation:** \`npm test -- refresh\`
**depends-on:** Group 1
---

## QA Criteria
- [ ] Nobody is signed out
`;

describe('the wish parser', () => {
  it('reads every part of a wish', () => {
    const { groups, ...rest } = parseWish(TOKENS);
    assert.deepEqual(rest, {
      title: 'Token refresh',
      summary: 'Sessions outlive their tokens.',
      context: `${TOKENS.slice(0, TOKENS.indexOf('### Group 1'))}## QA Criteria\n- [ ] Nobody is signed out`,
      hasQaCriteria: true,
      diagnostics: [],
      omissions: [],
    });
    assert.deepEqual(groups, [
      {
        id: '1',
        title: 'Store tokens',
        line: 10,
        dependsOn: [],
        checks: ['npm test -- store\n# Group 7: only a comment'],
        validation: 'npm test -- store\n# Group 7: only a comment',
        role: null,
        provider: null,
        text: TOKENS.slice(TOKENS.indexOf('### Group 1'), TOKENS.indexOf('\n\n### Group 2')),
      },
      {
        id: '2',
        title: 'Refresh them',
        line: 21,
        dependsOn: ['1'],
        checks: ['npm test -- refresh'],
        validation: 'npm test -- refresh',
        role: 'fix',
        provider: null,
        text: TOKENS.slice(TOKENS.indexOf('### Group 2'), TOKENS.indexOf('\n\n## QA')),
      },
    ]);
  });

  it('reads a file with a BOM, CRLF or CR like a clean one', () => {
    for (const saved of [`\uFEFF${TOKENS}`, TOKENS.replaceAll('\n', '\r\n'), TOKENS.replaceAll('\n', '\r')]) {
      assert.deepEqual(parseWish(saved), parseWish(TOKENS));
    }
  });

  it('reads other letter case, wide spacing and no-break spaces', () => {
    const spaced = [' ', '  ', '\t', '\u00a0'].map((space) =>
      TOKENS.replaceAll(' ', space).replaceAll('\n', ' \n'),
    );
    for (const text of [TOKENS.toUpperCase(), TOKENS.toLowerCase(), ...spaced]) {
      const wish = parseWish(text);
      assert.deepEqual(
        [order(wish), wish.groups[1].role, wish.hasQaCriteria, codes(wish)],
        ['1 2<1', 'fix', true, []],
      );
      assert.equal(wish.title.toLowerCase(), 'token refresh');
    }
  });

  it('takes the summary from the opening prose, past front matter and status lines', () => {
    const wish = parseWish(
      `---\nstatus: draft\n---\n# Tidy up\n\n**Date:** today\n\nLess code.\n\n${group(1)}`,
    );
    assert.deepEqual([wish.title, wish.summary, wish.groups[0].line], ['Tidy up', 'Less code.', 10]);
  });

  it('runs a wish without groups as one', () => {
    const text = `# Fix the typo\n\nIt is in the footer.\n\n## Validation\n${fence('npm test')}`;
    const wish = parseWish(text);
    assert.deepEqual(wish.groups, [
      {
        id: '1',
        title: 'Fix the typo',
        line: 1,
        dependsOn: [],
        checks: ['npm test'],
        validation: 'npm test',
        role: null,
        provider: null,
        text,
      },
    ]);
    assert.deepEqual(problems(wish), ['1 warning no-groups']);
  });

  it('refuses an empty wish, and one past a limit', () => {
    const many = (count: number) => wishOf(...Array.from({ length: count }, (_, at) => group(at + 1)));
    assert.deepEqual(problems(parseWish('\uFEFF \n')), ['1 error empty-wish']);
    assert.deepEqual(problems(wishOf(`### Group 1: A\nValidation:\n${fence('$('.repeat(40_000))}`)), [
      '6 error validation-too-long',
    ]);
    assert.equal(many(200).groups.length, 200);
    assert.deepEqual(problems(many(201)), ['1005 error limit-exceeded']);
    assert.deepEqual(codes(parseWish('é'.repeat(1024 * 1024 + 1))), ['limit-exceeded']);
  });

  it('says where each group and each mention of one stands', () => {
    const text = `${group(1)}\n${group('2a')}\n${group(3, '- **Depends on:** `G1` (x), Group 2A, 9')}`;
    const { groupRanges, dependencyLists } = locateWish(text);
    const { line, column, mentions } = dependencyLists[2];
    const source = text.split('\n')[line - 1];
    assert.deepEqual(groupRanges[1], { id: '2a', line: 6, endLine: 10 });
    assert.equal(source.slice(column), '`G1` (x), Group 2A, 9');
    assert.deepEqual(
      mentions.map((mention) => [
        source.slice(mention.column, mention.column + mention.length),
        ...mention.groups,
      ]),
      [['G1', '1'], ['2A', '2a'], ['9']],
    );
  });

  describe('group headings', () => {
    for (const [heading, id] of [
      ['# Group 1: Title', '1'],
      ['###### Group A — Title', 'A'],
      ['### Group 1a: Title', '1a'],
      ['### Group A1: Title', 'A1'],
      ['### G1 — Title', 'G1'],
      ['### Execution Group 12: Title', '12'],
      ['### group 1.2 - Title', '1.2'],
      ['### Group 1. Title', '1'],
      ['### Group 1 Title', '1'],
      ['### ✅ **Group 1:** `Title` ###', '1'],
      ['### 3.1 Group B: Title', 'B'],
      ['### Group auth: Title', 'auth'],
      ['**Group 1: Title**', '1'],
      ['\x1b[31m### Group 1: Title\x1b[0m', '1'],
      ['\u200b### Group 1: Title', '1'],
      ['Group 1: Title\n---', '1'],
    ]) {
      it(`reads ${JSON.stringify(heading)}`, () => {
        const wish = wishOf(`${heading}\n**Goal:** Work.\n${CHECKED}`);
        assert.deepEqual([order(wish), wish.groups[0].title, codes(wish)], [id, 'Title', []]);
      });
    }

    for (const other of [
      fence('### Group 2: An example\n**depends-on:** Group 1', 'markdown'),
      `\`\`\`\`markdown\n### Group 2: An example\n${fence('false')}\n\`\`\`\``,
      '<!--\n### Group 2: Dropped\n\n**depends-on:** Group 1\n-->',
      '## Review Results\n### Group 1: Part 1\n**Validation:** `false`',
      '### Group 1 execution review — May\n**Validation:** `false`',
      '### Group 1 — SHIP',
      '## Design\n### Group chat: how it works\n### Group a list by day',
    ]) {
      it(`finds no group in ${JSON.stringify(other)}`, () => {
        const wish = wishOf(group(1), other);
        assert.deepEqual([order(wish), wish.groups[0].validation, codes(wish)], ['1', 'true', []]);
      });
    }

    it('prefers a definition to an overview before it', () => {
      const wish = parseWish(`# Review notes\n## Plan\n### Group 1: In short\n## The work\n${group(1)}`);
      assert.deepEqual([wish.groups.map(({ line }) => line), codes(wish)], [[5], []]);
    });

    it('refuses a repeated id, however it is spelt', () => {
      assert.deepEqual(problems(wishOf(group(1), '### G01 — Again')), ['10 error duplicate-group']);
    });

    it('warns about work that no group holds', () => {
      for (const heading of [
        '### Task 2: More',
        '### Groups 2 and 3',
        '###Group 2: More',
        '## Deferred\n### Group 2: More',
      ]) {
        assert.deepEqual(codes(wishOf(group(1), `${heading}\n**Agent:** qa`)), ['not-a-group'], heading);
      }
    });

    it('refuses a fence whose missing end hides a group', () => {
      const open = group(1, '```bash\nmake');
      assert.ok(problems(wishOf(open, group(2))).includes('6 error unclosed-fence'));
      assert.ok(problems(wishOf(open, group(2, fence('make')))).includes('6 error unclosed-fence'));
    });

    it('refuses a comment without its end', () => {
      assert.deepEqual(problems(wishOf(group(1), '<!-- later', group(2))), ['10 error unclosed-comment']);
    });

    it('is not thrown by unindented code in the fence of a list item', () => {
      const wish = wishOf(
        group(1, '1. Add:\n   ```js\n   log(`\nHello\n`);\n   ```'),
        group(2, 'depends-on: 1'),
      );
      assert.deepEqual([order(wish), codes(wish)], ['1 2<1', []]);
    });
  });

  describe('dependencies', () => {
    const ofLast = (body: string) => {
      const wish = wishOf(...[1, 2, 3, '4a', '4b'].map((id) => group(id)), group(5, body));
      return [wish.groups[5].dependsOn.join(' '), ...codes(wish)];
    };

    for (const label of [
      '**depends-on:** Group 1',
      '**Depends on**: Group 1',
      '- DEPENDS_ON: Group 1',
      '**Depends on: Group 1**',
      '`depends-on: 1`',
      '> _Dependencies:_ Group 1',
      '#### Depends on\nGroup 1',
      '**depends-on:**\n\n- Group 1',
      '| Field | Value |\n|---|---|\n| **Depends on** | Group 1 |',
      '| A | B | C |\n|---|---|---|\n| a | b | c |\n**depends-on:** Group 1',
      '**Agent:** qa | **depends-on:** Group 1',
      '<details>\n**depends-on:** Group 1\n</details>',
      '**Deliverables:**\n- Depends on: a parser for it\n\n**depends-on:** Group 1',
    ]) {
      it(`reads the label ${JSON.stringify(label)}`, () => assert.deepEqual(ofLast(label), ['1']));
    }

    for (const [value, ...expected] of [
      ['none', ''],
      ['`None`. Independent of G1.', ''],
      ['none — runs in parallel with Groups 1 and 2', ''],
      ['N/A', ''],
      ['—', ''],
      ['parallel with Group 1', ''],
      ['Groups 1, 2, and 3.', '1 2 3'],
      ['1 and 2', '1 2'],
      ['1+2', '1 2'],
      ['1 2', '1 2'],
      ['G1/G2 & G3', '1 2 3'],
      ['group-1; group-4A', '1 4a'],
      ['[1, 2]', '1 2'],
      ['[Group 2](#group-2)', '2'],
      ['Groups 1-3', '1 2 3'],
      ['Groups 2–4', '2 3 4a 4b'],
      ['Group 1 - Group 3', '1 2 3'],
      ['G1 through G3', '1 2 3'],
      ['1—3', '1 2 3'],
      ['Group 4', '4a 4b'],
      ['all', '1 2 3 4a 4b'],
      ['All previous groups', '1 2 3 4a 4b'],
      ['all except Groups 2 and 4', '1 3'],
      ['the previous group', '4b'],
      ['Group 3 (parallel with Groups 1/2)', '3'],
      ['Group 3, in parallel with Groups 1 and 2', '3'],
      ['Group 1 (the table (and its index), not Group 3), Group 2', '1 2'],
      ['Group 1 — 2 of its files', '1'],
      ['~~Group 1~~ Group 2', '2'],
      ['Group 1,\nGroup 2', '1 2'],
      ['Part 2', '2'],
      ['Group 1 + 2-day soak', '1', 'outside-dependency'],
      ['2 approvals', '', 'outside-dependency'],
      ['`login-rework#2`', '', 'outside-dependency'],
      ['Group 2 of the login wish', '', 'outside-dependency'],
      ['v2', '', 'outside-dependency'],
      ['a release that is not out yet', '', 'outside-dependency'],
      ['Group 1. It also uses Group 2.', '1 2'],
      ['Group 1 or 2', '1 2'],
      ['none, but best after Group 2', '2'],
      ['None (but it must follow after Group 1 is in)', '1'],
      ['none (Group 2 must be merged first)', '2'],
      ["none (don't start until Group 3 is there)", '3'],
      ['Group 1 (plus Groups 2 and 3, for their types)', '1 2 3'],
      ['Group 1 (after G2, in parallel with Group 3)', '1 2'],
      ['Group 1 (see Group 3 for the format)', '1'],
      ['Group 1 (does not need Group 2)', '1'],
      ['Group 1 (and 2)', '1 2'],
      ['Group 1 (and 2 approvals)', '1'],
      ['#1, #2', '1 2'],
      ['#812', '', 'outside-dependency'],
      ['the types from Group 2', '2'],
      ['Task Groups 1, 3', '1 3'],
      ['Task Groups 1-3', '1 2 3'],
      ['Phase 1 & 2 complete', '', 'outside-dependency'],
      ['Group 1 (same files as Group 2)', '1', 'unclear-dependency'],
      ['Group 9', '', 'unknown-dependency'],
      ['Groups 1-9', '', 'unknown-dependency'],
      ['Wave 1', '', 'unknown-dependency'],
      ['Group 5', '5', 'dependency-cycle'],
    ]) {
      it(`reads ${JSON.stringify(value)}`, () =>
        assert.deepEqual(ofLast(`**depends-on:** ${value}`), expected));
    }

    it('says so when it takes part of a title for a group', () => {
      const wish = wishOf(
        `### Group 1: Add the token table\n${CHECKED}`,
        group(2, 'depends-on: token-table'),
      );
      assert.deepEqual([order(wish), codes(wish)], ['1 2<1', ['unclear-dependency']]);
    });

    it('leaves out of "all" what comes after', () => {
      const wish = wishOf(
        group('A'),
        group('B', 'depends-on: all'),
        group('C', 'depends-on: b'),
        group('D', 'depends-on: all'),
      );
      assert.deepEqual([order(wish), codes(wish)], ['A B<A C<B D<A<B<C', []]);
    });

    it('names a cycle, and the line of an unknown group', () => {
      const wish = wishOf(group(1, 'depends-on: 3'), group(2, 'depends-on: 1, 7'), group(3, 'depends-on: 2'));
      assert.deepEqual(problems(wish), ['6 error dependency-cycle', '11 error unknown-dependency']);
      assert.match(wish.diagnostics[0].message, /1 → 3 → 2 → 1/);
    });

    it('warns when nothing orders a group', () => {
      assert.deepEqual(ofLast('It is last.'), ['', 'no-order']);
    });

    it('takes an order from other words', () => {
      for (const body of ['Requires: Group 1', 'This depends on Group 1.', '**Prerequisites:** Group 1']) {
        assert.deepEqual(ofLast(body), ['1'], body);
      }
      assert.equal(order(wishOf(group(1, '**Blocks:** Group 2'), group(2, ''))), '1 2<1');
      assert.equal(order(wishOf(group(1), group(2, ''), '## Order\n- Group 2 depends on Group 1')), '1 2<1');
    });

    it('makes no cycle of a remark', () => {
      const wish = wishOf(group(1, 'depends-on: none (also Group 2)'), group(2, 'depends-on: 1'));
      assert.deepEqual([order(wish), codes(wish)], ['1 2<1', []]);
    });
  });

  describe('the execution strategy', () => {
    const withStrategy = (strategy: string, third = '') =>
      wishOf(group(1, ''), group(2, ''), group(3, third), group(4, ''), `## Execution Strategy\n${strategy}`);
    const rows = (...cells: string[]) =>
      `| Group | Agent |\n|---|---|\n${cells.map((row) => `| ${row} |\n`).join('')}`;
    const TABLES = `### Wave 1\n${rows('1 | Engineer', 'G2 the docs | `docs`')}### Wave 2 (after G1)\n${rows('3 | qa', 'review | reviewer')}### Wave 3\n${rows('4 | —')}`;

    for (const strategy of [
      TABLES,
      '| Wave | Groups |\n|---|---|\n| 1 | Groups 1, 2 |\n| 2 | G3 tests |\n| Wave 3 | 4 |',
      '- **Wave 1 (parallel):** Groups 1 and 2\n- Wave 2 — Group 3\n- Wave 3: G4',
      '### Wave 1\n- Group 1: uses G4 later\n- Group 2\n### Wave 2 (sequential)\n- Group 3\n- Group 4',
      '| Group | Depends on |\n|---|---|\n| 1 | none |\n| 2 | - |\n| 3 | 1, 2 |\n| 4 | Group 3 |',
    ]) {
      it(`orders by ${JSON.stringify(strategy.slice(0, 40))}`, () => {
        const wish = withStrategy(strategy);
        assert.deepEqual([order(wish), codes(wish)], ['1 2 3<1<2 4<3', []]);
      });
    }

    it('orders groups that stand under their waves', () => {
      assert.equal(order(parseWish(`# W\n## Wave 1\n${group(1, '')}## Wave 2\n${group(2, '')}`)), '1 2<1');
    });

    it("picks roles, and gives way to a group's own labels", () => {
      const wish = withStrategy(TABLES, 'Agent: refactor\ndepends-on: 1');
      assert.deepEqual(
        wish.groups.map(({ role }) => role),
        ['engineer', 'docs', 'refactor', null],
      );
      assert.equal(order(wish), '1 2 3<1 4<2<3');
      assert.equal(order(withStrategy(TABLES, 'depends-on: Wave 1')), '1 2 3<1<2 4<3');
    });

    it('warns when a table and a label disagree', () => {
      const wish = wishOf(group(1), group(2), '## Dependencies\n| Group | Depends on |\n|-|-|\n| 2 | 1 |');
      assert.deepEqual([order(wish), problems(wish)], ['1 2', ['18 warning unclear-dependency']]);
    });
  });

  describe('validations', () => {
    const read = (body: string) => {
      const wish = wishOf(`### Group 1: Work\n${body}`);
      return [wish.groups[0].validation, ...codes(wish)];
    };

    for (const [body, ...expected] of [
      [`**Validation** (plain bash: no tricks):\n\n${fence('make', '')}`, 'make'],
      [`#### Validation\nFirst:\n${fence('make')}\nThen:\n${fence('make test', 'SH')}`, 'make\nmake test'],
      [`### Validation\n${fence('make')}`, 'make'],
      ['- Validation:\n  ~~~sh\n  make\n  ~~~\n- Files: `a b`', 'make'],
      ['Validation:\n\n    make', 'make'],
      ['- [ ] It works\n**Validation:**\n- `make`\n- Lint: `make lint` passes', 'make\nmake lint'],
      ['**Validation:** Run `make a`, then `make b`.', 'make a\nmake b'],
      ['| Field | Value |\n|-|-|\n| Validation | `make \\| cat` |', 'make | cat'],
      [`**Validation:**\n${fence('$ make \\\n  test\nok', 'console')}`, 'make \\\n  test'],
      [`**Validation:**\n${fence('make')}\nExpected output:\n${fence('ok', '')}`, 'make'],
      [
        `**Deliverables:**\n1. **Validation: of input**\n   \`\`\`\n   no\n   \`\`\`\n\n**Validation:** \`make\``,
        'make',
      ],
      [`**Validation:**\n${fence('make')}\n${fence('assert ok', 'python')}`, 'make', 'validation-not-run'],
      [`**Validation:** \`make\`\n## Validation\n${fence('make all')}`, 'make', 'validation-not-run'],
      ['**Validation:** `grep -r old src` finds nothing', null, 'validation-not-run', 'no-validation'],
      ['**Validation:** `grep -r new src` finds two', 'grep -r new src', 'validation-with-prose'],
      ['**Validation:** The page shows `Saved now`.', null, 'validation-not-run', 'no-validation'],
      ['**Validation:** `README.md` has an example', null, 'validation-not-run', 'no-validation'],
      ['**Validation:** Look at it.', null, 'no-validation'],
      [`**Validation:**\n${fence('# Look at it')}`, null, 'no-validation'],
      [`**Goal:** Work.\n${fence('make')}`, null, 'no-validation'],
      ['**Validation:** `cd <repo> && make`', 'cd <repo> && make', 'validation-placeholder'],
      ['**Validation:** `echo "oops`', 'echo "oops', 'validation-syntax'],
    ]) {
      it(`reads ${JSON.stringify(body)}`, () => assert.deepEqual(read(body!), expected));
    }

    const check = (script: string) =>
      problems(wishOf(`### Group 1: Work\nValidation:\n${fence(`true\n${script}`)}`));

    it('warns, with the line, when one leaves the worktree', () => {
      for (const script of [
        'cd /srv/app && make',
        '(cd ~/app; make)',
        'cd -- "$HOME/app"',
        'pushd ${HOME}',
        'cd',
        'cd ../other',
        'export R="/srv"; cd "$R/app"',
        'cd "${R:-/srv}"',
        'git -C /srv/app diff',
        'npm --prefix=/srv test',
        'x=$(cd /srv && pwd)',
        'bash -c "cd /srv && make"',
        'builtin cd /srv',
      ]) {
        assert.deepEqual(check(script), ['9 warning validation-leaves-worktree'], script);
      }
    });

    it('accepts what stays in it', () => {
      for (const script of [
        'cd web && make && cd ..',
        'cd "$(git rev-parse --show-toplevel)"',
        'echo "cd /srv" >/dev/null',
        '# cd /srv',
        'grep -C 2 /x/ a',
        'sort <in >out',
      ]) {
        assert.deepEqual(check(script), [], script);
      }
    });
  });
});
