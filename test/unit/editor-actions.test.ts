import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { FAMILIES } from '../../cli/families';
import { reworded, rewordedReply } from '../../extension/connection/reworded';
import { inEditorWords } from '../../extension/wording/actions';
import { gistOf, gistWithEnd } from '../../extension/wording/gist';
import { GenieError } from '../../protocol/errors';

const ROOT = path.join(__dirname, '../..');
const read = (file: string) => readFileSync(path.join(ROOT, file), 'utf8');
const COMMAND = new RegExp(
  `(?<!The )\\bgenie (${FAMILIES.flatMap(({ commands }) => commands).join('|')})\\b(?! this)`,
);

/** Each string of a folder's source, with `…` for what is put into it. */
function stringsIn(folder: string): { file: string; text: string }[] {
  const files = readdirSync(path.join(ROOT, folder), { recursive: true, encoding: 'utf8' });
  return files
    .filter((name) => /\.tsx?$/.test(name))
    .map((name) => path.join(folder, name))
    .filter((file) => /genie | --[a-z]/.test(read(file)))
    .flatMap((file) => {
      const texts: string[] = [];
      const visit = (node: ts.Node): void => {
        // The editor builds its requests itself, so it is never told of wrong usage.
        if (
          ts.isNewExpression(node) &&
          node.arguments?.some((it) => ts.isStringLiteral(it) && it.text === 'usage')
        )
          return;
        if (ts.isStringLiteralLike(node) || ts.isJsxText(node)) texts.push(node.text);
        if (ts.isTemplateExpression(node))
          texts.push(node.head.text + node.templateSpans.map(({ literal }) => `…${literal.text}`).join(''));
        ts.forEachChild(node, visit);
      };
      visit(ts.createSourceFile(file, read(file), ts.ScriptTarget.Latest));
      return texts.map((text) => ({ file, text }));
    });
}

