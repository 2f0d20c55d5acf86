import assert from 'node:assert/strict';
import { TextDocument } from 'vscode-languageserver-textdocument';
import { optionsOf } from '../../controller/agents/launch/options';
import { settingsSchema } from '../../controller/config/settings/schema';
import { newRun, providerOfFix, type Run } from '../../controller/domain/run';
import { providerOf } from '../../controller/providers/providers';
import { completionsAt } from '../../controller/work/language/completion';
import { WishText } from '../../controller/work/language/wish-text';
import { castOf } from '../../controller/work/wishes/cast';
import { locateWish } from '../../controller/work/wishes/parser/parse';
import { reloaded } from '../../controller/work/wishes/reload';

const group = (id: number, lines: string) =>
  `### Group ${id}: Part ${id}\n\n${lines}\n\n**Validation:** \`test -f ${id}\`\n\n**depends-on:** none\n\n`;
const wishWith = (...groups: string[]) =>
  `# Wish: Mix\n\n${groups.map((lines, at) => group(at + 1, lines)).join('')}`;
const read = (text: string) => {
  const { groups, diagnostics } = locateWish(text).wish;
  return [...groups.map(({ provider }) => provider), ...diagnostics.map(({ code }) => code)];
};

describe("a group's provider", () => {
  const SPELLINGS: Record<string, string[]> = {
    claude: ['**Provider:** Claude Code', '**provider**: `claude-code`', '**Provider:** "Claude".'],
    codex: ['Provider: OpenAI Codex CLI', '| Field | Value |\n|---|---|\n| Provider | Codex |'],
    gemini: [
      '**PROVIDER:** Gemini CLI',
      '- **Provider:** **gemini** — it has the long context',
      '**Goal:** Do it.\n- Provider: Google Gemini',
      '**Provider:**\n- gemini',
      '#### Provider\n\nGemini CLI',
    ],
    opencode: [
      '**Provider: OpenCode**',
      '1. __Provider__: open code (not Claude)',
      '**Provider** — opencode',
      '**Agent:** engineer | **Provider:** opencode',
      '**Agent:** engineer **Provider:** opencode',
      '**Goal:** Do it.\n**Provider:** opencode\n**Deliverables:**\n- A file',
      '**Deliverables:**\n- A file\n- **Provider:** opencode',
    ],
    copilot: [
      '* **Provider:** GitHub Copilot CLI, because it is free',
      '**Provider：** @copilot <!-- cheap -->',
    ],
  };
  for (const [name, spellings] of Object.entries(SPELLINGS)) {
    it(`is read as ${name}, however it is typed`, () => {
      for (const lines of spellings) assert.deepEqual(read(wishWith(lines)), [name], lines);
    });
  }

  it('is none for a blank, and for prose about providers', () => {
    for (const lines of [
      '**Provider:** default',
      '**Provider:** n/a',
      '**Provider:** —',
      '**Provider:**',
      '**Provider** classes must be stateless.',
      '#### Provider\n\nWrap the app in it.',
      '**Deliverables:**\n- Provider: Stripe',
      '```\n**Provider:** gemini\n```',
    ])
      assert.deepEqual(read(wishWith(lines)), [null], lines);
  });

  it('is an error if it is unknown, a model, or one of several', () => {
    for (const value of [
      'cursor',
      'shell',
      'gemini-2.5-pro',
      'claude or codex',
      'claude, codex',
      'opencode/gpt',
    ])
      assert.deepEqual(read(wishWith(`**Provider:** ${value}`)), [null, 'unknown-provider'], value);
    const [typo] = locateWish(wishWith('Provider: opncode')).wish.diagnostics;
    assert.deepEqual([typo.line, typo.severity], [5, 'error']);
    assert.match(typo.message, /Did you mean "opencode"\? Name one of claude, codex, gemini/);
    assert.deepEqual(read(wishWith('**Provider:** codex\n**Provider:** gemini')), [
      'codex',
      'duplicate-provider',
    ]);
  });

  it('warns of a provider in a place that chooses none', () => {
    for (const text of [
      wishWith('**Agent:** OpenCode'),
      wishWith('**Deliverables:**\n- Provider: Gemini'),
      `# Wish: Mix\n\n**Provider:** gemini\n\n${group(1, '')}`,
    ])
      assert.deepEqual(read(text), [null, 'provider-not-read'], text);
  });

  it("comes from the strategy's table without a label, and from anywhere in a wish without groups", () => {
    const table = '## Execution Strategy\n\n| Group | Provider |\n|---|---|\n| 1 | Codex |\n| 2 | Codex |\n';
    assert.deepEqual(read(wishWith('', '**Provider:** gemini') + table), ['codex', 'gemini']);
    assert.deepEqual(read('# Typo\n\n**Provider:** codex\n\n**Validation:** `true`'), ['codex', 'no-groups']);
  });

  it('is completed after its label', async () => {
    const completed = async (line: string) => {
      const document = TextDocument.create('file:///WISH.md', 'markdown', 1, wishWith(line));
      const items = completionsAt(await WishText.of(document), { line: 4, character: line.length });
      const edit: any = items.find(({ label }) => label === 'gemini')?.textEdit;
      return edit && TextDocument.applyEdits(document, [edit]).split('\n')[4];
    };
    for (const line of ['**Provider:**', '**Provider:** ', '**Provider:** ge'])
      assert.equal(await completed(line), '**Provider:** gemini');
    assert.equal(await completed('- **provider**: '), '- **provider**: gemini');
    assert.equal(await completed('Ask the provider: '), undefined);
  });
});

