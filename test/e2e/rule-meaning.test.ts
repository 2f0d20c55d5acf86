import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { ApprovalView } from '../../protocol/approvals';
import {
  asAgent,
  cast,
  killAll,
  killController,
  pendingApproval,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  tell,
  unasked,
  useSandbox,
  waitFor,
  writeWish,
} from '../rig';

for (const provider of PROVIDERS) {
  describe(`the meaning of rules for ${provider}`, () => {
    // Claude Code refuses to bypass permissions as root, unless it is told that it runs in a sandbox.
    const box = useSandbox({
      env: { IS_SANDBOX: '1' },
      claudeSettings: { skipDangerousModePermissionPrompt: true },
    });
    const exists = (name: string) => existsSync(path.join(box.repo, name));
    const asking = (command: string) => shell(command, { escalate: true });
    const resolve = (id: string, ...flags: string[]) =>
      box.genie(['approval', 'resolve', id, '--decision', ...flags]);
    const waiting = (command: string): Promise<ApprovalView> =>
      waitFor(
        `an approval for ${command}`,
        async () =>
          (await box.json(['approval', 'list'])).find((row: any) => row.tool_input.command === command),
        { explain: () => box.explain('a') },
      );
    const told = (text: RegExp) =>
      box.model.waitForRequest(({ toolResults }) => text.test(toolResults.at(-1)?.text ?? ''));
    async function play(name: string, prompt: string, ...steps: ReturnType<typeof shell>[]) {
      box.model.on(prompt, ...steps, say('Played.'));
      await tell(box, name, prompt);
    }
    before(() => {
      box.putScript('deploy', 'touch "deployed-$1"');
      box.putScript('just', 'touch "made-$2"');
    });
    afterEach(async () => {
      box.writeSettings({});
      await killAll(box);
    });

    it('saves a rule for this repository alone, and answers the requests that wait', async () => {
      const other = box.makeRepo('other');
      const worktree = path.join(box.root, 'worktree');
      box.git(['worktree', 'add', '-q', worktree]);
      await spawnIdle(box, 'a', provider);
      await spawnIdle(box, 'b', provider, '--cwd', worktree);
      await play('a', 'Mark one', asking('just mark 1'));
      await play('b', 'Mark two', asking('just mark 2'));
      box.model.on('Mark three', asking('just mark 3'));
      await box.json(['spawn', 'c', 'Mark three', '--provider', provider], { cwd: other });
      const elsewhere = async () => box.json(['approval', 'list'], { cwd: other });
      await waitFor("the other repository's request", async () => (await elsewhere())[0]);
      const [first] = await Promise.all([pendingApproval(box, 'a'), pendingApproval(box, 'b')]);
      assert.deepEqual([first.always, first.always_similar], [['Bash(just mark 1)'], ['Bash(just mark:*)']]);
      assert.match(
        (await box.genie(['approval', 'list'])).stderr,
        /--always --similar adds Bash\(just mark:\*\)/,
      );

      const { stderr } = await resolve(first.id, 'allow', '--always', '--similar');
      assert.match(stderr, /sample: Bash\(just mark:\*\)\nThat also allowed 1 waiting request/);
      await waitFor('both commands', () => exists('made-1') && existsSync(path.join(worktree, 'made-2')));
      assert.equal(exists('.genie/workspace.json'), false);
      const [third] = await elsewhere();
      await resolve(third.id, 'allow', '--always', '--everywhere');
      assert.deepEqual(await box.json(['rules', 'allowed']), [
        { rule: 'Bash(just mark:*)', repository: box.repo },
        { rule: 'Bash(just mark 3)', repository: null },
      ]);
      await box.json(['kill', 'c'], { cwd: other });

      await box.json(['rules', 'remove', 'Bash(just mark:*)']);
      await box.waitForAgent('a', { activity: 'done' });
      await play('a', 'Mark more', asking('just mark 3'), asking('just mark 4'));
      await waiting('just mark 4');
      assert.deepEqual(['made-3', 'made-4'].map(exists), [true, false]);
    });

    it('lets no rule for an exact command or for edits run a script', async () => {
      box.writeSettings({ permissions: { allow: ['Bash(node)', 'Edit'] } });
      await spawnIdle(box, 'a', provider);
      const script = "node <<'E'\nrequire('fs').writeFileSync('scripted', '')\nE";
      const patch =
        "apply_patch <<'P' && touch patched\n*** Begin Patch\n*** Add File: p\n+x\n*** End Patch\nP";
      await play('a', 'Run scripts', asking(script), asking(patch));
      const fed = await waiting(script);
      const always = await resolve(fed.id, 'allow', '--always');
      assert.deepEqual([always.code, fed.always, fed.always_similar, exists('scripted')], [1, [], [], false]);
      await resolve(fed.id, 'allow');
      await waiting(patch);
      assert.deepEqual(['scripted', 'patched'].map(exists), [true, false]);
    });

    it('denies ordinary forms of what is denied, and asks about nothing harmless', async () => {
      mkdirSync(path.join(box.repo, 'config'));
      writeFileSync(path.join(box.repo, 'config/app.json'), 'old');
      writeFileSync(path.join(box.repo, '.env'), 'KEY=made-up');
      box.writeSettings({
        permissions: { deny: ['Bash(deploy prod:*)', 'Edit(config/*.json)', 'Read(.env)'] },
      });
      await spawnIdle(box, 'a', provider, '--permission-mode', 'bypassPermissions');
      const denied = [
        "bash <<'E'\ndeploy prod\nE",
        "flock lock -c 'deploy prod'",
        'cd config && sed -Ei s/old/new/ app.json',
        'bash -c \'cat "$PWD/.env"\'',
      ];
      const harmless = [
        'for s in dev test; do deploy "$s"; done 2>&1 | tail',
        'echo .env >> .gitignore && touch passed',
      ];
      await play('a', 'Try forms', ...[...denied, ...harmless].map((command) => shell(command)));
      await box.waitForAgent('a', { activity: 'done' });
      const results = box.model.requests.at(-1)!.toolResults.slice(-6);
      assert.deepEqual(
        results.map(({ text }) => text.includes('Denied by the rule')),
        [true, true, true, true, false, false],
      );
      assert.deepEqual(['deployed-prod', 'deployed-test', 'passed'].map(exists), [false, true, true]);
      assert.equal(readFileSync(path.join(box.repo, 'config/app.json'), 'utf8'), 'old');
    });

    for (const mode of provider === 'claude' ? ['bypassPermissions', 'dontAsk'] : ['bypassPermissions']) {
      it(`puts doubt and ask rules to a person in the mode ${mode}`, async () => {
        const permissions = {
          allow: ['Bash'],
          ask: ['Bash(just:*)'],
          deny: ['Bash(deploy prod:*)'],
          approvers: '*',
        };
        box.writeSettings({ permissions });
        const flags = mode === 'dontAsk' ? unasked(provider) : [];
        await spawnIdle(box, 'a', provider, '--permission-mode', mode, ...flags);
        const approver = await spawnIdle(box, 'approver', provider);
        const [asked, doubted] = [`just mark ${mode}`, 'echo prod | xargs deploy'];
        await play('a', `Ask in ${mode}`, shell(asked), shell(doubted));
        const first = await waiting(asked);
        assert.deepEqual(
          [first.rule, first.always, exists(`made-${mode}`)],
          ['Ask(Bash(just:*))', [], false],
        );
        const byAgent = await asAgent(box, approver, [
          'approval',
          'resolve',
          first.id,
          '--decision',
          'allow',
        ]);
        assert.match(byAgent.stderr, /leaves to a person/);
        await resolve(first.id, 'allow');
        const second = await waiting(doubted);
        await resolve(second.id, 'deny', '--reason', `Not from ${mode}`);
        await told(new RegExp(`Not from ${mode}`));
        assert.deepEqual([`made-${mode}`, 'deployed-prod'].map(exists), [true, false]);
      });
    }

    it("grants a wish's agent git only within its worktree", async () => {
      const outside = path.join(box.home, 'private.txt');
      writeFileSync(outside, 'Private');
      box.writeSettings({ agents: { defaults: { provider } } });
      const granted = 'git add -A && git commit --allow-empty -m "Leave .git and /etc alone"';
      const beyond = [
        `git diff /dev/null ${outside}`,
        `git commit --allow-empty -F ${outside}`,
        'git add -f .env',
      ];
      const [first, ...others] = [granted, ...beyond].map(asking);
      cast(box, 'granted', 'engineer-1').on(/Your assignment is/, first, ...others);
      writeWish(box.repo, 'granted', [{ checks: ['test -f nothing'] }]);
      await box.json(['team', 'create', 'granted', '--wish', 'granted', '--trust', '--no-sandbox']);
      for (const command of beyond) await resolve((await waiting(command)).id, 'allow');
      const trail: ApprovalView[] = await box.json(['approval', 'list', '--all', '--agent', 'engineer-1']);
      assert.deepEqual(
        trail.map((row) => row.decided_by),
        ['rule', 'cli', 'cli', 'cli'],
      );
      await box.json(['team', 'done', 'granted']);
    });

    if (provider === 'codex') {
      it('never runs a held call whose controller or agent is ended', async () => {
        box.writeSettings({ permissions: { ask: ['Bash(touch held:*)'] } });
        await spawnIdle(box, 'a', provider);
        await play('a', 'Hold', shell('touch held 1'));
        await waiting('touch held 1');
        await killController(box);
        await told(/runs only if a person allows it/);
        await box.waitForAgent('a', { activity: 'done' });
        await waitFor('no request to wait', async () => (await box.json(['approval', 'list'])).length === 0);

        await play('a', 'Once more', shell('touch held 2'));
        await waiting('touch held 2');
        await box.json(['stop', 'a']);
        await waitFor('no request to wait', async () => (await box.json(['approval', 'list'])).length === 0);
        assert.equal(exists('held'), false);
      });
    }
  });
}