describe("the controller's remedies in the editor", () => {
  // Backticks are for agents. A string that is only a command gets its quotes where it is used.
  const texts = [...stringsIn('controller'), ...stringsIn('protocol')].map(({ file, text }) => ({
    file,
    text: text.replace(/`[^`]*`/g, '').replace(/^genie .*/, "'$&'"),
  }));
  const forPeople = texts.filter(({ text }) => COMMAND.test(text));

  it('name a CLI command only where the editor has nothing for it, and then say where to run it', () => {
    assert.ok(forPeople.length > 100, `only ${forPeople.length} texts were found`);
    const terminalOnly = /'genie (db restore (--force )?<file>|(agent|done|verdict)\b[^']*)' in a terminal/g;
    const left = forPeople
      .map(({ file, text }) => `${file}: ${inEditorWords(text).replace(terminalOnly, '')}`)
      .filter((text) => COMMAND.test(text));
    assert.deepEqual(left, [], 'Quote the command, and give it an action in extension/wording/actions.ts.');
  });

  it('name a flag only in brackets, which the editor leaves out', () => {
    const flags = new Set(
      stringsIn('cli').flatMap(({ text }) => /^(?:-\w, )?(--[a-z-]+)/.exec(text)?.[1] ?? []),
    );
    // Only a flag that the editor does not send leads to these.
    const cliOnly =
      /^protocol\/methods\/|regex-worker|approvals\/always|hook-proof|wishes\/intake|data\/handlers|role-handlers/;
    const left = texts
      .filter(({ file, text }) => !cliOnly.test(file) && /\.$/.test(text) && !/\bgit\b/.test(text))
      .map(({ file, text }) => `${file}: ${inEditorWords(text).replace(/'genie [^']*' in a terminal/g, '')}`)
      .filter((text) => text.match(/--[a-z-]+/g)?.some((flag) => flags.has(flag)));
    assert.ok(flags.has('--team'));
    assert.deepEqual(left, []);
  });

  it('name only commands that the palette has', () => {
    const titles = JSON.parse(read('package.json')).contributes.commands.map(({ title }) =>
      title.replace('...', ''),
    );
    const named = [...read('extension/wording/actions.ts').matchAll(/palette\('(.+?)'\)/g)].map(
      ([, title]) => title,
    );
    assert.ok(named.length > 30);
    assert.deepEqual(
      named.filter((title) => !titles.includes(title)),
      [],
    );
  });

  it("are not in the editor's own texts either", () => {
    assert.deepEqual(
      stringsIn('extension').filter(({ text }) => COMMAND.test(text)),
      [],
    );
  });

  it('read as sentences, and leave output alone', () => {
    const cases = {
      "There is no agent here. 'genie ls' lists them.": 'There is no agent here. The Teams view lists them.',
      "It's the team's. Run 'genie team continue t', or it's stuck.": `It's the team's. Run "Genie: Continue Team", or it's stuck.`,
      "A person can run: genie team pr t --allow-file 'a b'\nNext":
        'A person can run "Genie: Let a File Through".\nNext',
      'Dispatch each with `genie work <group>`.': 'Dispatch each with "Genie: Start Group".',
      'Name another base branch (--branch).': 'Name another base branch.',
      "```\nRun 'genie trust' (--now)\n```\nRun 'genie trust'.":
        '```\nRun \'genie trust\' (--now)\n```\nRun "Genie: Trust Repository".',
      'needs you (approval): genie team pr t': 'needs you (approval): genie team pr t',
    };
    for (const [given, shown] of Object.entries(cases)) assert.equal(inEditorWords(given), shown);
  });

  it('are changed in errors, reasons and notices, but not in what an agent asks or writes', async () => {
    const [said, shown] = ["Run 'genie doctor'.", 'Run "Genie: Run Doctor".'];
    const snapshot = (text: string) => ({
      warnings: [text],
      runs: [{ cause: text, groups: [{ detail: text }] }],
      agents: [
        { statusDetail: text, reason: 'budget', prompt: { text } },
        { reason: 'question', prompt: { text: said, detail: said } },
      ],
      mail: [
        { from: 'genie', body: text },
        { from: 'ada', body: said },
      ],
      approvals: [{ reason: said, tool_input: { message: said } }],
      entries: [{ input: { message: said } }],
    });
    assert.deepEqual(reworded(snapshot(said)), snapshot(shown));
    await assert.rejects(rewordedReply(Promise.reject(new GenieError('denied', said, { cause: said }))), {
      code: 'denied',
      message: shown,
      details: { cause: shown },
    });
  });

  it("leave a group's command, an agent's reason and a winner's reason as written", async () => {
    const theirs = "bash -c 'genie stop x' fails (--force drops all data).\nSo does `genie ls` (--team).";
    const run = (own: string) => {
      const failed = `Its agent could not be started. ${own}`;
      const cause = `group 1: ${theirs}\ngroup 2: ${failed}\ngroup 3: ${theirs}`;
      return {
        cause,
        reason: `${cause}\n${own}`,
        team: { reason: `The lead: ${theirs}` },
        mail: { from: 'genie', body: `group 1 is blocked: ${theirs}` },
        groups: [
          { state: 'blocked', detail: theirs },
          { state: 'blocked', detail: failed },
          { state: 'working', detail: `needs you (approval): ${theirs}` },
          { state: 'working', detail: theirs },
          { state: 'working', detail: `needs you (budget): ${own}` },
        ],
      };
    };
    assert.deepEqual(reworded(run("Run 'genie doctor'.")), run('Run "Genie: Run Doctor".'));
    assert.equal(inEditorWords('No (--force drops all data).'), 'No (--force drops all data).');
    const lost = new GenieError('already_resolved', theirs, { decided_by: 'cli', reason: theirs });
    await assert.rejects(rewordedReply(Promise.reject(lost)), {
      message: theirs,
      details: { decided_by: 'cli', reason: theirs },
    });
  });
});

describe('a long reason', () => {
  const output = Array.from({ length: 300 }, (_, index) => `line ${index}`).join('\n');
  const reason = `group 1: Its validation failed:\n\`\`\`\`\n${output}\nFAIL\n\`\`\`\`\n`;

  it('is one line, and details without fences', () => {
    assert.deepEqual(gistOf(reason), { line: 'group 1: Its validation failed.', details: `${output}\nFAIL` });
    assert.deepEqual(gistOf('No key.\n'), { line: 'No key.', details: '' });
    assert.equal(gistOf('word '.repeat(100)).details, 'word '.repeat(100).trim());
  });

  it('keeps its end in a tooltip', () => {
    assert.equal(gistWithEnd(reason, 2), 'group 1: Its validation failed.\n…\nline 299\nFAIL');
  });
});
