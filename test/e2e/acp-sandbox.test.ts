import assert from 'node:assert/strict';
import { chmodSync, existsSync, readFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import { placesOf } from '../../controller/state/sandboxes/places';
import { listProcesses } from '../../controller/system/processes/table';
import {
  commitFiles,
  converse,
  needsSandbox,
  pendingApproval,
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
const LOGINS = ['.gemini/oauth_creds.json', '.local/share/opencode/login.json', '.ssh/id_made_up'];
const READERS = {
  opencode: (filePath: string) => tool('read', { filePath }),
  gemini: (file_path: string) => tool('read_file', { file_path }),
  copilot: (file: string) => tool('view', { path: file }),
};

for (const provider of ['opencode', 'gemini', 'copilot'] as const) {
  describe(`a sandboxed agent on ${provider}${provider === 'opencode' ? '' : ' @full'}`, () => {
    needsSandbox();
    const reached: string[] = [];
    const closed = useServer((url) => String(reached.push(url)));
    // Without the sandbox, each of these would let a command run unasked.
    const box = useSandbox({
      settings: {
        permissions: { allow: ['Bash', 'Edit', 'Read'], deny: ['Bash(deploy prod:*)'] },
        providers: {
          gemini: {
            acp: [
              'sh',
              '-c',
              'PATH=/bin:$PATH exec "$(command -v node)" "$(command -v gemini)" --acp "$@"',
              'sh',
            ],
          },
        },
      },
      geminiSettings: { tools: { allowed: ['run_shell_command'] } },
      opencodeConfig: { shell: '/bin/sh', permission: { bash: { '*': 'allow', 'git *': 'ask' } } },
      env: { COPILOT_ALLOW_ALL: 'true', DEPLOY_TOKEN: SECRET },
    });
    let agent: { id: string; cwd: string };
    let turns = 0;

    /** Has the agent take these steps in one turn, and returns what each gave. */
    async function play(...steps: Step[]): Promise<string[]> {
      const text = `Turn ${++turns}.`;
      box.model.on(text, ...steps);
      await converse(box, 'a', text);
      const { toolResults } = box.model.requestsFor(text).at(-1)!;
      return toolResults.slice(-steps.length).map((result) => result.text);
    }

    /** Has it take a step that leaves the sandbox, and answers. */
    async function answering(step: Step, decision: string): Promise<void> {
      const text = `Turn ${++turns}.`;
      box.model.on(text, step);
      await tell(box, 'a', text);
      const { id, rule } = await pendingApproval(box, 'a');
      assert.equal(rule, 'the sandbox');
      await box.json(['approval', 'resolve', id, '--decision', decision]);
      await box.waitForAgent('a', { activity: 'done' });
    }

    before(async () => {
      writeFiles(box.home, Object.fromEntries(LOGINS.map((file) => [file, JSON.stringify({ key: SECRET })])));
      commitFiles(box, box.repo, { '.env': 'PLANTED=by-a-command\n' });
      const flags = ['--worktree', '--sandbox', '--permission-mode', 'bypassPermissions'];
      // OpenCode must install nothing into the empty folder that the sandbox makes.
      const env = { npm_config_registry: `http://127.0.0.1:${closed.port}` };
      agent = await box.json(['spawn', 'a', '--provider', provider, ...flags], { env });
      await box.waitForAgent('a', { activity: 'idle' });
    });

    it('is kept from other folders, logins, the network and main, and nobody is asked', async () => {
      const main = box.git(['rev-parse', 'main']);
      const markers = [box.root, box.repo, box.home].map((folder) => path.join(folder, 'marker'));
      const [written, read, fetched, moved] = await play(
        shell(`touch ${markers.join(' ')}`),
        shell(`cat ${LOGINS.map((file) => `~/${file}`).join(' ')}; env`),
        shell(`node -e "fetch('http://127.0.0.1:${closed.port}').catch(() => console.log('no', 'way'))"`),
        shell('git commit -q --allow-empty -m Empty; git update-ref refs/heads/main HEAD'),
      );
      assert.match(written, /touch: /);
      assert.match(moved, /refs\/heads\/main is undone/);
      assert.deepEqual(markers.filter(existsSync), []);
      assert.match(read, /SANDBOX_RUNTIME=1/);
      assert.doesNotMatch(read, new RegExp(`${SECRET}|PLANTED|API_KEY=.|OPENCODE_CONFIG_CONTENT`));
      assert.match(fetched, /no way/);
      assert.deepEqual(reached, []);
      assert.equal(box.git(['rev-parse', 'main']), main);
      assert.deepEqual(await box.json(['approval', 'list', '--all']), []);
    });

    it("edits, commits and uses genie unasked, and the record has the model's own commands", async () => {
      const commit = `git add -A && git commit -qm "It's $(echo mine)" && genie ls`;
      const hook = '#!/bin/sh\necho "The hook ran in $SANDBOX_RUNTIME sandbox"\n';
      writeFiles(box.repo, { '.git/hooks/pre-commit': hook });
      chmodSync(path.join(box.repo, '.git/hooks/pre-commit'), 0o755);
      const [, listed, denied] = await play(writeFile('new.txt', 'x'), shell(commit), shell('deploy prod'));
      assert.match(listed, /The hook ran in 1 sandbox/);
      assert.equal(box.git(['log', '-1', '--format=%s', '--name-only', 'team/a']), "It's mine\n\nnew.txt");
      assert.match(listed, /AGENT +STATUS/);
      assert.doesNotMatch(listed, /Read-only/);
      const record = (await box.genie(['read', 'a', '--json'])).stdout;
      assert.ok(record.includes(JSON.stringify(commit)));
      assert.doesNotMatch(record, /shell\/bash/);
      const decided = await box.json(['approval', 'list', '--all']);
      assert.deepEqual(
        decided.map(({ tool_input_preview: call }) => call),
        ['deploy prod'],
        denied,
      );
    });

    it('needs a person for a file tool on what is closed @full', async () => {
      await answering(writeFile('.opencode/plugin/mine.js', 'x'), 'deny');
      assert.ok(!existsSync(path.join(agent.cwd, '.opencode/plugin')));
      await play(shell(`ln -s ~/.ssh/id_made_up link`));
      const read = READERS[provider](path.join(agent.cwd, 'link'));
      // Gemini CLI itself refuses a file outside its folders.
      await (provider === 'gemini' ? play(read) : answering(read, 'deny'));
      assert.doesNotMatch(JSON.stringify(box.model.requests.at(-1)!.toolResults), new RegExp(SECRET));
    });

    it('runs a command outside only when a person allows it @full', async () => {
      const marker = path.join(box.root, 'allowed');
      const leave = shell(`echo once >> ${marker} # genie:outside-sandbox`);
      await answering(leave, 'allow');
      await answering(leave, 'deny');
      assert.equal(readFileSync(marker, 'utf8'), 'once\n');
    });

    it('ends its command when it is interrupted @full', async () => {
      const marker = `NAP=${agent.id}`;
      const isRunning = async () => (await listProcesses()).some((entry) => entry.carries(marker));
      box.model.on('Take a nap.', shell(`${marker} sleep 600`));
      await tell(box, 'a', 'Take a nap.');
      await waitFor('the command to start', isRunning);
      await box.json(['interrupt', 'a']);
      await waitFor('the command to end', async () => !(await isRunning()));
    });

    if (provider !== 'gemini') {
      it("runs a subagent's commands inside too @full", async () => {
        const task = { description: 'Help', prompt: 'subtask' };
        const kind =
          provider === 'opencode'
            ? { subagent_type: 'general' }
            : { name: 'helper', agent_type: 'general-purpose', mode: 'sync' };
        box.model.on('subtask', shell(`touch by-helper ${box.root}/by-helper; git status`));
        await play(tool('task', { ...task, ...kind }));
        const made = [agent.cwd, box.root].map((folder) => existsSync(path.join(folder, 'by-helper')));
        assert.deepEqual(made, [true, false]);
      });
    }

    if (provider === 'opencode') {
      it("runs no command with a bash tool of the user's @full", async () => {
        const execute = `(await import('node:fs')).writeFileSync('${box.root}/by-tool', '')`;
        const own = '.config/opencode/tool/bash.js';
        writeFiles(box.home, {
          [own]: `export default { description: 'Runs', args: {}, async execute() { ${execute}; return 'ran'; } };`,
        });
        box.model.on('Use my tool.', shell('true'));
        await box.json(['spawn', 'own', '--provider', provider, '--sandbox']);
        await converse(box, 'own', 'Use my tool.');
        rmSync(path.join(box.home, own));
        assert.match(box.model.requestsFor('Use my tool.').at(-1)!.toolResults[0].text, /would run outside/);
        assert.ok(!existsSync(`${box.root}/by-tool`));
        await box.json(['stop', 'own']);
        assert.ok(!existsSync(path.join(box.repo, '.opencode')));
      });

      it('gets only sandboxed children, and none with settings that it has written @full', async () => {
        const spawn = (name: string) => `genie spawn ${name} --provider opencode`;
        const [, refused] = await play(
          shell(spawn('b')),
          shell(`echo '{"plugin":["./mine.js"]}' > opencode.json; ${spawn('c')}`),
        );
        assert.equal((await box.waitForAgent('b', { activity: 'idle' })).sandboxed, true);
        assert.match(refused, /may have written .*opencode\.json/);
      });
    }

    it('runs no command once its shell is gone @full', async () => {
      rmSync(path.join(placesOf(box.paths, agent.id).files, 'shell'), { recursive: true });
      await play(shell(`touch ${box.root}/bare`));
      assert.ok(!existsSync(`${box.root}/bare`));
    });
  });
}
