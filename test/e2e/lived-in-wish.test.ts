import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import {
  commitFiles,
  done,
  PROVIDERS,
  say,
  shell,
  told,
  useSandbox,
  verdict,
  waitFor,
  waitForEnd,
  writeFile,
  writeFiles,
  writeWish,
} from '../rig';
import { startGitHub, type GitHub } from '../rig/github';
import { startSubagent } from '../rig/logs';
import { addStopHook } from '../rig/stop-hook';

const COPIED_PERMISSIONS = {
  allow: ['// Reading', 'Glob(**/*)', 'Grep(**/*)', 'WebFetch(domain:)', 'Bash(npm test:*)'],
  deny: ['Bash(deploy:*)'],
};
const BUILDER = `---
name: builder
description: Use when: a part is missing
model: inherit
---
Build with care.
`;

// Claude Code runs in the sandbox with the user's hooks on and outside it with them off, and Codex the other way round.
for (const hasHooksOn of [true, false]) {
  describe(`a wish with subagents under lived-in settings, with the user's hooks ${hasHooksOn ? 'on' : 'off'}`, function () {
    this.timeout(400_000);
    const box = useSandbox({
      providerTrust: false,
      claudeSettings: {
        permissions: { defaultMode: 'default', ...COPIED_PERMISSIONS, allow: ['Glob(**/*)'] },
        editorMode: 'vim',
        cleanupPeriodDays: 1,
        disableAllHooks: !hasHooksOn,
      },
      codexConfig: `developer_instructions = "Write British English."
features.hooks = ${hasHooksOn}
tui.keymap.composer.submit = "ctrl-enter"
tui.keymap.editor.insert_newline = "enter"`,
      env: { ANTHROPIC_MODEL: 'claude-sonnet-4-5' },
    });
    const hookMark = () => path.join(box.root, 'hook-ran');
    let github: GitHub;
    before(async () => {
      addStopHook(
        box,
        `touch ${hookMark()}; if grep -q Early; then echo '{"decision":"block","reason":"Polish it"}'; fi`,
      );
      const bindings = [{ context: 'Chat', bindings: { enter: 'chat:newline', 'ctrl+j': 'chat:submit' } }];
      writeFiles(box.home, { '.claude/keybindings.json': JSON.stringify({ bindings }) });
      commitFiles(box, box.repo, {
        'AGENTS.md': '---\nagents: [claude, codex]\n---\nBe brief.\n',
        '.claude/agents/builder.md': BUILDER,
        '.genie/workspace.json': JSON.stringify({ permissions: COPIED_PERMISSIONS }),
      });
      github = await startGitHub(box);
      box.model.on(/Review commit/, verdict('SHIP'));
      box.model.on(/text for the pull request/, done());
    });
    after(() => github.stop());

    for (const provider of PROVIDERS) {
      it(`reaches its pull request on ${provider}`, async () => {
        const staysOutside = hasHooksOn === (provider === 'codex');
        writeWish(box.repo, provider, [{ validation: 'test -f part && test -f helped', agent: 'builder' }]);
        const task = `Help on ${provider}`;
        const isBuilder = (text: RegExp) => told(provider, 'builder', text);
        const hasHelped = () =>
          box.model.requestsFor(task).some(({ toolResults }) => toolResults.length === 2);
        box.model.on(
          task,
          shell('deploy now'),
          shell('touch helped', { escalate: staysOutside }),
          say('Helped'),
        );
        box.model.on(
          isBuilder(/Your assignment is/),
          startSubagent(provider, task),
          { hold: () => waitFor('the subagent', hasHelped).then(() => writeFile('part', 'made\n')) },
          ...(hasHooksOn ? [say('Early')] : []),
          done(),
        );
        box.model.on(isBuilder(/Polish it/), done());

        const flags = ['--provider', provider, '--trust', ...(staysOutside ? ['--no-sandbox'] : [])];
        const { lead } = await box.json(['team', 'create', provider, '--wish', provider, ...flags]);
        if (!lead.sandboxed && (staysOutside || provider === 'claude')) {
          const request = await waitFor(
            "the subagent's request",
            async () => (await box.json(['approval', 'list']))[0],
          );
          assert.deepEqual([request.tool_input_preview, typeof request.subagent], ['touch helped', 'string']);
          await box.json(['approval', 'resolve', request.id, '--decision', 'allow']);
        }

        const status = await waitForEnd(box, provider);
        assert.equal(status.phase, 'done', JSON.stringify(status));
        assert.ok(status.pr);
        assert.equal(box.git(['show', `team/${provider}:part`], github.bare), 'made');
        assert.match(
          box.model.requestsFor(task).at(-1)!.toolResults[0].text,
          /Denied by the rule Bash\(deploy:\*\)/,
        );
        const [{ system }] = box.model.requestsFor(isBuilder(/Your assignment is/));
        assert.match(system, /Build with care/);
        assert.equal(system.includes('Write British English'), provider === 'codex');
        assert.equal(existsSync(hookMark()), hasHooksOn);
        assert.ok((await box.agent(lead.id)).costUsd! > 0);
      });
    }
  });
}
