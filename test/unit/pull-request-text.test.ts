import assert from 'node:assert/strict';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { conventionOf } from '../../controller/domain/commits/convention';
import { closedBy, issuesOfWish } from '../../controller/domain/proposal/closings';
import { newText, updatedText, type Proposal } from '../../controller/domain/proposal/proposal';
import { chooseTemplate, tidyTemplate } from '../../controller/domain/proposal/template';
import { titleFor, type Work } from '../../controller/domain/proposal/wording';

const REPOSITORY = 'example/sample';
const WORK: Work = {
  wish: { title: 'Token refresh', summary: 'Sessions end too early.' },
  groups: [{ title: 'Store', summary: 'Added the table' }],
  commits: [],
  files: ['src/auth/tokens.ts'],
  mentions: [],
};
const TEMPLATE = `<!-- Thank you! Example: Fixes #999 -->
## Type of change

- [ ] Bug fix
- [x] Feature

## Description <!-- required -->

Please describe your change.

Fixes # (issue)

## How was it tested?

## Checklist

- [ ] I have signed the CLA
`;
const LONG = 'Tokens are now refreshed a minute before they end, so that nobody is signed out. '
  .repeat(2)
  .trim();
const reportAt = (tokens: number) => [
  `## Evidence\n\n1 of 1 check failed before the work, and passes with it.\n\n- Group 1: Store\n  - **failed before, passes now**: \`make ${tokens}\``,
  `## Cost\n\n${tokens} tokens, about $0.01.`,
];
const lead = (text: string) => ({ text, by: 'lead' as const });
const person = (text: string) => ({ text, by: 'person' as const });
const proposal = (more: Partial<Proposal> = {}): Proposal => ({
  ...{ work: WORK, wording: {}, title: 'Token refresh', closes: [], refers: [] },
  ...{ report: reportAt(100), hasEvidence: true, needsDraft: false, ...more },
});
const opened = (more: Partial<Proposal> = {}, template = '') =>
  newText(proposal(more), REPOSITORY, tidyTemplate(template));
const described = (...args: Parameters<typeof opened>) =>
  opened(...args).body.split('\n\n<!-- genie:begin')[0];
const updated = (body: string, more: Partial<Proposal> = {}, title = 'Token refresh') =>
  updatedText(proposal({ report: reportAt(200), ...more }), REPOSITORY, { title, body });
const count = (text: string, part: string) => text.split(part).length - 1;

