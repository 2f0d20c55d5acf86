import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { SettingsReader } from '../../controller/config/settings/reader';
import { placesOf, policyOf } from '../../controller/state/sandboxes/places';
import { Sandboxes } from '../../controller/state/sandboxes/sandboxes';
import { sandboxed } from '../../controller/system/sandbox/command';
import { signersOf } from '../../controller/system/sandbox/signing-config';
import { dialChannel } from '../../protocol/channel';
import { ControllerClient } from '../../protocol/client';
import { which } from '../../scripts/setup/programs.mjs';
import {
  converse,
  isAlive,
  killController,
  needsSandbox,
  PROVIDERS,
  say,
  shell,
  spawnIdle,
  useSandbox,
  waitFor,
  type Sandbox,
} from '../rig';
import { stdoutOf } from '../rig/run';

/** Runs scripts under the policy that was prepared for this owner, without a model's turn for each. */
function commandsOf(box: Sandbox, owner: string, cwd: string, env: NodeJS.ProcessEnv = {}) {
  const { policyFile, channel } = placesOf(box.paths, owner);
  const sandbox = { policyFile, policy: policyOf(box.paths, owner)! };
  const start = (script: string) => {
    const [program, ...args] = sandboxed(sandbox, cwd, ['bash', '-c', script]);
    return box.start(program, args, { cwd, env: { PATH: `${box.paths.bin}:${box.env.PATH}`, ...env } });
  };
  const run = (script: string) => start(script).result;
  const output = async (script: string) => {
    const { code, stdout, stderr } = await run(script);
    assert.equal(code, 0, stdout + stderr);
    return stdout;
  };
  return { start, run, output, channel };
}

async function sandboxedAgent(box: Sandbox, name: string, cwd = box.repo) {
  const agent = await spawnIdle(box, name, 'claude', '--sandbox', '--cwd', cwd);
  return { agent, ...commandsOf(box, agent.id, cwd, { GENIE_SESSION: agent.id }) };
}

async function sandboxedCheck(box: Sandbox, cwd = box.repo) {
  const sandboxes = new Sandboxes(box.paths, new SettingsReader(box.paths, { stateOf: () => 'trusted' }));
  const env = box.env as Record<string, string>;
  await sandboxes.prepare({ owner: cwd, workspace: box.repo, cwd, env, movesBranch: false });
  return commandsOf(box, cwd, cwd);
}