describe('a run of several providers', () => {
  const merged = (...groups: string[]): Run => {
    const run = newRun(locateWish(wishWith(...groups)).wish.groups, 'auto', []);
    return { ...run, tasks: run.tasks.map((task) => ({ ...task, state: 'merged' })) };
  };

  it('has findings fixed by the provider of the groups that they are about', () => {
    const run = merged('Provider: codex', 'Provider: gemini');
    assert.equal(providerOfFix(run, 'Group 2: it is off by one.'), 'gemini');
    assert.equal(providerOfFix(run, 'Group 1 and group 2 disagree.'), undefined);
    assert.equal(providerOfFix(run, 'It is off by one.'), undefined);
    assert.equal(providerOfFix(merged('Provider: codex', 'Provider: codex'), 'It is off by one.'), 'codex');
    const finalCheck: any = { checks: [{ command: 'test -f 1', result: 'failed' }] };
    assert.equal(providerOfFix({ ...run, finalCheck }, 'See group 2'), 'codex');
  });

  it('does not redo a merged group for another provider', () => {
    const { groups } = locateWish(wishWith('**Provider:** gemini')).wish;
    const { tasks } = reloaded(merged('**Provider:** codex'), { groups, reviewers: [], omissions: [] });
    assert.deepEqual(
      tasks.map(({ state }) => state),
      ['merged'],
    );
  });

  const cast = (task: object, { profile = {}, reviewer = {}, provider = null, run = {} }: any) => {
    const sources: any = {
      roles: { find: (_: string, name: string) => ({ name, profile }) },
      settings: {
        forWorkspace: () => ({ settings: settingsSchema.parse({ wishes: { reviewer } }), keys: [] }),
      },
    };
    const part = { id: '1', kind: 'group' as const, role: 'engineer', ...task };
    const found = castOf(sources, { team: { workspace: '/' }, provider, run, env: {} }, part);
    return [found.provider, found.model].filter(Boolean).join(' ');
  };

  it("puts a group's label before the team's provider, and that before the role's", () => {
    const profile = { provider: 'copilot' };
    assert.equal(cast({ provider: 'gemini' }, { provider: 'codex', profile }), 'gemini');
    assert.equal(cast({}, { provider: 'codex', profile }), 'codex');
    assert.equal(cast({}, { profile }), 'copilot');
  });

  it("gives each reviewer the chosen provider, and a model only with that model's provider", () => {
    const reviewer = { provider: 'gemini', model: 'pro' };
    const review = { kind: 'review', role: 'qa' };
    assert.equal(cast(review, { reviewer, provider: 'codex' }), 'gemini pro');
    assert.equal(cast({}, { reviewer }), 'claude');
    assert.equal(cast(review, { reviewer, run: { reviewer: { provider: 'codex' } } }), 'codex');
    assert.equal(cast(review, { reviewer: { model: 'opus' } }), 'claude opus');
    assert.equal(cast(review, { reviewer: { model: 'opus' }, provider: 'codex' }), 'codex');
  });

  it("gives no provider the rights of another's mode, and keeps that mode's limits", () => {
    const modeOf = (name: string, { choices, profile = {}, defaults = {} }: any) =>
      optionsOf({
        params: { grants: { allow: [], commands: [] } },
        caller: { kind: 'cli' },
        provider: providerOf(name),
        role: { profile },
        settings: settingsSchema.parse({ agents: { defaults } }),
        team: { choices },
      } as any).permissionMode;
    const on = (permissionMode: string, provider = 'claude') => ({ provider, permissionMode });
    const choices = on('bypassPermissions');
    assert.equal(modeOf('claude', { choices }), 'bypassPermissions');
    for (const name of ['codex', 'opencode']) {
      assert.equal(modeOf(name, { choices }), undefined);
      assert.equal(modeOf(name, { choices, profile: on('acceptEdits', name) }), 'acceptEdits');
      assert.equal(modeOf(name, { profile: on('bypassPermissions') }), undefined);
      assert.equal(modeOf(name, { profile: on('plan'), defaults: choices }), 'plan');
      assert.equal(modeOf(name, { choices: on('acceptEdits'), defaults: choices }), 'manual');
    }
  });
});
