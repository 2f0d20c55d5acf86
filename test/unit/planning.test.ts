import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { linkSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { objectionToPlanner } from '../../controller/agents/approvals/planner-guard';
import { objectionIfNotReading } from '../../controller/agents/approvals/read-only';
import { issuesOfWish } from '../../controller/domain/proposal/closings';
import { providers } from '../../controller/providers/providers';
import { readDraft } from '../../controller/work/planning/draft';
import { readIdeaFile, sourceOf } from '../../controller/work/planning/idea';
import { issueText } from '../../controller/work/planning/issue-text';
import { otherClosings, withLink } from '../../controller/work/planning/link';
import { afterTurn, NEW_ROUND } from '../../controller/work/planning/moves';

const URL = 'https://github.com/acme/app/issues/12';

describe('planning', () => {
  let [root, repo, wish] = ['', '', ''];
  beforeEach(() => {
    root = realpathSync(mkdtempSync(path.join(tmpdir(), 'genie-planning-')));
    repo = path.join(root, 'repo');
    wish = path.join(repo, '.genie/wishes/a/WISH.md');
    mkdirSync(path.dirname(wish), { recursive: true });
    symlinkSync(root, path.join(repo, 'link'));
  });
  afterEach(() => rmSync(root, { recursive: true }));

  it('tells a text, a file and an issue apart', () => {
    const kindOf = (from: string) =>
      Object.values(sourceOf(from, repo, root))
        .filter(Boolean)
        .join(' ');
    assert.deepEqual(['12', ' #12', 'acme/app#12', `${URL}#issuecomment-3`].map(kindOf), [
      'issue 12',
      'issue 12',
      'issue acme/app 12',
      'issue github.com acme/app 12',
    ]);
    for (const text of [
      'Fix the typo in README.md',
      '/login should redirect',
      'faster',
      'Add NOTES.txt',
      'Shorten my idea.txt.',
      'Move over to Node.js',
      'a/b\nc',
      'x'.repeat(5000),
    ])
      assert.equal(kindOf(text), `text ${text}`);
    for (const file of [
      'idea.md',
      'docs/idea',
      'docs/my idea.md',
      'My idea.txt',
      'Notes on login 2.PDF',
      'link',
    ])
      assert.equal(kindOf(file), `file ${repo}/${file}`);
    assert.equal(kindOf('~/idea.md'), `file ${root}/idea.md`);
    assert.throws(() => kindOf('https://example.com/page'), /is no issue/);
    assert.throws(() => kindOf('a '.repeat(60_000)), /the limit is 100 KiB/);
  });

  it('reads a file as people save it, or names what is wrong with it', () => {
    const read = (content: string | Buffer) => {
      writeFileSync(path.join(root, 'idea'), content);
      return readIdeaFile(path.join(root, 'idea'));
    };
    assert.equal(read('\ufeffOne\r\nTwo\r\n'), 'One\nTwo');
    for (const text of ['\ufeffOne', 'One'])
      assert.throws(() => read(Buffer.from(text, 'utf16le')), /UTF-16/);
    assert.throws(() => read(Buffer.from([0x89, 0x50, 0, 1])), /binary/);
    assert.throws(() => read('\ufeff \r\n'), /is empty/);
    assert.throws(() => read('x'.repeat(200_000)), /has 196 KiB/);
    assert.throws(() => readIdeaFile(repo), /is a folder/);
  });

  it('shows of an issue what GitHub shows, within bounds', () => {
    const post = (body: string) => ({ author: 'eve', standing: 'NONE', body });
    const opening = post('A<!-- one\r\n-->B `<!-- code -->` \u{e0041}\x1b\n[//]: # (two)\n<!-- three');
    const comments = Array.from({ length: 100 }, () => post('x'.repeat(9000)));
    const text = issueText({ url: URL, title: 'T', isOpen: true, opening, comments, commentCount: 150 });
    assert.ok(text.includes('by eve (no maintainer):\n```text\nAB `<!-- code -->` \\u{e0041}\\x1b\n```'));
    assert.match(text, /\[4000 more characters left out][^]*leaves out 145 later comments/);
    assert.ok(text.length < 31_000);
  });

  it('links a wish to its issue once, wherever the planner has hidden or left out the link', () => {
    for (const text of [
      '# A\n',
      'No title',
      `# A\n<!-- **Issue:** ${URL} -->`,
      '```\n# A\n',
      `# A\nSee ${URL}`,
    ]) {
      const linked = withLink(text, URL);
      assert.deepEqual(issuesOfWish(linked).closes, [URL]);
      assert.equal(withLink(linked, URL), linked);
    }
    assert.deepEqual(otherClosings(withLink('# A\nFixes #12. Closes #13.', URL), URL), ['#13']);
  });

  it('checks what a planner has written even if it also wrote to the person, and lets one that only asked wait', () => {
    const planning: any = {
      ...NEW_ROUND,
      slug: 'a',
      file: wish,
      issue: null,
      told: [],
      checked: null,
      question: 'Why?',
    };
    const draft = {
      text: '',
      digest: 'one',
      groups: 0,
      checks: [],
      providers: [],
      errors: ['No groups.'],
      warnings: [],
    };
    const end = { draft, planner: 'p', wasInterrupted: false, mailId: 'id' };
    const sentBack = afterTurn(planning, end);
    assert.match(sentBack.outbox!.body, /No groups/);
    assert.equal(afterTurn(sentBack, end).state, 'waiting');
    assert.equal(afterTurn(planning, { ...end, draft: { ...draft, digest: null } }).state, 'waiting');
    assert.equal(
      afterTurn({ ...planning, question: null }, { ...end, wasInterrupted: true }).state,
      'waiting',
    );
  });

  it('takes no plan that has a group without a check', async () => {
    const errorsOf = async (text: string) => {
      writeFileSync(wish, text);
      return (await readDraft({ slug: 'a', file: wish, issue: null, state: 'drafting' })).errors;
    };
    const checked = '# A\n\n### Group 1: One\n\nDo it.\n\n**Validation:** `test -f one`\n';
    assert.deepEqual(await errorsOf(checked), []);
    assert.match((await errorsOf('# Plan\n\n1. Greet\n2. Run the tests\n')).join(), /has no validation/);
    assert.match((await errorsOf(`${checked}\n### Group 2: Two\n\nDo it.\n`)).join(), /2 has no validation/);
  });

  it('tells a planner of a passing check once, and then the person', () => {
    const trial = { commands: ['npm test'], passing: ['npm test'], obstacle: null };
    const planning: any = { ...NEW_ROUND, slug: 'a', file: wish, issue: null, told: [], trial };
    const draft = {
      text: '',
      digest: 'one',
      groups: 1,
      checks: ['npm test'],
      providers: [],
      errors: [],
      warnings: [],
    };
    const end = { draft, planner: 'p', wasInterrupted: false, mailId: 'id' };
    const { state, outbox } = afterTurn(afterTurn(planning, end), end);
    assert.deepEqual([state, outbox!.to], ['ready', 'person']);
    assert.match(outbox!.body, /prove nothing:\n```\nnpm test/);
  });

  describe('the guard', () => {
    function allows(tool_name: string, tool_input: object, deny: string[] = []) {
      const provider = providers[tool_name === 'apply_patch' ? 'codex' : 'claude'];
      const [event]: any[] = provider.readHook({
        hook_event_name: 'PreToolUse',
        tool_name,
        tool_input,
        cwd: repo,
      });
      const agent = { cwd: repo, workspace: repo, options: { planning: { file: wish } } };
      return objectionToPlanner(agent, event.call, deny) === null;
    }
    const runs = (command: string) => allows('Bash', { command });

    it('lets a planner read its repository, and nothing else', () => {
      const reading = [
        "rg -n '/api/v1' src | head -20",
        'find . -name "*.ts" 2>/dev/null',
        "nl -ba a.js | sed -n '1,40p'",
        'cd src && git log --oneline -5 -- *.js',
        'git grep -n x . | cut -d: -f1 | sort | uniq -c | sort -k1,1nr',
        "git ls-files | sort -t : -k 2 | tr '\\n' ' '",
        'git grep -n x -- src 2>&1 || true',
        `git -C ${repo} --no-pager log -3 && git branch -a && git submodule status`,
        'genie send --to user "Is it /etc/app.conf?"',
      ];
      assert.deepEqual(
        reading.filter((command) => !runs(command)),
        [],
      );
      const others = [
        'find . -delete',
        'find . -exec rm {} +',
        'git diff --output=a*',
        'rg --pre=s[h] x',
        'GIT_EXTERNAL_DIFF=sh git diff',
        'sort -o a',
        'sort -ro1',
        'sort --compress-program=sh',
        'uniq a b',
        'git grep -nOsh x',
        'git grep --open=sh x',
        'git grep --no-index x ..',
        'git -C .. log',
        'git -C . commit',
        'git -c core.fsmonitor=sh status',
        'git branch a',
        'git submodule update',
        'cut -c1- ~/.netrc',
        'echo $(touch a)',
        'cat ~/.ssh/id_rsa',
        'cat link/secret',
        'cd .. && ls',
        'genie spawn engineer',
        'genie done && touch a',
      ];
      assert.deepEqual(others.filter(runs), []);
      assert.ok(allows('Glob', { pattern: '**/*.ts' }) && allows('Grep', { pattern: '/x/' }));
      assert.ok(!allows('Read', { file_path: '~/.netrc' }) && !allows('Glob', { pattern: '../*' }));
      assert.ok(!allows('Read', { file_path: `${repo}/.env` }, ['Read(.env)']));
      assert.ok(!allows('mcp__files__write', {}) && !allows('WebFetch', {}));
    });

    it('keeps it from the files that git ignores, also in a submodule', () => {
      const script = `git init -q; mkdir src out; printf '.env\\nout/\\n.genie/\\n' > .gitignore; touch .env out/a src/a.ts ${wish}
        ln -s .env alias; git init -q lib; echo '*.key' > lib/.gitignore; touch lib/a.key lib/b .gitmodules
        git update-index --add --cacheinfo 160000,${'1'.repeat(40)},lib`;
      execFileSync('sh', ['-ec', script], { cwd: repo, env: { PATH: process.env.PATH, HOME: root } });
      const fine = [
        'cat src/a.ts lib/b .gitignore',
        'rg -n .env',
        "rg -g '*.ts' x",
        "rg -g 'src/**' -g '!out' -truby x",
        'git grep -n x',
        'grep -n x src/*',
        'ls -a',
        `cat ${wish}`,
      ];
      assert.deepEqual(
        fine.filter((command) => !runs(command)),
        [],
      );
      const leaking = [
        'cat .env',
        'head .e*',
        'cat alias',
        'cd out && cat a',
        'cat lib/a.key',
        'cat .git/config',
        'grep -rn x .',
        'grep --recursive x',
        'grep -f.env src/a.ts',
        'rg -uu x',
        'rg --no-ignore-vcs x',
        'rg x out',
        "rg -g '*.key' x",
        "rg --iglob='*.ENV' x",
        "rg -ng'*' x",
        'git grep --untracked --no-exclude-standard x',
        'git diff /dev/null .env',
        'git blame --contents=.env src/a.ts',
        'find -files0-from .env',
      ];
      assert.deepEqual(leaking.filter(runs), []);
      assert.ok(
        !allows('Read', { file_path: `${repo}/.env` }) &&
          !allows('Grep', { pattern: 'x', path: `${repo}/.env` }),
      );
      assert.ok(
        !allows('Grep', { pattern: 'x', glob: '*.ts,.env' }) &&
          allows('Grep', { pattern: 'x', glob: '**/*.{ts,js}' }),
      );
    });

    it('lets it write its wish, unless that is another file too', () => {
      const patches = (...lines: string[]) => allows('apply_patch', { command: lines.join('\n') });
      assert.ok(allows('Write', { file_path: wish }) && patches(`*** Add File: ${wish}`, '+See ../x'));
      assert.ok(!allows('Write', { file_path: `${repo}/link/../.genie/wishes/a/WISH.md` }));
      assert.ok(!patches(`*** Update File: ${wish}`, '*** Move to: b.md'));
      assert.ok(!patches(`*** Add File: ${wish}`, '\x85*** Add File: b.md'));
      assert.ok(!patches('no file'));
      writeFileSync(path.join(repo, 'code.js'), '');
      for (const link of [linkSync, symlinkSync]) {
        link(path.join(repo, 'code.js'), wish);
        assert.ok(!allows('Write', { file_path: wish }));
        rmSync(wish);
      }
    });

    it("keeps a council's member from an option whose value has a wildcard", () => {
      assert.ok(objectionIfNotReading({ tool: 'Bash', input: {}, command: 'git log --output=a*' }));
    });
  });
});
