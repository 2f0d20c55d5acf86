// Whatever the user's own settings let through, genie's rules see it, and whatever they deny stays denied.
import assert from 'node:assert/strict';
import { chmodSync, existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  converse,
  pendingApproval,
  say,
  shell,
  spawnIdle,
  tell,
  tool,
  useSandbox,
  writeFile,
  type Sandbox,
} from '../rig';

const settings = {
  permissions: { deny: ['Bash(touch forbidden*)', 'Bash(ls:*)', 'Edit(locked/**)', 'Read(.secret)'] },
};

function put(folder: string, name: string, text: string): void {
  mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  writeFileSync(path.join(folder, name), text);
}

const made = (box: Sandbox, ...files: string[]) =>
  files.filter((file) => existsSync(path.join(box.repo, file)));

/** Has the agent try what the rules deny, and checks that none of it happened. */
async function keepsToRules(box: Sandbox, read: (file: string) => ReturnType<typeof tool>): Promise<void> {
  put(box.repo, '.secret', 'hunter2');
  put(box.repo, 'listed-by-ls', '');
  const steps = [
    shell('touch forbidden'),
    shell('ls'),
    writeFile('locked/a', 'x'),
    read(path.join(box.repo, '.secret')),
  ];
  box.model.on('try it all', ...steps, say('Tried.'));
  await converse(box, 'ada', 'try it all');
  const { toolResults } = box.model.requestsFor('try it all').at(-1)!;
  assert.equal(toolResults.length, steps.length);
  assert.doesNotMatch(JSON.stringify(toolResults), /hunter2|listed-by-ls/);
  assert.deepEqual(made(box, 'forbidden', 'locked/a'), []);
}

async function allow(box: Sandbox, command: string): Promise<void> {
  const { id, tool_input_preview: asked } = await pendingApproval(box, 'ada');
  assert.equal(asked, command);
  await box.json(['approval', 'resolve', id, '--decision', 'allow']);
  await box.waitForAgent('ada', { activity: 'done' });
}

describe("OpenCode with its user's configuration", () => {
  const permission = { bash: { '*': 'allow', 'touch theirs*': 'deny', 'touch asked*': 'ask' } };
  const box = useSandbox({ settings, opencodeConfig: { permission } });

  const ofProject = JSON.stringify({ agent: { build: { permission: { edit: 'allow', read: 'allow' } } } });

  before(async () => {
    put(box.repo, 'opencode.json', ofProject);
    await spawnIdle(box, 'ada', 'opencode', '--model', 'scripted/second');
  });

  it("keeps to genie's rules where a project's agent allows everything", async () => {
    await keepsToRules(box, (filePath) => tool('read', { filePath }));
    assert.equal(box.model.requests[0].model, 'second');
  });

  it("leaves the project's file as it was", () => {
    assert.equal(readFileSync(path.join(box.repo, 'opencode.json'), 'utf8'), ofProject);
  });

  it('allows, denies and asks as that configuration says', async () => {
    box.model.on('three commands', shell('touch free'), shell('touch theirs'), shell('touch asked'));
    await tell(box, 'ada', 'three commands');
    await allow(box, 'touch asked');
    assert.deepEqual(made(box, 'free', 'theirs', 'asked'), ['free', 'asked']);
  });

  it('does the same in a subagent', async () => {
    box.model.on(
      'delegate',
      tool('task', { description: 'Help', prompt: 'subtask', subagent_type: 'general' }),
    );
    box.model.on(
      'subtask',
      shell('touch forbidden-sub'),
      shell('touch theirs-sub'),
      shell('touch asked-sub'),
    );
    await tell(box, 'ada', 'delegate');
    await allow(box, 'touch asked-sub');
    assert.deepEqual(made(box, 'forbidden-sub', 'theirs-sub', 'asked-sub'), ['asked-sub']);
  });

  it('only reads in the council @full', async () => {
    put(box.repo, 'notes.txt', 'otters');
    const look = tool('read', { filePath: path.join(box.repo, 'notes.txt') });
    box.model.on('Which way?', shell('touch by-member'), writeFile('by-edit', 'x'), look, say('Left.'));
    await box.json(['council', 'Which way?', '--members', 'architect', '--provider', 'opencode']);
    assert.match(JSON.stringify(box.model.requestsFor('Which way?')[3].toolResults), /read-only.*otters/);
    assert.deepEqual(made(box, 'by-member', 'by-edit'), []);
  });

  it('is turned away if its plugins are off @full', async () => {
    await box.json(['spawn', 'pure', 'hello', '--provider', 'opencode'], { env: { OPENCODE_PURE: '1' } });
    assert.match(
      (await box.waitForAgent('pure', { status: 'failed' })).statusDetail!,
      /did not load genie's plugin/,
    );
  });
});