describe("genie's verbs in an agent's sandbox", () => {
  needsSandbox();
  const box = useSandbox();
  let inside: Awaited<ReturnType<typeof sandboxedAgent>>;
  const mail = async () => (await box.json<any[]>(['inbox'])).map(({ from, body }) => [from, body]);
  const pending = () => waitFor('an approval', async () => (await box.json(['approval', 'list']))[0]);
  const WAIT = 'genie approval request --tool Deploy --input staging --timeout 0 --wait';
  async function startWaiting() {
    const waiting = inside.start(WAIT);
    await waitFor('the wait to begin', () => waiting.output.stderr.includes('Waiting for resolution'));
    return waiting;
  }
  const allow = async () => box.json(['approval', 'resolve', (await pending()).id, '--decision', 'allow']);

  before(async () => {
    inside = await sandboxedAgent(box, 'worker');
  });
  afterEach(async () => {
    await mail();
  });

  it('work in pipes, substitutions and here-documents, and several at once', async () => {
    const stdout = await inside.output(`set -e
      test ! -e "$GENIE_HOME/controller/bin/genie"
      genie ls | tail -1
      echo piped | genie send - --to user
      genie send --to user "$(cat <<'EOF'
two "lines"
of $text
EOF
)"
      for n in 1 2 3 4 5 6; do genie send "at once $n" --to user & done; wait`);
    assert.match(stdout, /^worker /);
    const texts = [1, 2, 3, 4, 5, 6].map((n) => `at once ${n}`).concat('piped', 'two "lines"\nof $text');
    assert.deepEqual(
      (await mail()).sort(),
      texts.map((text) => ['worker', text]),
    );
    assert.deepEqual(readdirSync(inside.channel), ['door']);
  });

  for (const provider of PROVIDERS) {
    it(`work for ${provider} with no approval, also after a resume`, async () => {
      const script = `genie send --to user "$(cat <<'EOF'\nfrom a document\nEOF\n)" && genie ls | tail -1 &&
        test ! -e "$GENIE_HOME/controller/bin/genie" && echo piped | bash -c 'genie send - --to user'`;
      box.model.on(`Report, ${provider}`, shell(script), say('Reported'));
      await spawnIdle(box, provider, provider, '--sandbox');
      for (const verbs of [[], ['stop', 'resume']]) {
        for (const verb of verbs) await box.json([verb, provider]);
        await converse(box, provider, `Report, ${provider}`);
        const expected = ['from a document', 'piped'].map((text) => [provider, text]);
        assert.deepEqual(await mail(), expected, box.model.requests.at(-1)?.toolResults.at(-1)?.text);
      }
      assert.deepEqual(await box.json(['approval', 'list']), []);
      await box.json(['kill', provider]);
    });
  }

  it('carry more than a pipe holds, both ways', async () => {
    const text = 'é0123456789'.repeat(20_000);
    writeFileSync(path.join(box.root, 'long.txt'), text);
    const created = await inside.output(
      `genie approval request --tool Long --input - --json < ${box.root}/long.txt`,
    );
    assert.ok(created.includes(text));
    await allow();
  });

  it('speak as that agent, whatever the command claims', async () => {
    const other = await sandboxedAgent(box, 'other');
    await inside.output(`GENIE_SESSION= genie send none --to user &&
      GENIE_SESSION=${other.agent.id} genie send borrowed --to user`);
    assert.deepEqual(await mail(), [
      ['worker', 'none'],
      ['worker', 'borrowed'],
    ]);
    const killing = await inside.run('GENIE_SESSION= genie kill other');
    assert.match(killing.stderr, /An agent may not manage "other"/);
    const borrowing = await inside.run(`GENIE_CHANNEL=${other.channel} genie send x --to user`);
    assert.match(borrowing.stderr, /The controller is not running/);
  });

  it("refuse what is not an agent's verb, and files that the sandbox hides", async () => {
    const secret = path.join(box.paths.controller, 'secret.md');
    writeFileSync(secret, '# Secret\n');
    const { stdout } = await inside.run(`export GENIE_SESSION=
      for line in 'wish new x' 'team create x' trust 'db export out' 'controller restart' 'wish check ${secret}' \\
        'history --log-file ${secret}'; do genie $line --json; done`);
    assert.equal(stdout.match(/"error": ?"forbidden"/g)?.length, 7, stdout);
    assert.equal(existsSync(path.join(box.repo, '.genie/wishes')), false);
  });

  it('send a file of their own folder, and none that the sandbox hides', async () => {
    const secret = path.join(box.paths.controller, 'secret.md');
    writeFileSync(secret, '# Secret\n');
    const { stdout } = await inside.run(`ln -s ${secret} link.md
      for file in ${secret} ${secret}.gone link.md /proc/self/environ; do genie send --file $file --to $GENIE_SESSION --json; done
      rm link.md`);
    assert.equal(stdout.match(/"error": ?"forbidden"/g)?.length, 4, stdout);
    await inside.output('cd .git && genie send --file ../README.md --to $GENIE_SESSION');
    await box.model.waitForRequest('Attached file "README.md"');
    await box.waitForAgent(inside.agent.name, { activity: 'done' });
  });

  it('take a claimed folder only within their own, and get no language server', async () => {
    const elsewhere = box.makeFolder('elsewhere');
    const connection = (await dialChannel(inside.channel))!;
    const client = new ControllerClient(connection, { kind: 'editor', cwd: elsewhere });
    await assert.rejects(client.request('wishes/check', { wish: 'x.md' }), {
      message: new RegExp(`no wish at ${box.repo}/x.md`),
    });
    const request = client.request as (name: string, params: object) => Promise<any>;
    const { capabilities } = await request('initialize', { capabilities: {}, rootUri: null });
    assert.deepEqual(Object.keys(capabilities), ['textDocumentSync']);
    client.close();
    const { stderr } = await inside.run('mkdir -p docs && cd docs && genie wish check x.md');
    assert.ok(stderr.includes(`${box.repo}/docs/x.md`), stderr);
  });

  it('start a child in their own folder, and ask before one in a subfolder, a worktree or a shell', async () => {
    await inside.output('mkdir -p made && cd made && genie spawn near');
    assert.equal((await box.agent('near')).cwd, box.repo);
    for (const line of [
      'genie spawn far --cwd made',
      'genie spawn apart --worktree',
      `genie sessions run 'touch ${box.root}/left'`,
    ]) {
      const asking = inside.start(line);
      await box.json(['approval', 'resolve', (await pending()).id, '--decision', 'deny']);
      assert.match((await asking.result).stderr, /needs an approval, and it was denied/);
    }
    assert.equal(existsSync(path.join(box.root, 'left')), false);
    assert.deepEqual(await box.json(['team', 'ls']), []);
    await box.json(['kill', 'near']);
  });

  it('are closed to a check', async () => {
    const check = await sandboxedCheck(box);
    const { stderr } = await check.run(`GENIE_CHANNEL=${inside.channel} ${box.paths.sandboxBin}/genie ls`);
    assert.match(stderr, /The controller is not running/);
    assert.equal(await check.output('echo "[$GENIE_CHANNEL]"; command -v genie || true'), '[]\n');
  });

  it('go on waiting through a restart, and through a crash', async () => {
    for (const cut of [
      () => box.json(['controller', 'restart']),
      () => killController(box).then(() => box.json(['controller', 'start'])),
    ]) {
      const waiting = await startWaiting();
      await cut();
      await allow();
      const { code, stdout, stderr } = await waiting.result;
      assert.equal(code, 0, stderr);
      assert.match(stdout, /Decision: allow/);
    }
  });

  it('fail with the remedy once a person has stopped the controller, and start none', async () => {
    const waiting = await startWaiting();
    await box.json(['controller', 'stop']);
    for (const { code, stderr } of [await waiting.result, await inside.run('genie ls')]) {
      assert.equal(code, 1);
      assert.match(stderr, /The controller is not running.*'genie controller start'/);
    }
    assert.equal((await box.json(['controller', 'status'])).running, false);
    await allow();
    assert.match(await inside.output('genie ls'), /worker/);
  });

  it('follow no link in the channel, and recover from its being emptied', async () => {
    const file = path.join(box.root, 'kept.txt');
    const pipe = path.join(box.root, 'kept.pipe');
    writeFileSync(file, 'kept');
    execFileSync('mkfifo', [pipe]);
    await inside.output(`set -e; cd "$GENIE_CHANNEL"
      for end in requests replies; do
        ln -s ${file} 000000000000000a.$end; ln -s ${pipe} 000000000000000b.$end
        touch 000000000000000c.$end; mkfifo 000000000000000d.$end
      done
      printf '%s\\n' 000000000000000{a,b,c,d} ../../kept > door
      head -c 200000 /dev/zero > door; echo > door
      genie ls
      test $(ls | grep -c ^0) = 8
      rm ./*`);
    assert.equal(readFileSync(file, 'utf8'), 'kept');
    await waitFor('a new door', () => existsSync(path.join(inside.channel, 'door')));
    assert.match(await inside.output('genie ls'), /worker/);
  });

  it('leave nothing open in the controller when a command or the agent is killed', async function () {
    if (process.platform !== 'linux') this.skip();
    const fds = `/proc/${(await box.json(['controller', 'status'])).pid}/fd`;
    const targetOf = (fd: string) => {
      try {
        return readlinkSync(path.join(fds, fd));
      } catch {
        return '';
      }
    };
    const pipes = () => readdirSync(fds).filter((fd) => targetOf(fd).startsWith(inside.channel)).length;
    const flag = path.join(box.repo, 'now');
    const waiting = inside.start(
      `${WAIT} & until [ -e ${flag} ]; do sleep 0.05; done; rm ${flag}; kill -9 $!`,
    );
    await pending();
    assert.equal(pipes(), 3);
    writeFileSync(flag, '');
    await waiting.result;
    await waitFor('only the door to be open', () => pipes() === 1);
    await allow();
    await box.json(['kill', 'worker']);
    await waitFor('the door to close', () => pipes() === 0);
    assert.equal(existsSync(inside.channel), false);
  });
});

