import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import {
  cast,
  commitFiles,
  done,
  editing,
  PROVIDERS,
  told,
  useSandbox,
  verb,
  verdict,
  waitForEnd,
  waitForStatus,
  writeWish,
} from '../rig';
import { GH_BUILDS, startGitHub, type GitHub } from '../rig/github';

const TEMPLATE =
  '\uFEFF## What and why\r\n<!-- Be brief -->\r\n\r\n## Checklist\r\n- [ ] I have signed the CLA\r\n';
const SECRET = 'correct-horse-battery';

describe("a pull request's text", function () {
  this.timeout(300_000);
  const box = useSandbox({ env: { DB_PASSWORD: SECRET } });
  let github: GitHub;
  const pullOf = (team: string) => github.pullRequests.find(({ head }) => head === `team/${team}`)!;
  async function work(team: string): Promise<string> {
    const { worktree } = await box.json(['team', 'create', team, '--no-spawn']);
    writeFileSync(path.join(worktree, `${team}.txt`), 'one\n');
    return worktree;
  }
  before(async () => (github = await startGitHub(box)));
  after(() => github.stop());

  it("takes the owner's template where the repository has none", async () => {
    const { bare } = github.fork('example', '.github');
    const worktree = await work('shared');
    commitFiles(box, worktree, { 'PULL_REQUEST_TEMPLATE.md': '## Overview\n\nFrom the owner.\n' });
    box.git(['push', '-q', bare, 'team/shared:main']);
    commitFiles(box, worktree, { 'PULL_REQUEST_TEMPLATE.md': 'From the team.\n' });
    await box.json(['team', 'pr', 'shared', '--summary', 'It is shared.']);
    assert.match(pullOf('shared').body, /^## Overview\n\nIt is shared\.[^]*From the owner\./);
  });

  describe('in a repository with a template and a convention', () => {
    before(() => {
      const commitlint = '{"extends": ["@commitlint/config-conventional"]}';
      github.push('main', { '.github/Pull_Request_Template.md': TEMPLATE, '.commitlintrc.json': commitlint });
      box.git(['pull', '-q']);
    });

    for (const build of GH_BUILDS) {
      it(`describes work without a wish, and updates only genie's section, with the ${build} gh`, async () => {
        github.useGh(build);
        const worktree = await work(build);
        const pr = (...flags: string[]) => box.genie(['team', 'pr', build, ...flags]);
        assert.match((await pr('--title', ' ')).stderr, /The title is empty/);
        assert.match((await pr('--title', `Use ${SECRET}`)).stderr, /title holds the value of DB_PASSWORD/);
        assert.equal((await pr('--summary', 'Added retries. Closes #12', '--draft')).code, 0);
        const pull = pullOf(build);
        assert.deepEqual([pull.title, pull.isDraft], ['feat: add retries', true]);
        assert.match(
          pull.body,
          /^## What and why\n\nAdded retries\. Closes #12\n\n<!-- Be brief -->\n\n## Checklist\n\n- \[ ] I/,
        );

        const edited = `${pull.body.replace('[ ]', '[x]')}\n\nTried it – fine. \u{1F44D}`.replaceAll(
          '\n',
          '\r\n',
        );
        Object.assign(pull, { title: 'Hers', body: edited, isDraft: false });
        writeFileSync(path.join(worktree, 'more.txt'), 'two\n');
        github.fail(/PATCH/, 502, { times: 1 });
        const failed = await pr('--message', 'fix: wait longer\n\nFixes #13');
        assert.equal(failed.code, 1);
        assert.match(failed.stderr, /is pushed, but \S+ was not brought up to date.*502/);
        assert.equal((await pr()).code, 0);
        const outside = (body: string) => body.replace(/<!-- genie:begin[^]*genie:end \w+ -->/, '');
        assert.deepEqual([pull.title, pull.isDraft, outside(pull.body)], ['Hers', false, outside(edited)]);
        assert.match(pull.body, /Closes #13\n[^]*2 commits change 2 files/);

        await pr('--title', '- Mine', '--summary', 'Now with a note.', '--draft');
        assert.deepEqual([pull.title, pull.isDraft, outside(pull.body)], ['- Mine', true, outside(edited)]);
        assert.match(pull.body, /> Now with a note\./);
      });
    }

    for (const provider of PROVIDERS) {
      it(`is written by a ${provider} lead, who is given the template`, async () => {
        const summary = `## What and why\n\n${'People can greet each other now. '.repeat(5)}\n\n## Checklist\n\n- [x] I have signed the CLA`;
        box.model.on(/Review commit/, verdict('SHIP', 'It resolves #4, says @ann'));
        box.model.on(
          told(provider, 'team-lead', /text for the pull request[^]*Conventional Commits[^]*## What and why/),
          verb('done', {}, { title: 'Let people greet', summary }),
        );
        cast(box, provider, 'engineer-1').on(
          /Your assignment/,
          editing({ [provider]: 'hi\n' }, done('Fixed #2 for @bob')),
        );
        writeWish(box.repo, provider, [{ checks: [`test -f ${provider}`] }], '## Notes\n\n**Issue:** #12\n');
        await box.json([
          'team',
          'create',
          provider,
          '--wish',
          provider,
          '--trust',
          '--provider',
          provider,
          '--no-sandbox',
        ]);
        assert.equal((await waitForEnd(box, provider)).phase, 'done');
        const { title, body } = pullOf(provider);
        assert.equal(title, 'feat: let people greet');
        assert.match(
          body,
          /^## What and why\n\nPeople can[^]*- \[ ] I have signed the CLA\n\n<!-- genie:begin[^]*## Evidence/,
        );
        assert.deepEqual(body.match(/(closes|fixed|resolves) #\d+|@\w+/gi), ['Closes #12']);
      });
    }

    it("is genie's own without a lead, and a refused update blocks the wish until it is continued", async () => {
      box.model.on(/Review commit/, verdict('SHIP'));
      cast(box, 'alone', 'engineer-1').on(
        /Your assignment/,
        editing({ alone: 'hi\n' }, done('Added a greeting')),
      );
      cast(box, 'alone', 'fix-1').on(/Louder/, editing({ alone: 'HI\n' }, done('Raised it')));
      writeWish(box.repo, 'alone', [{ checks: ['test -f alone'] }]);
      await box.json(['team', 'create', 'alone', '--wish', 'alone', '--trust', '--no-spawn']);
      await box.json(['work', '1', '--team', 'alone']);
      await waitForStatus(box, 'alone', ({ awaitsPr }) => awaitsPr);
      await box.json(['team', 'pr', 'alone', '--draft']);
      const pull = pullOf('alone');
      assert.deepEqual([pull.title, pull.isDraft], ['feat: alone', true]);
      assert.match(pull.body, /^## What and why\n\nMake alone\.\n\n- Part 1: Added a greeting\n/);

      Object.assign(pull, { isDraft: false, body: `Mine\n\n${pull.body}` });
      const mend = github.fail(/PATCH/, 422, { message: 'Validation Failed' });
      await box.json(['team', 'revise', 'alone', 'Louder']);
      const { reason } = await waitForStatus(box, 'alone', ({ phase }) => phase === 'blocked');
      assert.match(reason!, /was not brought up to date/);
      assert.match((await box.genie(['team', 'pr', 'alone'])).stderr, /was not brought up to date/);
      mend();
      await box.json(['team', 'continue', 'alone', '--wait']);
      assert.match(pull.body, /^Mine\n[^]*\| fix-1 \|/);
      assert.equal(pull.isDraft, false);
    });
  });
});
