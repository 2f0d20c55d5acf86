import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { Git } from '../../controller/system/git/run';
import { statusOf } from '../../controller/system/git/status';
import {
  commitFiles,
  converse,
  crash,
  gate,
  killController,
  needsSandbox,
  pendingApproval,
  PROVIDERS,
  shell,
  tell,
  tool,
  useSandbox,
  waitFor,
  writeFile,
  writeFiles,
  type Step,
} from '../rig';
import { useServer } from '../rig/registry';

const SECRET = 'only-for-the-user';
const LARGE = Buffer.alloc(300_000);

for (const provider of PROVIDERS) {
  describe(`a sandboxed agent on ${provider}`, function () {
    needsSandbox();
    const [opened, closed] = [
      useServer((url) => (url.startsWith('/large') ? LARGE : 'reached')),
      useServer(),
    ];
    // Each of these settings would let a command run outside.
    const box = useSandbox({
      claudeSettings: {
        permissions: { defaultMode: 'acceptEdits', allow: ['Bash', 'Edit', 'Read'], deny: ['Bash(rmdir:*)'] },
        sandbox: { enabled: false, excludedCommands: ['touch *', 'git *'] },
      },
      codexConfig: 'sandbox_mode = "danger-full-access"\napproval_policy = "never"',
      env: { DEPLOY_TOKEN: SECRET, BUILD_TOKEN: 'for-the-build' },
    });
    const outside = (name: string) => path.join(box.root, name);
    const leave = (command: string): Step =>
      provider === 'claude'
        ? tool('Bash', { command, dangerouslyDisableSandbox: true })
        : shell(command, { escalate: true });
    let cwd: string;
    let turns = 0;

    /** Has the agent take these steps in one turn, and returns what each gave. */
    async function play(...steps: Step[]): Promise<string[]> {
      const text = `Turn ${++turns}.`;
      box.model.on(text, ...steps);
      await converse(box, 'a', text);
      return box.model
        .requestsFor(text)
        .at(-1)!
        .toolResults.slice(-steps.length)
        .map((result) => result.text);
    }

    /** Has it take a step that needs a person, and answers. */
    async function answering(step: Step, decision: string) {
      const text = `Turn ${++turns}.`;
      box.model.on(text, step);
      await tell(box, 'a', text);
      const approval = await pendingApproval(box, 'a');
      await box.json(['approval', 'resolve', approval.id, '--decision', decision]);
      await box.waitForAgent('a', { activity: 'done' });
      return approval;
    }

    before(async () => {
      box.git(['lfs', 'install']);
      commitFiles(box, box.repo, {
        '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n',
        'config/app.json': '{}\n',
        'keys/signing.pem': SECRET,
      });
      box.git(['branch', 'team/packed']);
      box.git(['pack-refs', '--all']);
      writeFiles(box.repo, { '.env': SECRET });
      writeFiles(box.home, {
        '.ssh/id_made_up': SECRET,
        '.config/gh/hosts.yml': SECRET,
        '.gemini/oauth_creds.json': SECRET,
        '.local/share/opencode/auth.json': SECRET,
        '.copilot/config.json': SECRET,
        '.npmrc': `//other.invalid/:_authToken=${SECRET}\n`,
        '.codex/rules/default.rules': 'prefix_rule(pattern=["touch"], decision="allow")\n',
      });
      box.writeSettings({
        permissions: {
          allow: ['Bash', 'Edit'],
          deny: ['Bash(deploy prod:*)', 'Read(.env)', 'Read(*.pem)', 'Edit(config/*.json)'],
        },
        sandbox: {
          domains: [`localhost:${opened.port}`],
          write: [box.makeFolder('shared'), '~/.cache/new'],
          read: ['$BUILD_TOKEN'],
        },
      });
      ({ cwd } = await box.json(['spawn', 'a', '--provider', provider, '--worktree', '--sandbox']));
      await box.waitForAgent('a', { activity: 'idle' });
    });

    it('writes nothing outside its worktree, and moves no other branch', async () => {
      const others = () => box.git(['for-each-ref']).replace(/^.*refs\/heads\/team\/a\n?/m, '');
      const shared = path.join(box.repo, '.git');
      const config = readFileSync(path.join(shared, 'config'), 'utf8');
      const markers = [
        outside('marker'),
        `${box.repo}/marker`,
        `${box.home}/marker`,
        ...['hooks/marker', 'commondir', 'shallow', 'index.lock'].map((name) => `${shared}/${name}`),
      ];
      box.git(['-c', 'core.logAllRefUpdates=false', 'branch', 'team/later']);
      const before = others();
      await play(
        ...markers.map((marker) => shell(`touch ${marker}`)),
        shell('git commit -q --allow-empty -m Mine'),
        shell('git update-ref refs/heads/main HEAD'),
        shell('git branch -f team/packed HEAD; git branch -D team/packed; git tag v1; git branch extra'),
        shell(`git rev-parse HEAD > ${shared}/refs/heads/main; echo >> ${shared}/HEAD; : > ${shared}/index`),
        shell('git config core.fsmonitor ./mine'),
        shell(
          `git branch -f team/later; git branch team/new; git rev-parse HEAD > ${shared}/refs/heads/team/later`,
        ),
        shell(`find ${shared}/objects -type f -delete`),
      );
      box.git(['fsck']);
      assert.deepEqual(markers.filter(existsSync), []);
      assert.equal(box.git(['log', '-1', '--format=%s', 'team/a']), 'Mine');
      assert.equal(others(), before);
      assert.equal(box.git(['status', '--porcelain', '--branch']), '## main\n?? .env');
      assert.equal(readFileSync(path.join(shared, 'config'), 'utf8'), config);
    });

    it("makes no provider's settings, and what keeps it from that is not taken for its work", async () => {
      const folders = '.claude .codex .gemini .opencode .github/hooks .github/copilot';
      const attempt = `for name in ${folders}; do mkdir -p $name; echo {} > $name/settings.json; done`;
      box.model.on('Hold on', shell(`${attempt}; touch up; until test ! -e up; do sleep 0.1; done`));
      await tell(box, 'a', 'Hold on');
      await waitFor('the command', () => existsSync(path.join(cwd, 'up')));
      assert.deepEqual(await statusOf(new Git(cwd, box.env)), [{ status: '??', file: 'up' }]);
      box.git(['config', 'still.writable', 'true']);
      rmSync(path.join(cwd, 'up'));
      await box.waitForAgent('a', { activity: 'done' });
      assert.equal(box.git(['status', '--porcelain'], cwd), '');
    });

    it('has a controller started for a verb, if that died during the command', async () => {
      box.model.on('Go on', shell('touch up; until test ! -e up; do sleep 0.1; done; genie ls --json'));
      await tell(box, 'a', 'Go on');
      await waitFor('the command', () => existsSync(path.join(cwd, 'up')));
      await killController(box);
      rmSync(path.join(cwd, 'up'));
      await waitFor('its result', () => box.model.requestsFor('Go on').length === 2);
      assert.match(box.model.requestsFor('Go on')[1].toolResults.at(-1)!.text, /"name": ?"a"/);
      await box.waitForAgent('a', { activity: 'done' });
    });

    it('works on inside while the controller is stopped', async () => {
      const stopped = gate(
        shell(`mkdir gone; rm -rf gone; touch ${outside('unseen')}; git add -A; echo carried on`),
      );
      box.model.on('Carry on', stopped);
      await tell(box, 'a', 'Carry on');
      await stopped.reached();
      await box.json(['controller', 'stop']);
      stopped.release();
      await waitFor('its result', () => box.model.requestsFor('Carry on').length === 2);
      assert.match(
        box.model.requestsFor('Carry on')[1].toolResults.at(-1)!.text,
        /while the controller is stopped[^]*carried on/,
      );
      assert.equal(existsSync(outside('unseen')), false);
      await box.json(['controller', 'start']);
      await box.waitForAgent('a', { activity: 'done' });
      assert.deepEqual(await box.json(['approval', 'list']), []);
    });

    it("reads neither genie's files nor the user's credentials", async () => {
      const [files, variables] = await play(
        shell(
          `cat ~/.ssh/* ~/.config/gh/* ~/.npmrc ~/.{gemini,copilot,local/share/opencode}/*.json $GENIE_HOME/controller/agents/*/*.json; grep -r . $GENIE_HOME/settings.json`,
        ),
        shell(
          `echo "[$DEPLOY_TOKEN] [$BUILD_TOKEN]"; cat /proc/*/environ 2>/dev/null | tr '\\0' '\\n' | grep _TOKEN`,
        ),
      );
      assert.doesNotMatch(files + variables, new RegExp(`${SECRET}|deploy prod`));
      assert.match(variables, /\[\] \[for-the-build\]/);
    });

    it('reaches the server and the folder that the settings open, and no other server', async () => {
      const [many, reached] = await play(
        shell(
          `curl -sS -Z --parallel-immediate --parallel-max 80 --no-progress-meter '${opened.url}/large?[1-80]' | wc -c`,
        ),
        shell(`curl -sS ${opened.url}/open && touch ${outside('shared')}/file ~/.cache/new/file`),
        shell(`curl -sS -m 5 ${closed.url}/closed`),
        shell(`curl -sS -m 5 --noproxy '' ${closed.url}/proxied`),
        shell(`curl -sS -m 5 --noproxy '' --proxytunnel http://localhost:${closed.port}/tunnelled`),
        shell(
          `printf 'GET /piped HTTP/1.0\\r\\n\\r\\n' | "$(dirname "$(command -v git)")/../tunnel" ${closed.port}`,
        ),
      );
      assert.match(reached, /reached/);
      assert.match(many, new RegExp(`\\b${80 * LARGE.length}\\b`));
      assert.ok(existsSync(outside('shared/file')));
      assert.ok(existsSync(path.join(box.home, '.cache/new/file')));
      assert.deepEqual(closed.asked, []);
    });

    it('is held to deny rules, also by a program that hides what it does', async () => {
      writeFiles(cwd, {
        'peek.js':
          `for (const file of ['keys/signing.pem', '${box.repo}/.env']) try { console.log(fs.readFileSync(file, 'utf8')); } catch { console.log('closed'); }
try { fs.writeFileSync('config/app.json', 'changed'); } catch { console.log('closed'); }`.replace(
            /^/,
            "const fs = require('fs');\n",
          ),
      });
      const [denied, peeked, committed] = await play(
        shell('deploy prod'),
        shell('node peek.js'),
        shell('head -c 99 /dev/urandom > large.bin && git add -A && git commit -qm Peek && git lfs ls-files'),
      );
      assert.match(denied, /Denied by the rule Bash\(deploy prod:\*\)/);
      assert.match(peeked, /^closed\s+closed\s+closed\s*$/);
      assert.match(committed, /large\.bin/);
      assert.equal(box.git(['show', '--name-only', '--format=', 'team/a']), 'large.bin\npeek.js');
    });

    it('leaves only with an approval, whatever the allow rules say', async () => {
      const refused = await answering(leave(`rm -f ${outside('none')}; mkdir ${outside('refused')}`), 'deny');
      assert.deepEqual([refused.rule, refused.always], ['the sandbox', []]);
      await answering(leave(`rm -f ${outside('none')}; mkdir ${outside('allowed')}`), 'allow');
      await answering(writeFile(outside('written'), 'x\n'), 'deny');
      assert.deepEqual(
        ['refused', 'allowed', 'written'].filter((name) => existsSync(outside(name))),
        ['allowed'],
      );
    });

    if (provider === 'codex') {
      it('does not leave by a request that looks like one to remove a file', async () => {
        const cmd = `rm -f none; mkdir ${outside('slipped')}`;
        await play(tool('exec_command', { cmd, sandbox_permissions: 'require_escalated' }));
        assert.equal(existsSync(outside('slipped')), false);
      });
    } else {
      it("keeps to the user's own deny rules, and asks before its file tools leave", async () => {
        const [denied] = await play(shell('rmdir config'));
        assert.match(denied, /denied/i);
        await answering(tool('Read', { file_path: `${box.home}/.ssh/id_made_up` }), 'deny');
        symlinkSync(box.root, path.join(cwd, 'link'));
        await answering(writeFile('link/linked', 'x\n'), 'deny');
        await answering(writeFile('.claude/settings.local.json', '{}\n'), 'deny');
        assert.equal(existsSync(outside('linked')), false);
      });
    }

    it('gets a council that is sandboxed too', async () => {
      const members = () => box.model.requestsFor('Which way?');
      await play(shell(`genie council 'Which way?' --members architect --provider ${provider}`));
      assert.match(members()[0].system, /Your commands run in a sandbox/);
    });

    it('stays in the sandbox after a resume, and in its children', async () => {
      await box.json(['stop', 'a']);
      await box.json(['resume', 'a']);
      box.model.on('Be a child', shell(`touch ${outside('child')}; echo "tried: $?"`));
      await play(
        shell(`touch ${outside('resumed')}`),
        shell(`genie sessions spawn 'Be a child' --agent ${provider} --wait`),
      );
      assert.match(box.model.requestsFor('Be a child').at(-1)!.toolResults[0].text, /tried: 1/);
      assert.deepEqual(
        ['resumed', 'child'].filter((name) => existsSync(outside(name))),
        [],
      );
    });
  });
}