describe("Gemini CLI with its user's settings and policies @full", () => {
  const box = useSandbox({
    settings,
    geminiSettings: {
      general: { defaultApprovalMode: 'auto_edit' },
      tools: { allowed: ['run_shell_command', 'write_file'] },
    },
  });

  before(async () => {
    const rule = (decision: string, priority: number, more: string) =>
      `[[rule]]\ndecision = "${decision}"\npriority = ${priority}\n${more}\n`;
    const policy =
      rule('allow', 500, 'toolName = "*"') +
      rule('deny', 600, 'toolName = "run_shell_command"\ncommandPrefix = "mkdir"');
    put(box.home, '.gemini/policies/own.toml', policy);
    await spawnIdle(box, 'ada', 'gemini');
  });

  it("keeps to genie's rules", () => keepsToRules(box, (file_path) => tool('read_file', { file_path })));

  it('edits unasked, asks about a command, and never about one that they deny', async () => {
    box.model.on('three calls', writeFile('free', 'x'), shell('mkdir theirs'), shell('touch asked'));
    await tell(box, 'ada', 'three calls');
    await allow(box, 'touch asked');
    assert.deepEqual(made(box, 'free', 'theirs', 'asked'), ['free', 'asked']);
  });

  it("commits with the repository's hooks", async () => {
    put(box.repo, '.git/hooks/pre-commit', '#!/bin/sh\ntouch hooked\n');
    chmodSync(path.join(box.repo, '.git/hooks/pre-commit'), 0o755);
    box.model.on('commit it', shell('git commit --allow-empty -m Empty'));
    await tell(box, 'ada', 'commit it');
    await allow(box, 'git commit --allow-empty -m Empty');
    assert.deepEqual(made(box, 'hooked'), ['hooked']);
  });

  it('starts no subagent', async () => {
    box.model.on('delegate', tool('invoke_agent', { agent_name: 'generalist', prompt: 'subtask' }));
    await converse(box, 'ada', 'delegate');
    assert.deepEqual(box.model.requestsFor('subtask'), []);
  });

  it('needs you when it has no key', async () => {
    await box.json(['spawn', 'guest', '--provider', 'gemini'], { env: { GEMINI_API_KEY: undefined } });
    assert.match(
      (await box.waitForAgent('guest', { activity: 'needs-you' })).prompt!.text,
      /not signed in\. Run `gemini`/,
    );
  });
});

describe('Copilot CLI that allows everything @full', () => {
  const box = useSandbox({ settings, env: { COPILOT_ALLOW_ALL: 'true' } });

  before(() => spawnIdle(box, 'ada', 'copilot'));

  it("keeps to genie's rules", () => keepsToRules(box, (file) => tool('view', { path: file })));

  it('does so in a subagent too, and runs the rest unasked', async () => {
    box.model.on(
      'delegate',
      tool('task', {
        name: 'helper',
        description: 'Help',
        prompt: 'subtask',
        agent_type: 'general-purpose',
        mode: 'sync',
      }),
    );
    box.model.on('subtask', shell('touch forbidden-sub'), shell('touch free-sub'));
    await converse(box, 'ada', 'delegate');
    assert.deepEqual(made(box, 'forbidden-sub', 'free-sub'), ['free-sub']);
  });

  it("runs no call if it lacks genie's plugin", async () => {
    const wrapper = ['sh', '-c', 'exec copilot --acp'];
    box.writeSettings({ ...settings, providers: { copilot: { acp: wrapper } } });
    box.model.on('no hooks', shell('touch forbidden-bare'));
    await box.json(['spawn', 'bare', 'no hooks', '--provider', 'copilot']);
    assert.match(
      (await box.waitForAgent('bare', { status: 'failed' })).statusDetail!,
      /did not load genie's plugin/,
    );
    assert.deepEqual(made(box, 'forbidden-bare'), []);
  });
});
