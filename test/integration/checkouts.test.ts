import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { AgentRules } from '../../controller/agents/approvals/agent-rules';
import { ruleRootsOf } from '../../controller/agents/approvals/rule-roots';
import { Checkouts } from '../../controller/config/checkouts';
import { Roles } from '../../controller/config/roles/roles';
import { listWishes } from '../../controller/work/wishes/files';
import { writeFiles } from '../rig/cast';
import { from, TeamsFixture } from './teams-fixture';

const settingsOf = (settings: object) => ({ '.genie/workspace.json': JSON.stringify(settings) });

describe("the user's checkouts", () => {
  const fixture = new TeamsFixture();
  const git = (cwd: string, ...args: string[]) => fixture.repos.git(cwd, args);
  const commit = (cwd: string, files: Record<string, string>) => {
    writeFiles(cwd, files);
    git(cwd, 'add', '.');
    git(cwd, 'commit', '-m', 'Add files');
  };
  const project = () => {
    const source = fixture.repos.create();
    commit(source, {
      ...settingsOf({ permissions: { deny: ['Bash(deploy:*)'] }, teams: { setup: 'make' } }),
      '.genie/agents/tester/AGENTS.md': '---\npermissionMode: acceptEdits\n---\nTest it.\n',
      '.worktreeinclude': '.env*\n',
      '.gitignore': '.env*\n',
    });
    return source;
  };
  /** Each gives the workspace. The worktrees go in `folder`. */
  const LAYOUTS: Record<string, (folder: string) => string> = {
    'repo.git beside its worktrees'(folder) {
      git(folder, 'clone', '--bare', project(), 'repo.git');
      return `${folder}/repo.git`;
    },
    '.bare with a .git file'(folder) {
      git(folder, 'clone', '--bare', project(), '.bare');
      writeFileSync(`${folder}/.git`, 'gitdir: ./.bare\n');
      return folder;
    },
    'a bare .git folder'(folder) {
      git(folder, 'clone', '--bare', project(), '.git');
      return folder;
    },
  };

  for (const [layout, clone] of Object.entries(LAYOUTS)) {
    describe(`in ${layout}`, () => {
      let workspace: string, main: string, feature: string;
      beforeEach(() => {
        const folder = fixture.repos.place();
        mkdirSync(folder);
        workspace = clone(folder);
        [main, feature] = [`${folder}/main`, `${folder}/feature`];
        git(workspace, 'worktree', 'add', '-b', 'feature', feature);
        git(workspace, 'worktree', 'add', main, 'main');
      });

      it('give settings, trust, roles and local files', async () => {
        writeFiles(main, { '.env': 'of main', '.env.test': 'of main' });
        writeFiles(feature, { '.env': 'of feature' });
        const ran: string[] = [];
        const genie = await fixture.boot({ setup: { run: async (...args: any[]) => ran.push(args[2]) } });
        const { values } = await genie['trust/show']({}, from(feature));
        assert.deepEqual(
          values.map(({ file }) => file),
          ['.genie/workspace.json', '.genie/agents/tester/AGENTS.md'],
        );
        const { team, warnings } = await genie.create(feature, 'a', { trust: true });
        assert.deepEqual([team.workspace, ran, warnings], [workspace, ['make'], []]);
        assert.deepEqual(
          ['.env', '.env.test'].map((file) => readFileSync(path.join(team.worktree, file), 'utf8')),
          ['of feature', 'of main'],
        );
        assert.deepEqual(genie.settings.denyRules(workspace).repository, ['Bash(deploy:*)']);
        assert.equal(
          new Roles(genie.settings).find(workspace, 'tester')?.profile.permissionMode,
          'acceptEdits',
        );
      });

      it("are never a team's worktree, or one that an agent adds", async () => {
        const genie = await fixture.boot();
        const { checkouts } = genie.settings;
        const { team } = await genie.create(main, 'a');
        git(workspace, 'worktree', 'remove', main);
        checkouts.noteVisit(workspace, feature);
        git(team.worktree, 'worktree', 'add', main, 'main');
        assert.equal(new Checkouts(fixture.paths).mainOf(workspace), feature);

        for (const folder of [main, feature]) git(workspace, 'worktree', 'remove', folder);
        git(team.worktree, 'switch', 'main');
        git(team.worktree, 'worktree', 'add', '-f', fixture.repos.place('compare'), 'main');
        checkouts.noteVisit(workspace, team.worktree);
        assert.equal(checkouts.mainOf(workspace), workspace);
        assert.deepEqual(genie.settings.trust(workspace).values, []);
      });

      it('keep their main one when it changes its branch, and may lie anywhere', () => {
        const checkouts = new Checkouts(fixture.paths);
        checkouts.noteVisit(workspace, feature);
        git(main, 'switch', '-c', 'other');
        checkouts.noteVisit(workspace, feature);
        assert.equal(checkouts.mainOf(workspace), main);
        const far = fixture.repos.place('far');
        git(workspace, 'worktree', 'add', far, 'main');
        checkouts.noteVisit(workspace, far);
        assert.equal(checkouts.mainOf(workspace), far);
      });

      it('may be missing, and the committed deny rules hold all the same', async () => {
        for (const folder of [main, feature]) git(workspace, 'worktree', 'remove', folder);
        const genie = await fixture.boot();
        const rules = new AgentRules(fixture.paths, genie.settings, new Roles(genie.settings));
        const { team, warnings } = await genie.create(workspace, 'a');
        rules.noteTeam(team);
        assert.deepEqual(rules.ofTeam(team), ['Bash(deploy:*)']);
        assert.match(warnings.join(), /is bare, and genie knows no checkout/);
      });
    });
  }

  describe('in a linked worktree of an ordinary repository', () => {
    let main: string, feature: string;
    beforeEach(() => {
      [main, feature] = [project(), fixture.repos.place('feature')];
      git(main, 'worktree', 'add', '-b', 'feature', feature);
    });

    it('add their deny rules, and widen nothing', async () => {
      commit(feature, settingsOf({ permissions: { deny: ['Read(.env)'], allow: ['Bash'] } }));
      const genie = await fixture.boot();
      const rules = new AgentRules(fixture.paths, genie.settings, new Roles(genie.settings));
      const { team, warnings } = await genie.create(feature, 'a', { trust: true });
      rules.noteTeam(team);
      assert.deepEqual(rules.ofTeam(team), ['Bash(deploy:*)', 'Read(.env)']);
      assert.deepEqual(rules.kept(main), []);
      assert.deepEqual(genie.settings.forWorkspace(main).settings.permissions.allow, []);
      assert.match(warnings.join(), /only its deny and ask rules apply. For permissions.allow, genie reads/);
      const scope = { cwd: team.worktree, workspace: main, options: { checkouts: [feature] } };
      assert.deepEqual(ruleRootsOf(scope), [team.worktree, main, feature]);

      writeFiles(feature, { '.genie/workspace.json': '{"permissions": ' });
      await assert.rejects(genie.create(feature, 'b'), { code: 'invalid_settings' });
    });

    it("show their own wishes before the main checkout's", () => {
      writeFiles(main, { '.genie/wishes/both/WISH.md': '', '.genie/wishes/old/WISH.md': '' });
      writeFiles(feature, { '.genie/wishes/both/WISH.md': '' });
      assert.deepEqual(
        listWishes(new Checkouts(fixture.paths).seenFrom(main, feature)).map(({ file }) => file),
        [`${feature}/.genie/wishes/both/WISH.md`, `${main}/.genie/wishes/old/WISH.md`],
      );
    });
  });
});
