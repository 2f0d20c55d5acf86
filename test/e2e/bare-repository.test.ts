import assert from 'node:assert/strict';
import { existsSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  commitFiles,
  done,
  needsSandbox,
  say,
  shell,
  told,
  useSandbox,
  verdict,
  waitForEnd,
  writeFiles,
  writeWish,
} from '../rig';

const denying = (...deny: string[]) => ({
  '.genie/workspace.json': JSON.stringify({ permissions: { deny } }),
});

for (const [provider, bare] of [
  ['claude', 'repo.git'],
  ['codex', '.bare'],
]) {
  describe(`the bare repository ${bare}, with ${provider}`, () => {
    needsSandbox();
    const box = useSandbox();

    it("runs a wish with its checkouts' rules, skills and local files", async () => {
      commitFiles(box, box.repo, {
        ...denying('Bash(touch of-main:*)', 'Read(.env.secret)'),
        '.genie/agents/engineer/AGENTS.md': '---\nskill: tidy\n---\nYou work in a bare repository.\n',
        '.genie/skills/tidy/SKILL.md': '---\ndescription: Tidies\n---\nLeave no crumbs.\n',
        '.worktreeinclude': '.env\n',
        '.gitignore': '.env*\n',
      });
      const folder = box.makeFolder('project');
      const [main, cwd] = [path.join(folder, 'main'), path.join(folder, 'feature')];
      box.git(['clone', '-q', '--bare', box.repo, bare], folder);
      if (bare === '.bare') writeFileSync(path.join(folder, '.git'), 'gitdir: ./.bare\n');
      box.git(['worktree', 'add', '-q', main, 'main'], path.join(folder, bare));
      box.git(['worktree', 'add', '-q', cwd], main);
      box.git(['remote', 'remove', 'origin'], main);
      commitFiles(box, cwd, denying('Bash(touch of-feature:*)'));
      writeFiles(main, { '.env': 'PORT=1\n', '.env.secret': 'made-up-secret\n' });
      writeWish(cwd, 'greet', [{ validation: 'test -f hello.txt && test -f .env' }]);
      box.model.on(
        told('a', 'engineer', /./),
        shell('touch of-main'),
        shell('touch of-feature'),
        shell(`node -p "fs.readFileSync('${main}/.env.' + 'secret', 'utf8')"; echo hello > hello.txt`),
        done(),
        say('Done.'),
      );
      box.model.on(told('a', 'reviewer', /./), verdict('SHIP'), say('Reviewed.'));

      const create = ['team', 'create', 'a', '--wish', 'greet', '--trust', '--provider', provider];
      const { worktree } = await box.json(create, { cwd });
      const status = await waitForEnd(box, 'a');
      assert.equal(status.phase, 'done', JSON.stringify(status));
      assert.deepEqual(
        ['hello.txt', 'of-main', 'of-feature'].filter((file) => existsSync(path.join(worktree, file))),
        ['hello.txt'],
      );
      const requests = box.model.requestsFor(told('a', 'engineer', /./));
      assert.match(requests[0].system, /You work in a bare repository[^]*Leave no crumbs/);
      assert.doesNotMatch(JSON.stringify(requests.map(({ toolResults }) => toolResults)), /made-up-secret/);
      assert.deepEqual(await box.json(['rules', 'list'], { cwd: main }), []);
    });
  });
}
