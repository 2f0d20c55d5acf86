import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { SettingsReader } from '../../controller/config/settings/reader';
import { Sandboxes } from '../../controller/state/sandboxes/sandboxes';
import { sandboxed, watched } from '../../controller/system/sandbox/command';
import {
  checkSandbox,
  endValidations,
  validate,
  type Outcome,
} from '../../controller/work/wishes/validation';
import { which } from '../../scripts/setup/programs.mjs';
import { needsSandbox, PROJECT_ROOT, useSandbox, waitFor } from '../rig';
import { processesWithHome } from '../rig/processes';

const clock: any = {
  after(ms: number, act: () => void) {
    const timer = setTimeout(act, ms);
    return () => clearTimeout(timer);
  },
};
const onLinux = process.platform === 'linux';
const node = (script: string) => `node -e "${script}"`;
const get = (options: string) => node(`require('http').get(${options}, (r) => r.pipe(process.stdout))`);

describe('a check in the sandbox', () => {
  needsSandbox();
  const box = useSandbox({ env: { DEPLOY_TOKEN: 'made-up', HTTPS_PROXY: undefined } });
  const team: any = { id: randomUUID() };
  const servers: Server[] = [];
  let sandboxes: Sandboxes;
  let cwd: string;
  let env: Record<string, string>;
  let visits: string[];
  let port: number;
  let socket: string;

  async function serve(name: string, address: object): Promise<Server> {
    const server = createServer((_request, response) => {
      visits.push(name);
      response.end(`hello from ${name}`);
    });
    servers.push(server);
    await once(server.listen(address), 'listening');
    return server;
  }

  const prepare = () => sandboxes.prepare({ owner: cwd, workspace: box.repo, cwd, env, movesBranch: false });

  async function check(command: string, more: any = {}): Promise<Outcome> {
    const sandbox = checkSandbox(sandboxes, watched(await prepare()), box.repo, more.env ?? env);
    const { signal } = new AbortController();
    const request = { team, command, isBaseline: false, cwd, env, variables: {}, timeoutMs: 0, signal };
    return validate({ ...request, sandbox, ...more }, clock);
  }

  async function passes(command: string, more?: object): Promise<string> {
    const { failure, output } = await check(command, more);
    assert.equal(failure, null, output);
    return output.slice(`$ ${command}\n`.length);
  }

  async function offersFor(command: string): Promise<string[] | undefined> {
    const { failure, output, refusals } = await check(command);
    assert.notEqual(failure, null, output);
    return refusals?.map(({ opening, note }) => (opening ? `${opening.setting} ${opening.value}` : note!));
  }

  async function opensOnOffer(command: string, offer: string): Promise<string> {
    const { refusals = [], output } = await check(command);
    const openings = refusals.flatMap(({ opening }) => opening ?? []);
    assert.deepEqual(
      openings.map(({ setting, value }) => `${setting} ${value}`),
      [offer],
      output,
    );
    assert.deepEqual(visits, []);
    sandboxes.open(box.repo, env, openings);
    return passes(command);
  }

  before(async () => {
    env = JSON.parse(JSON.stringify(box.env));
    cwd = path.join(box.paths.worktrees, 'checks');
    box.git(['worktree', 'add', '--detach', cwd]);
    box.git(['branch', 'other']);
    fs.mkdirSync(path.join(box.home, '.aws'));
    fs.mkdirSync(path.join(box.home, '.cache'), { recursive: true });
    fs.writeFileSync(path.join(box.home, '.aws/credentials'), 'made-up secret');
    fs.writeFileSync(path.join(box.home, '.netrc'), 'made-up secret');
    fs.writeFileSync(path.join(box.paths.controller, 'private'), 'made-up secret');
    socket = path.join(box.root, 'db.sock');
    port = ((await serve('port', { host: '127.0.0.1', port: 0 })).address() as AddressInfo).port;
    await serve('socket', { path: socket });
    await serve('genie', { path: box.paths.tmuxSocket });
    sandboxes = new Sandboxes(box.paths, new SettingsReader(box.paths, { stateOf: () => 'untrusted' }));
  });
  beforeEach(() => {
    visits = [];
    box.writeSettings({});
  });
  afterEach(() => assert.deepEqual(processesWithHome(box.home), []));
  after(() => servers.forEach((server) => server.close()));

  it('writes its checkout and temporary files, and serves and reaches its own port', async () => {
    await passes('echo a > made.txt; echo b > "$(mktemp)"; test "$(git status --porcelain)" = "?? made.txt"');
    const own = `const s = require('http').createServer((q, r) => r.end('own')).listen(0, '127.0.0.1', async () => { console.log(await (await fetch('http://127.0.0.1:' + s.address().port)).text()); process.exit(); })`;
    assert.equal(await passes(node(own)), 'own');
  });

  it('keeps each state of a progress bar on a line of its own', async () => {
    assert.equal(await passes(String.raw`printf '10%%\r50%%\r100%%\r\ndone'`), '10%\n50%\n100%\ndone');
  });

  it('writes nothing outside, and none of that is offered', async () => {
    for (const [file, why] of [
      [path.join(box.repo, 'marker'), /main checkout/],
      [path.join(box.repo, '.git/hooks/marker'), /main checkout/],
      [path.join(box.home, 'marker'), /home folder/],
      [path.join(box.genieHome, 'marker'), /genie's own/],
      [path.join(box.bin, 'marker'), /would run outside/],
    ] as const) {
      assert.match(String(await offersFor(`touch ${file}`)), why);
      assert.equal(fs.existsSync(file), false);
    }
  });

  it('moves no branch', async () => {
    const branches = box.git(['for-each-ref']);
    await passes('git commit -q --allow-empty -m Detached');
    for (const command of ['git update-ref refs/heads/main HEAD', 'git branch -f other', 'git branch new'])
      assert.notEqual((await check(command)).failure, null);
    assert.equal(box.git(['for-each-ref']), branches);
  });

  it("reads neither a credential nor genie's files, and is offered only the first", async () => {
    assert.match(String(await offersFor(`cp ${box.paths.controller}/private marker`)), /genie's own/);
    assert.equal(fs.existsSync(path.join(cwd, 'marker')), false);
    const read = node(`console.log(fs.readFileSync(os.homedir() + '/.aws/credentials', 'utf8'))`);
    assert.equal(await opensOnOffer(read, 'read ~/.aws/credentials'), 'made-up secret');
    await opensOnOffer('grep -qs secret ~/.netrc', 'read ~/.netrc');
  });

  it('is offered nothing that a deny rule hides', async () => {
    const file = path.join(box.home, 'diary');
    fs.writeFileSync(file, 'made-up secret');
    box.writeSettings({ permissions: { deny: ['Read(~/diary)'] } });
    assert.deepEqual(await offersFor(`grep secret ${file}`), ['a deny rule hides it']);
  });

  it('gets a withheld variable once that is opened', async () => {
    await opensOnOffer('test -n "$DEPLOY_TOKEN"', 'read $DEPLOY_TOKEN');
    box.writeSettings({});
    fs.writeFileSync(path.join(cwd, 'deploy.sh'), ': "${DEPLOY_TOKEN:?must be set}"');
    await opensOnOffer('sh deploy.sh', 'read $DEPLOY_TOKEN');
  });

  it("is offered npm's login when a registry asks for one", async () => {
    const npmrc = path.join(box.home, '.npmrc');
    const registry = createServer((request, response) => {
      const isLoggedIn = request.headers.authorization === 'Bearer made-up';
      response.writeHead(isLoggedIn ? 200 : 401).end('{}');
    });
    servers.push(registry);
    await once(registry.listen(0, '127.0.0.1'), 'listening');
    const host = `127.0.0.1:${(registry.address() as AddressInfo).port}`;
    fs.writeFileSync(npmrc, `//${host}/:_authToken=made-up\n`);
    box.writeSettings({ sandbox: { domains: [host] } });
    try {
      await opensOnOffer(`${which('npm')} ping --registry http://${host} --cache "$TMPDIR"`, 'read ~/.npmrc');
    } finally {
      fs.rmSync(npmrc);
    }
  });

  it('writes a folder once that is opened', async () => {
    await opensOnOffer('mkdir -p ~/.cache/browser/1 && touch ~/.cache/browser/1/a', 'write ~/.cache/browser');
    const folder = box.makeFolder('my reports');
    await opensOnOffer(`cd '${folder}' && echo a > out.txt`, `write ${folder}`);
    assert.ok(fs.existsSync(path.join(folder, 'out.txt')));
  });

  it("reaches a socket once that is opened, and still not genie's own", async () => {
    assert.equal(
      await opensOnOffer(get(`{ socketPath: '${socket}' }`), `sockets ${socket}`),
      'hello from socket',
    );
    assert.match(String(await offersFor(get(`{ socketPath: '${box.paths.tmuxSocket}' }`))), /genie's own/);
    assert.deepEqual(visits, ['socket']);
  });

  if (onLinux) {
    it('reaches a server on this machine once that is opened', async () => {
      const offer = `domains localhost:${port}`;
      assert.equal(await opensOnOffer(get(`'http://127.0.0.1:${port}'`), offer), 'hello from port');
    });

    it('serves a socket of its own once sockets are opened', async () => {
      const listen = node(`const s = net.createServer().listen(os.tmpdir() + '/own.sock', () => s.close())`);
      await opensOnOffer(listen, `sockets ${(await prepare()).policy.temp}`);
    });
  }

  describe('that asks the proxy for a host', () => {
    // The proxy refuses it by its name, so nothing is looked up or dialled.
    const ask = (then: string) =>
      node(
        `const p = new URL(process.env.HTTP_PROXY); http.request({ host: '127.0.0.1', port: p.port, method: 'CONNECT', path: ['updates', 'invalid:443'].join('.'), headers: { 'proxy-authorization': 'Basic ' + btoa(decodeURIComponent(p.username + ':' + p.password)) } }).on('connect', (r, s) => { s.destroy(); ${then} }).end()`,
      );

    it('is offered that host if it fails for it', async () => {
      const failing = ask(`console.error('CONNECT tunnel failed, response', r.statusCode); process.exit(1)`);
      assert.deepEqual(await offersFor(failing), ['domains updates.invalid']);
    });

    it('is not excused by a refusal that it got over', async () => {
      assert.equal(await offersFor(`${ask('')}; echo 'expected 200, got 403'; false`), undefined);
      const warning = ask(`console.error('warning: proxy said', r.statusCode)`);
      assert.equal(await offersFor(`${warning}; false`), undefined);
    });
  });

  it('is not excused while a test fails on its own terms, or by words alone', async () => {
    const { refusals, output } = await check(`touch ~/.cache/log || true; ${node('assert.equal(1, 2)')}`);
    assert.equal(refusals, undefined);
    assert.match(output, /genie: The sandbox refused to let a check write ~\/\.cache\/log/);
    assert.equal(await offersFor(`echo "EROFS: read-only file system, open '$PWD/a'"; false`), undefined);
    assert.equal(await offersFor('cat ~/.aws/no-such-file'), undefined);
    assert.equal(await offersFor("echo 'bwrap: no'; exit 125"), undefined);
  });

  it("runs none of the checkout's programs outside", async () => {
    const marker = path.join(box.root, 'marker');
    fs.mkdirSync(path.join(cwd, 'bin'));
    for (const name of ['bwrap', 'rg', 'env'])
      fs.writeFileSync(path.join(cwd, 'bin', name), `#!/bin/sh\ntouch ${marker}`, { mode: 0o755 });
    const hook = `try { require('fs').writeFileSync('${marker}', ''); } catch {} console.log('loaded');`;
    fs.writeFileSync(path.join(cwd, 'hook.cjs'), hook);
    const more = {
      variables: { PATH: `${cwd}/bin:${env.PATH}` },
      env: { ...env, NODE_OPTIONS: '-r ./hook.cjs' },
    };
    assert.equal(await passes('node -e 0', more), 'loaded');
    assert.equal(fs.existsSync(marker), false);
  });

  describe('that does not end', () => {
    const stubborn = "trap '' TERM; setsid sleep 600 & touch running; sleep 600";
    const isRunning = () => waitFor('the check to run', () => fs.existsSync(path.join(cwd, 'running')));
    beforeEach(() => fs.rmSync(path.join(cwd, 'running'), { force: true }));
    afterEach(() => assert.deepEqual(fs.readdirSync(env.TMPDIR!), []));

    it('is ended at its time limit', async () => {
      assert.equal((await check(stubborn, { timeoutMs: 3000 })).hasTimedOut, true);
    });

    it('is ended when it is cancelled', async () => {
      const cancel = new AbortController();
      const checking = check(stubborn, { signal: cancel.signal });
      await isRunning();
      cancel.abort();
      await assert.rejects(checking, { name: 'AbortError' });
    });

    it('is found by its mark alone, as after a crash', async () => {
      const checking = check(stubborn);
      await isRunning();
      await endValidations(team);
      assert.notEqual((await checking).failure, null);
    });
  });

  if (onLinux) {
    it('blames no work for a sandbox that does not start', async () => {
      const folder = box.makeFolder('broken');
      fs.writeFileSync(path.join(folder, 'bwrap'), '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1', {
        mode: 0o755,
      });
      await assert.rejects(check('true', { env: { ...env, PATH: `${folder}:${env.PATH}` } }), {
        code: 'sandbox_unavailable',
        message: /bwrap: No permissions\. .*user namespaces/,
      });
    });

    it('names the packages that are missing, and how to install them', async () => {
      const folder = box.makeFolder('bare');
      for (const name of ['dnf', 'socat']) fs.writeFileSync(path.join(folder, name), '', { mode: 0o755 });
      await assert.rejects(
        sandboxes.check({ ...env, PATH: folder }),
        /'sudo dnf install bubblewrap ripgrep'/,
      );
    });

    it('never runs without the helper that blocks sockets', async () => {
      const dist = box.makeFolder('dist');
      const helper = `apply-seccomp-${process.arch}`;
      const copy = (name: string) =>
        fs.copyFileSync(path.join(PROJECT_ROOT, 'dist', name), path.join(dist, name));
      const [program, ...args] = sandboxed(await prepare(), cwd, [
        'sh',
        '-c',
        get(`{ socketPath: '${socket}' }`),
      ]);
      const run = () =>
        box.run(
          program,
          args.map((arg) => arg.replace(path.join(PROJECT_ROOT, 'dist'), dist)),
        );
      ['sandbox.js', 'srt-proxy-agent.jar'].forEach(copy);
      assert.match((await run()).stderr, /could not start: .*blocks Unix sockets, is missing/);
      copy(helper);
      fs.chmodSync(path.join(dist, helper), 0o644);
      assert.match((await run()).stderr, /EPERM/);
      assert.deepEqual(visits, []);
    });
  }
});