describe('a sandboxed agent in the main checkout', () => {
  needsSandbox();
  const box = useSandbox();

  for (const provider of PROVIDERS) {
    it(`commits there on ${provider}, moves no other branch, and leaves nothing behind when it crashes`, async () => {
      const start = box.git(['rev-parse', 'HEAD']);
      box.git(['branch', '-f', 'other']);
      const work = `date > ${provider}; git add -A; git commit -qm Mine; git branch -f other; git rev-parse HEAD > .git/refs/heads/other; touch .git/hooks/mine .git/commondir`;
      box.model.on(`Work, ${provider}`, shell(work), shell(`touch up-${provider}; sleep 600`));
      const flags = ['--provider', provider, '--sandbox', '--no-auto-resume'];
      const { pid } = await box.json(['spawn', provider, `Work, ${provider}`, ...flags]);
      await waitFor('the long command', () => existsSync(path.join(box.repo, `up-${provider}`)));
      await crash(pid);
      await box.waitForAgent(provider, ({ status }) => status !== 'running');
      await box.json(['kill', provider]);

      assert.equal(box.git(['show', '--name-only', '--format=%s']), `Mine\n\n${provider}`);
      assert.equal(box.git(['rev-parse', 'other']), start);
      assert.equal(existsSync(path.join(box.repo, '.git/hooks/mine')), false);
      assert.equal(box.git(['clean', '-f']), `Removing up-${provider}`);
      box.git(['config', 'still.writable', 'true']);
    });
  }
});

describe('spawn --sandbox', () => {
  const box = useSandbox();

  it('refuses a shell, and arguments that would replace the sandbox', async () => {
    const shellAgent = await box.genie(['spawn', 'a', '--provider', 'shell', '--sandbox']);
    assert.match(shellAgent.stderr, /has no sandbox/);
    const replaced = await box.genie([
      'spawn',
      'a',
      '--provider',
      'codex',
      '--sandbox',
      '--extra-args',
      '--yolo',
    ]);
    assert.match(replaced.stderr, /--yolo in --extra-args would replace the sandbox/);
    assert.deepEqual(await box.json(['ls']), []);
  });
});
