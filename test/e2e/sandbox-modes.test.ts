import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { needsSandbox, shell, tell, tool, useSandbox, waitFor, writeFile } from '../rig';

describe("Claude Code's widest modes in the sandbox", () => {
  needsSandbox();
  // Without these, it refuses root, and asks before it bypasses.
  const box = useSandbox({
    claudeSettings: { skipDangerousModePermissionPrompt: true },
    env: { IS_SANDBOX: '1' },
  });

  for (const mode of ['bypassPermissions', 'auto']) {
    it(`work unasked inside with ${mode}, and ask to leave`, async () => {
      const name = mode.toLowerCase();
      const markers = ['command', 'leaving', 'tool'].map((way) => path.join(box.root, `${name}-${way}`));
      box.model.on(
        `Work in ${mode}`,
        writeFile('mine', 'x\n'),
        shell(`git add mine && git commit -qm "$(echo Mine)"; touch ${markers[0]}`),
        tool('Bash', { command: `touch ${markers[1]}`, dangerouslyDisableSandbox: true }),
        writeFile(markers[2], 'x\n'),
      );
      await box.json([
        'spawn',
        name,
        '--provider',
        'claude',
        '--worktree',
        '--sandbox',
        '--permission-mode',
        mode,
      ]);
      await box.waitForAgent(name, { activity: 'idle' });
      await tell(box, name, `Work in ${mode}`);
      if (mode === 'auto') {
        // Its own check of a command that leaves needs the real server, so it stops there.
        await box.waitForAgent(name, ({ prompt }) => prompt?.text.includes("Auto mode can't check"));
      } else {
        for (const way of ['the command', 'the file tool']) {
          const { id, rule } = await waitFor(
            `${way} to ask`,
            async () => (await box.json(['approval', 'list']))[0],
          );
          assert.equal(rule, 'the sandbox');
          await box.json(['approval', 'resolve', id, '--decision', 'deny']);
        }
        await box.waitForAgent(name, { activity: 'done' });
      }
      assert.equal(box.git(['show', '--name-only', '--format=%s', `team/${name}`]), 'Mine\n\nmine');
      assert.deepEqual(markers.filter(existsSync), []);
    });
  }
});