describe("signed commits in an agent's sandbox", () => {
  needsSandbox();
  const box = useSandbox();
  let inside: Awaited<ReturnType<typeof sandboxedAgent>>;
  let worktree: string;
  let key: string;
  const COMMIT = 'git commit -q --allow-empty -m "Signed: é"';
  const OWN_REPOSITORY = `cd "$(mktemp -d)" && git init -q && ${COMMIT} && git tag -m One v1 && git cat-file commit HEAD`;
  const outside = async (program: string, ...args: string[]) =>
    stdoutOf([program, ...args], await box.run(program, args));
  const configure = (settings: Record<string, string>) => {
    for (const [name, value] of Object.entries(settings)) box.git(['config', '--global', name, value]);
  };
  const lastSigner = () => box.git(['log', '-1', '--format=%G? %GS'], worktree);
  const makeGpgKey = (user: string, passphrase: string) =>
    outside('gpg', '--batch', '--passphrase', passphrase, '--quick-generate-key', user, 'ed25519', 'sign');
  async function makeSshKey(name: string, passphrase = '') {
    const file = path.join(box.home, '.ssh', name);
    await outside('ssh-keygen', '-q', '-t', 'ed25519', '-N', passphrase, '-f', file);
    const signer = `${name} ${readFileSync(`${file}.pub`, 'utf8')}`;
    writeFileSync(path.join(box.home, 'signers'), signer, { flag: 'a' });
    return file;
  }
  function makeProgram(file: string, script: string) {
    writeFileSync(file, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return file;
  }
  async function failureOf(script: string) {
    const before = box.git(['rev-parse', 'HEAD'], worktree);
    const { code, stderr } = await inside.run(script);
    assert.notEqual(code, 0);
    assert.equal(box.git(['rev-parse', 'HEAD'], worktree), before);
    return stderr;
  }
  let gitconfig: string;

  before(async function () {
    if (!['gpg', 'ssh-keygen', 'ssh-agent'].every((program) => which(program))) this.skip();
    for (const name of ['.ssh', '.gnupg']) mkdirSync(path.join(box.home, name), { mode: 0o700 });
    key = await makeSshKey('plain');
    box.env.SSH_AUTH_SOCK = path.join(box.root, 'ssh.sock');
    box.start('ssh-agent', ['-D', '-a', box.env.SSH_AUTH_SOCK]);
    worktree = path.join(box.root, 'tree');
    box.git(['worktree', 'add', '-q', '-b', 'team/signed/main', worktree]);
    box.trustInProviders(worktree);
    configure({
      'commit.gpgSign': 'true',
      'tag.gpgSign': 'true',
      'gpg.ssh.allowedSignersFile': '~/signers',
    });
    gitconfig = readFileSync(path.join(box.home, '.gitconfig'), 'utf8');
    inside = await sandboxedAgent(box, 'signer', worktree);
  });
  beforeEach(() => {
    writeFileSync(path.join(box.home, '.gitconfig'), gitconfig);
    configure({ 'gpg.format': 'ssh', 'user.signingKey': '~/.ssh/plain' });
  });

  for (const provider of PROVIDERS) {
    it(`are made for ${provider}, which can't read the key`, async () => {
      const script = `! cat ${key} && git commit -q --allow-empty -m 'By ${provider}'`;
      box.model.on(`Commit, ${provider}`, shell(script), say('Committed'));
      await spawnIdle(box, provider, provider, '--sandbox', '--cwd', worktree);
      await converse(box, provider, `Commit, ${provider}`);
      const told = box.model.requests.at(-1)?.toolResults.at(-1)?.text;
      assert.equal(box.git(['log', '-1', '--format=%G? %GS %s'], worktree), `G plain By ${provider}`, told);
      await box.json(['kill', provider]);
    });
  }

  it('use an SSH key file, also for an amended commit, and verify inside', async () => {
    const shown = await inside.output(`${COMMIT} && ${COMMIT} --amend && git log -1 --format=%G?`);
    assert.deepEqual([shown, lastSigner()], ['G\n', 'G plain']);
  });

  it('use the ssh-agent for a key with a passphrase, and fail clearly before it is there', async () => {
    const locked = await makeSshKey('locked', 'open sesame');
    configure({ 'user.signingKey': locked });
    assert.match(
      await failureOf(COMMIT),
      /could not sign the commit: ssh-keygen failed.*passphrase.*unlock it/,
    );

    const asker = makeProgram(path.join(box.root, 'askpass'), 'echo open sesame');
    await outside('env', `SSH_ASKPASS=${asker}`, 'SSH_ASKPASS_REQUIRE=force', 'ssh-add', locked);
    for (const given of [`${locked}.pub`, `key::${readFileSync(`${locked}.pub`, 'utf8').trim()}`, null]) {
      if (given === null) box.git(['config', '--global', '--unset', 'user.signingKey']);
      configure(
        given === null ? { 'gpg.ssh.defaultKeyCommand': 'ssh-add -L' } : { 'user.signingKey': given },
      );
      await inside.output(COMMIT);
      assert.equal(lastSigner(), 'G locked');
    }
  });

  it("use the committer's OpenPGP key, also where git is too old for SSH, and fail clearly for a locked one", async () => {
    writeFileSync(path.join(box.home, '.gitconfig'), gitconfig);
    await makeGpgKey('Genie Sandbox <sandbox@example.invalid>', '');
    for (const commit of [COMMIT, COMMIT.replace('git', 'git -c gpg.format=openpgp')]) {
      await inside.output(`test -z "$(ls -A ~/.gnupg)" && ${commit}`);
      assert.equal(lastSigner(), 'G Genie Sandbox <sandbox@example.invalid>');
    }
    await makeGpgKey('Locked <locked@example.invalid>', 'open sesame');
    await outside('gpgconf', '--kill', 'gpg-agent');
    configure({ 'user.signingKey': 'locked@example.invalid' });
    assert.match(await failureOf(COMMIT), /could not sign the commit: gpg .*unlock it/);
  });

  it('give up on a program that waits, and end it', async () => {
    const pidFile = path.join(box.root, 'waiter.pid');
    const waiter = makeProgram(path.join(box.root, 'waiter'), `sleep 600 & echo $! > ${pidFile}; wait`);
    configure({ 'gpg.ssh.program': waiter });
    assert.match(await failureOf(COMMIT), /gave no answer within 20 seconds/);
    await waitFor('it to end', () => !isAlive(Number(readFileSync(pidFile, 'utf8'))));
  });

  it("take the program and its arguments from the user's settings alone", async () => {
    const record = path.join(box.root, 'arguments');
    const recorder = makeProgram(
      path.join(box.root, 'recorder'),
      `echo "$@" > ${record}; exec ssh-keygen "$@"`,
    );
    configure({ 'gpg.ssh.program': recorder });
    await inside.output(`${COMMIT} -S/another/key`);
    assert.ok(readFileSync(record, 'utf8').startsWith(`-Y sign -n git -f ${key} ${box.paths.agents}/`));

    const marker = path.join(box.root, 'ran');
    const own = makeProgram(path.join(worktree, 'sign.sh'), `touch ${marker}`);
    configure({ 'gpg.ssh.program': own });
    assert.match(await failureOf(COMMIT), /sign\.sh is a file that the sandbox can change/);

    const included = path.join(worktree, 'shared.gitconfig');
    writeFileSync(included, `[gpg "ssh"]\nprogram = ${makeProgram(recorder, `touch ${marker}`)}\n`);
    configure({ 'gpg.ssh.program': 'ssh-keygen', 'include.path': included });
    await inside.output(COMMIT);
    assert.equal(existsSync(marker), false);
  });

  it('are all that the key signs, and only while the user signs', async () => {
    const { ssh } = signersOf(box.paths);
    const tag = `printf 'object %040d\\ntype commit\\ntag v1\\n' 0 > "$TMPDIR/tag"`;
    assert.match(await failureOf(`${tag}; ${ssh} -Y sign -n git -f x "$TMPDIR/tag"`), /signs only commits/);
    configure({ 'commit.gpgSign': 'false' });
    assert.match(await failureOf(COMMIT), /only where the user has set git's commit.gpgSign/);
  });

  it("are off in an agent's and a check's own repositories", async () => {
    for (const commands of [inside, await sandboxedCheck(box, worktree)]) {
      const commit = await commands.output(OWN_REPOSITORY);
      assert.match(commit, /Signed: é/);
      assert.doesNotMatch(commit, /gpgsig/);
    }
  });
});