describe("a pull request's template", () => {
  for (const [title, expected, ...others] of [
    ['x', '.github/PULL_REQUEST_TEMPLATE.md', 'pull_request_template.md', 'docs/pull_request_template.md'],
    ['x', 'Pull_Request_Template.TXT', 'docs/pull_request_template.md'],
    ['x', 'docs/PULL_REQUEST_TEMPLATE', '.github/PULL_REQUEST_TEMPLATE/feature.md'],
    ['Fix the crash', 'PULL_REQUEST_TEMPLATE/bug_fix.md', 'PULL_REQUEST_TEMPLATE/feature.md'],
    ['Add a page', 'docs/pull_request_template/feature.md', 'docs/pull_request_template/bug.md'],
    ['x', '.github/pull_request_template/default.md', '.github/pull_request_template/a.md'],
    [
      'x',
      undefined,
      'src/pull_request_template.md',
      'pull_request_template.md.bak',
      'pull_request_template/release.md',
      'pull_request_template/logo.png',
    ],
  ] as string[][]) {
    it(`is ${expected} beside ${others.join(', ')}`, () =>
      assert.equal(chooseTemplate([...others, expected ?? ''], title), expected));
  }

  it('is filled in from the wish when the lead says nothing, however the file was saved', () => {
    const expected = `<!-- Thank you! Example: Fixes #999 -->

## Type of change

- [ ] Bug fix
- [ ] Feature

## Description <!-- required -->

Sessions end too early.

- Store: Added the table

Closes #12

## How was it tested?

See the Evidence below for the checks that genie ran, and what they prove.

## Checklist

- [ ] I have signed the CLA`;
    const saved = [
      TEMPLATE,
      `\uFEFF${TEMPLATE.replaceAll('\n', '\r\n')}`,
      TEMPLATE.replaceAll('\n', '\r'),
      `---\nname: Change\n---\n${TEMPLATE}`,
    ];
    const squeezed = (text: string) => text.replace(/\s+/g, ' ');
    for (const template of saved)
      assert.equal(squeezed(described({ closes: ['#12'] }, template)), squeezed(expected));
    for (const lazy of ['Done.', TEMPLATE])
      assert.equal(
        squeezed(described({ closes: ['#12'], wording: { prose: lead(lazy) } }, TEMPLATE)),
        squeezed(expected),
      );
  });

  it("takes the lead's answers, keeps what it dropped, and ticks nothing for it", () => {
    const prose = `### description:\n${LONG}\n\n### Risks\nFew, @ann.\n\n## How was it tested\nBy hand.\n## Checklist\n- [X] I have signed the CLA`;
    const body = described({ wording: { prose: lead(prose) } }, TEMPLATE);
    assert.match(
      body,
      /Bug fix[^]*## Description[^]*Tokens are now[^]*### Risks[^]*tested\?\n\nBy hand\.\n\n## Checklist\n\n- \[ ] I have signed the CLA$/,
    );
    assert.doesNotMatch(body, /\[x]|@ann|Please describe|Sessions end|\(issue\)/i);
  });

  it('reads a text that the lead has fenced, or whose line ends it has escaped', () => {
    const prose = `## Description\n\n${LONG}\n\n## How was it tested?\nBy hand.`;
    const from = (text: string) => described({ wording: { prose: lead(text) } }, TEMPLATE);
    for (const sloppy of [prose.replaceAll('\n', '\\n'), `\`\`\`markdown\n${prose}\n\`\`\``])
      assert.equal(from(sloppy), from(prose));
    assert.match(from('Splits at `\\n\\n`.'), /`\\n\\n`/);
  });

  it("keeps a person's ticks and mentions", () => {
    const body = described(
      { wording: { prose: person('For @ann.\n## Checklist\n- [x] I have signed the CLA') } },
      TEMPLATE,
    );
    assert.match(body, /For @ann\.[^]*- \[x] I have signed the CLA$/);
    assert.equal(count(body, 'signed the CLA'), 1);
  });

  for (const [template, expected] of [
    ['**What does it do?**\n\n**Notes**', /^\*\*What does it do\?\*\*\n\nTokens[^]*Closes #12\n\n\*\*Notes/],
    ['Summary\n-------\n\nRelated issues\n---', /^Summary\n-+\n\nTokens[^]*issues\n---\n\nCloses #12$/],
    ['- [ ] Tests pass\n\ncc @org/team', /^Tokens[^]*Closes #12\n\n- \[ ] Tests pass\n\ncc @org\/team$/],
    ['## Beschreibung\n\n## Prüfliste', /^Tokens[^]*## Beschreibung\n\n## Prüfliste$/],
    ['<!--\n## Summary\n-->\n```\n# About\n```\n## Why', /```\n\n## Why\n\nTokens/],
    ['## Summary\n\nLink it, e.g. "closes #345".\n<!-- open', /&lt;!-- open/],
    ['## Summary\n\nCloses #123', /^## Summary\n\nTokens.*\n\nCloses #12$/],
  ] as const) {
    it(`fills in ${JSON.stringify(template)}`, () => {
      const body = described({ closes: ['#12'], wording: { prose: lead(LONG) } }, template);
      assert.match(body, expected);
      assert.deepEqual(closedBy(body), ['#12']);
    });
  }
});

describe('the issues that a pull request closes', () => {
  const url = (number: number, repository = REPOSITORY) =>
    `https://github.com/${repository}/issues/${number}`;
  for (const [wish, expected] of [
    ['This closes #12, and FIXES: other/lib#3.', 'Closes #12\nCloses other/lib#3'],
    [`**Issue:** [the report](${url(7)})`, 'Closes #7'],
    ['| **Issue** | #7, #8 (like #2) |\r\n', 'Closes #7\nCloses #8'],
    [`**Closes:** <${url(7)}>`, 'Closes #7'],
    [`See ${url(7, 'other/lib')}.`, 'Refs other/lib#7'],
    ["It doesn't fully fix #4, prefixes #5, has `closes #6`\n```\nfixes #7\n```\n<!-- Closes #8 -->", ''],
  ]) {
    it(`are read from ${JSON.stringify(wish)}`, () =>
      assert.equal(described(issuesOfWish(wish)).split('Added the table')[1].trim(), expected));
  }

  it("leave out a template's example that the lead has copied", () => {
    const template = '## Summary\n\nCloses #123\n\nPlease note that this is public.';
    const wording = { prose: lead(`## Summary\n\n${LONG}\n\nCloses #123`) };
    const { body } = opened({ wording }, template);
    assert.deepEqual([closedBy(body), closedBy(updated(body, { wording }).body!)], [[], []]);
    assert.match(body, /Please note/);
  });

  it('outlast the note that named them', () => {
    const notes = ['Closes #5', 'Second', 'Third'];
    const last = notes.reduce(
      (body, note) => updated(body, { wording: { prose: person(note) } }).body!,
      opened().body,
    );
    assert.deepEqual(closedBy(last), ['#5']);
  });

  it("are named once, and not by an agent's accident", () => {
    const work = { ...WORK, groups: [{ title: 'Store', summary: 'Fixed #2 for @bob' }] };
    const prose = lead('Closes #12. It does not fix #13. Fixed #1 of the review findings.');
    const body = described({ work, closes: ['#12'], wording: { prose } });
    assert.deepEqual(body.match(/(closes|fix|fixed) #\d+|@bob/gi), ['Closes #12']);
  });
});

describe("a pull request's title", () => {
  const conventional = conventionOf({ isConventional: true }, []);
  const plain = conventionOf({}, []);
  const alone = (...commits: string[]): Work => ({ ...WORK, wish: null, commits });
  for (const [expected, work, convention, wording] of [
    ['feat: token refresh', WORK, conventional, {}],
    ['fix: repair the refresh', WORK, conventional, { title: lead('Repair the refresh.') }],
    ['fix(auth): keep it', WORK, conventional, { title: lead('fix(auth): keep it') }],
    ['my Own title.', WORK, conventional, { title: person('my Own title.') }],
    [
      'fix: end the loop',
      alone('wip', 'fix: end the loop\n\nWhy'),
      conventional,
      { prose: person('Added a test') },
    ],
    ['Add retries', alone('One step', 'Another step'), plain, { prose: person('Added retries. They help.') }],
    [
      'Sessions now last a day',
      alone('Work of engineer'),
      plain,
      { prose: person('Sessions now last a day.') },
    ],
    ['Update src/auth/tokens.ts', alone('Update tokens.ts for spike'), plain, {}],
  ] as const) {
    it(`is "${expected}"`, () => assert.equal(titleFor(work, convention, wording), expected));
  }

  it('is changed by a person, or by the lead if no person has changed it', () => {
    const { body } = opened();
    const after = (title: any, current: string, from = body) =>
      updated(from, { title: 'New', wording: { title } }, current).title;
    assert.equal(after(undefined, 'Token refresh'), 'Token refresh');
    assert.equal(after(lead('New'), 'Token refresh'), 'New');
    assert.equal(after(lead('New'), 'Draft: Token refresh'), 'Draft: New');
    assert.equal(after(lead('New'), 'Hers'), 'Hers');
    assert.equal(after(person('New'), 'Hers'), 'New');
    assert.equal(
      after(lead('New'), 'Token refresh', opened({ wording: { title: person('Token refresh') } }).body),
      'Token refresh',
    );
  });
});

describe("an update of a pull request's body", () => {
  const { body } = opened();
  const section = body.slice(body.indexOf('<!-- genie:begin'));
  const legacy = `## Concerns\n\n- **skipped**: Group 2 was skipped\n\n## Summary\n\nSessions end too early.\n\n${reportAt(100).join('\n\nMine\n\n')}`;

  it('leaves every byte around the section', () => {
    const [before, after] = ['Mine  \r\n\r\n- [x] Done\r\n\r\n', '\r\n\r\n## Cost\r\n\r\nMine too\r\n'];
    const next = updated(before + section.replaceAll('\n', '\r\n') + after).body!;
    assert.ok(
      next.startsWith(`${before}<!-- genie:begin`) && next.endsWith(` -->${after}`),
      JSON.stringify(next),
    );
    assert.equal(updated(body, { report: reportAt(100) }).body, body);
  });

  for (const [what, edited] of Object.entries({
    'without its end': `${body.replace(/<!-- genie:end.*/, '')}Mine`,
    'without its beginning': `Mine\n\n${body.replace(/<!-- genie:begin.*/, '')}`,
    'without markers': `${body.replace(/<!-- genie.*/g, '')}\nMine`.replaceAll('\n', '\r\n'),
    'without the section': body.replace(section, 'Mine'),
    'with the section twice': `${body}\n\nMine\n\n${section}`,
    'with a stray marker': `<!-- genie:begin -->\nMine\n\n${body}\n<!-- genie:end -->`,
    'with a line inside the section': body.replace('## Cost', 'Mine\n\n## Cost'),
    "with words on a marker's line": `${body} Mine`,
    'from before there were markers': legacy,
  })) {
    it(`keeps what people wrote in one ${what}`, () => {
      const next = updated(edited).body!;
      const counts = [
        'Mine',
        'Sessions end',
        'genie:begin',
        'genie:end',
        '## Cost',
        '## Evidence',
        '200 tokens',
      ];
      assert.deepEqual(
        counts.map((part) => count(next, part)),
        counts.map(() => 1),
        next,
      );
      assert.doesNotMatch(next, /100 tokens|make 100|skipped/);
      assert.equal(updated(next).body, next);
    });
  }

  it('leaves a section that a person has quoted', () => {
    const quote = `\`\`\`\n${section}\n\`\`\`\n\n`;
    assert.ok(updated(quote + body).body!.startsWith(`${quote}## Summary`));
  });

  it('puts a later text and issue in the section, and brings back none that a person removed', () => {
    const first = { closes: ['#1'], wording: { prose: lead(LONG) } };
    const edited = opened(first).body.replace('Closes #1', '').replace(LONG, 'Mine');
    assert.doesNotMatch(updated(edited, first).body!, /Closes|Tokens are/);
    const noted = updated(edited, { closes: ['#1', '#2'], wording: { prose: person('Also logs.') } }).body!;
    const again = updated(noted, { ...first, closes: ['#1', '#2'] }).body!;
    assert.match(again, /Mine\s+<!-- genie:begin[^]*Closes #2\n[^]*> Also logs\.\n\n<!-- genie:end/);
    assert.doesNotMatch(again, /Closes #1|Tokens are/);
  });

  it('makes a draft for concerns once', () => {
    const first = updated(body, { needsDraft: true });
    assert.deepEqual(
      [first.becomesDraft, updated(first.body!, { needsDraft: true }).becomesDraft],
      [true, false],
    );
    assert.equal(updated(first.body!, { needsDraft: true }, 'Draft: Token refresh').becomesDraft, true);
  });

  it("cuts only its own text to GitHub's limit", () => {
    const report = [`## Groups\n\n${'| a row |\n'.repeat(9000)}`, ...reportAt(200)];
    const theirs = 'x'.repeat(60_000);
    const next = updated(`${body}\n${theirs}`, { report }).body!;
    assert.ok(next.length <= 65_536 && next.endsWith(theirs));
    assert.match(next, /left out for its length[^]*200 tokens/);
    assert.equal(updated('x'.repeat(65_500)).body, null);
  });

  it("shows the section, and finds it again, whatever the lead's text holds", () => {
    const pieces = [
      '\n',
      '\n\n',
      '```',
      '~~~',
      '`',
      '  ',
      '- ',
      '<!--',
      '-->',
      '<details>',
      '<pre>',
      'word ',
      '## Description',
      section,
    ];
    const property = fc.property(
      fc.array(fc.constantFrom(...pieces)),
      fc.constantFrom('', TEMPLATE),
      (some, template) => {
        const wording = { prose: lead(some.join('').trim() || 'x') };
        const first = opened({ wording }, template).body;
        const next = updated(first, { wording }).body!;
        const [before] = first.split(/^<!-- genie:begin/m);
        assert.ok(next.startsWith(`${before}<!-- genie:begin`));
        assert.equal(count(next, '<!-- genie:'), 2);
        assert.match(new MarkdownIt({ html: true }).render(next), /<h2>Cost<\/h2>\n<p>200 tokens/);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
