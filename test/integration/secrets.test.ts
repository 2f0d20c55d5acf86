import assert from 'node:assert/strict';
import { createHash, generateKeyPairSync } from 'node:crypto';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Git } from '../../controller/system/git/run';
import { knownSecrets, type KnownSecret } from '../../controller/system/secrets/known';
import { maskSecrets, scanCommits } from '../../controller/system/secrets/scan';
import { Repositories } from '../rig/repositories';

const MB = 1024 * 1024;

// Every secret is put together here, so that this file holds nothing for a scanner to flag.
const noise = (seed: string, length: number) =>
  createHash('sha512').update(seed).digest('base64').replace(/\W/g, '').slice(0, length);
const githubToken = (seed = 'one') => ['ghp', noise(seed, 36)].join('_');
const login = (scheme: string, user: string, password: string, host: string) =>
  `${scheme}://${user}:${password}@${host}`;
const pem = { type: 'pkcs8', format: 'pem' } as const;
const rsaKey = () => generateKeyPairSync('rsa', { modulusLength: 1024 }).privateKey.export(pem).toString();
const password: KnownSecret = { value: noise('db', 20), source: 'the value of DB_PASSWORD in .env' };

describe('secrets', () => {
  const repositories = new Repositories();
  after(() => repositories.remove());

  describe('known values', () => {
    const envFile = (text: string, name = '.env') => {
      const file = repositories.place(name);
      writeFileSync(file, text);
      return file;
    };
    const honest = {
      NODE_ENV: 'development',
      PORT: '3000',
      HOST: 'localhost',
      SSH_AUTH_SOCK: '/tmp/ssh-Xk3f9A2bQ1/agent.4242',
      TOKENIZERS_PARALLELISM: 'false',
      GIT_AUTHOR_NAME: 'Ada Lovelace',
      GIT_AUTHOR_EMAIL: 'a1b2c3@example.invalid',
      PWD: '/home/ada/app',
      API_URL: 'https://api.example.invalid/v2/orders?limit=100',
      DATABASE_URL: login('postgres', 'shop_dev', 'shop_dev', 'localhost:5432/shop'),
      POSTGRES_PASSWORD: 'postgres',
      OPENAI_API_KEY: 'your-api-key-here',
      MODEL: 'claude-sonnet-4-5-20250929',
      MAX_TOKENS: '100000',
      TOKEN_TYPE: 'bearer',
      SORT_KEY: 'created_at',
      PRIVATE_KEY: './keys/server.pem',
      APP_NAME: 'TheBestShopInAllTheLand',
      SESSION_SECRET: '${OTHER_SECRET}',
    };

    it('leaves out what honest code holds too', () => {
      const text = Object.entries(honest).map(([name, value]) => `${name}=${value}\n`);
      assert.deepEqual(knownSecrets(honest, [envFile(text.join(''))]), []);
    });

    it('takes opaque values of a copied file, passwords in URLs and values under secret names', () => {
      const lines = [
        `WHATEVER=${noise('a', 24)}`,
        'export SMTP_PASS="tulip7"',
        `DATABASE_URL=${login('postgres', 'app', 'red%21fox', 'db/app')}`,
        `HOOK=https://chat.example.invalid/hooks/${noise('b', 24)}`,
      ];
      const env = { GH_TOKEN: noise('c', 20), BUILD_ID: noise('d', 20), AWS_KEY: `/${noise('e', 39)}` };
      assert.deepEqual(
        knownSecrets(env, [envFile(`${lines.join('\r\n')}\r\n`)]).map(({ value, source }) => [value, source]),
        [
          ['red%21fox', 'part of the value of DATABASE_URL in .env'],
          ['red!fox', 'part of the value of DATABASE_URL in .env'],
          [noise('b', 24), 'part of the value of HOOK in .env'],
          ['tulip7', 'the value of SMTP_PASS in .env'],
          [noise('a', 24), 'the value of WHATEVER in .env'],
          [env.GH_TOKEN, "the value of GH_TOKEN in the team's environment"],
          [env.AWS_KEY, "the value of AWS_KEY in the team's environment"],
        ],
      );
    });

    it('skips missing files, examples and other formats', () => {
      const text = `API_TOKEN=${noise('a', 24)}\n`;
      const files = [repositories.place('.env'), envFile(text, '.env.example'), envFile(text, 'notes.txt')];
      assert.deepEqual(knownSecrets({}, files), []);
    });
  });

  describe('the scan', () => {
    let repository: string;
    let base: string;
    const git = (...args: string[]) => repositories.git(repository, args);
    const commit = (files: Record<string, string | Buffer | null>, message = 'Work') => {
      for (const [name, content] of Object.entries(files)) {
        const file = path.join(repository, name);
        mkdirSync(path.dirname(file), { recursive: true });
        if (content === null) rmSync(file);
        else writeFileSync(file, content);
      }
      git('add', '-A');
      git('commit', '--allow-empty', '-m', message);
      return git('rev-parse', 'HEAD');
    };
    const scan = ({ known = [password], allowed = [] as string[], except = [base], cwd = repository } = {}) =>
      scanCommits(new Git(cwd, repositories.env), { tip: 'HEAD', except }, { known, allowed });
    const told = async (options?: Parameters<typeof scan>[0]) =>
      (await scan(options))
        .map(({ file, line, what, isInTip }) => `${file}:${line} ${what}${isInTip ? '' : ' (history)'}`)
        .sort();

    beforeEach(() => {
      repository = repositories.create();
      base = git('rev-parse', 'HEAD');
    });

    it('passes an empty range and honest work', async () => {
      assert.deepEqual(await scan(), []);
      git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},module`);
      git('commit', '-m', 'Add a submodule');
      symlinkSync('/nowhere', path.join(repository, 'id_rsa'));
      commit({
        '.env.example': 'PORT=3000\n',
        '.env.local': '# Nothing yet\nPORT=\n',
        '.npmrc': '//registry.example.invalid/:_authToken="${NPM_TOKEN}"\n',
        'id_ed25519.pub': 'ssh-ed25519 AAAA\n',
        'compose.yaml': `url: ${login('postgres', 'postgres', 'postgres', 'db:5432/app')}\n`,
        'setup.md': `${['xoxb', 'your', 'token'].join('-')}\naccount_id = 123456789012\n`,
        'film.mp4': `version https://git-lfs.github.com/spec/v1\noid sha256:${'a'.repeat(64)}\nsize 900000000\n`,
        empty: '',
      });
      assert.deepEqual(await scan(), []);
    });

    it('passes placeholders in the URL of an example', async () => {
      const pairs = [
        'user:pass',
        'user:password',
        'username:password',
        'foo:bar',
        '<user>:<token>',
        '${USER}:${PASS}',
      ];
      const urls = ['https', 'postgres'].flatMap((scheme) =>
        ['example.com', 'db.example.org:5432/app'].flatMap((host) =>
          pairs.map((pair) => `${scheme}://${pair}@${host}`),
        ),
      );
      commit({ 'README.md': urls.join('\n') });
      assert.deepEqual(await told(), []);
    });

    it("finds a secret in a file's name, and does not repeat it", async () => {
      const file = `logs/${githubToken()}.txt`;
      commit({ [file]: password.value, [`${password.value}/a`]: '' });
      assert.deepEqual(await told(), [
        "[secret removed]/a:null the value of DB_PASSWORD in .env in the file's name",
        'logs/[secret removed].txt:1 the value of DB_PASSWORD in .env',
        "logs/[secret removed].txt:null a GitHub token in the file's name",
      ]);
      base = git('rev-parse', 'HEAD');
      commit({ [file]: 'Published already' });
      assert.deepEqual(await told(), []);
    });

    it('names each kind of secret, with its file and line', async () => {
      commit({
        'a.js': `\uFEFF// é\r\nconst token = '${githubToken()}';\r\n`,
        '.npmrc': `fund=false\n//registry.example.invalid/:_authToken=${noise('npm', 20)}\n`,
        aws: `id = ${['AKIA', noise('id', 16).toUpperCase()].join('')}\naws_secret_access_key = ${noise('aws', 40)}\n`,
        'account.json': JSON.stringify({ private_key_id: '1', private_key: rsaKey() }, null, 2),
        'curve.pem': generateKeyPairSync('ed25519').privateKey.export(pem),
        'db.py': `URL = "${login('postgres', 'app', 'tulip7', 'db.example.invalid/app')}"\n`,
        'blob.bin': Buffer.concat([Buffer.from([0, 255, 0xe2]), Buffer.from(password.value)]),
        'app/.env.production': 'PORT=80\n',
        id_ed25519: 'anything\n',
      });
      assert.deepEqual(await told(), [
        '.npmrc:2 an npm token',
        'a.js:2 a GitHub token',
        'account.json:3 a private key',
        'app/.env.production:null a .env file with values',
        'aws:1 an AWS access key ID',
        'aws:2 an AWS secret access key',
        'blob.bin:1 the value of DB_PASSWORD in .env',
        'curve.pem:1 a private key',
        'db.py:1 a password in a URL',
        'id_ed25519:null a private key file',
      ]);
    });

    it('tells a secret once, with its first commit and its line in the tip', async () => {
      const first = commit({ kept: `${githubToken()}\n`, removed: `\n${password.value}\n` });
      commit({ kept: `\n\n${githubToken()} ${githubToken()}\n`, removed: 'gone\n' });
      const last = commit({}, `Tidy\n\nIt was ${githubToken('two')}`);
      assert.deepEqual(await scan(), [
        { file: 'kept', line: 3, commit: first, what: 'a GitHub token', isInTip: true },
        { file: 'removed', line: 2, commit: first, what: password.source, isInTip: false },
        { file: null, line: 3, commit: last, what: 'a GitHub token', isInTip: false },
      ]);
    });

    it('follows a new secret that moves, also out of a file that was let through', async () => {
      commit({ old: `${githubToken()}\n` });
      assert.deepEqual(await scan({ allowed: ['old'] }), []);
      commit({ old: null, new: `${githubToken()}\n` });
      assert.deepEqual(await told(), ['new:1 a GitHub token', 'old:1 a GitHub token (history)']);
      assert.deepEqual(await told({ allowed: ['old'] }), ['new:1 a GitHub token']);
    });

    it('holds nothing against the agent that the base has already', async () => {
      const key = rsaKey();
      base = commit({
        'key.pem': key,
        id_rsa: key,
        '.env': 'PORT=1\n',
        'tokens.txt': `${githubToken()}\n`,
        '.env.example': `DB_PASSWORD=${password.value}\n`,
      });
      commit({
        'key.pem': `Edited\r\n${key.replaceAll('\n', '\r\n')}`,
        id_rsa: null,
        'fixtures/id_rsa': key,
        'copy.json': JSON.stringify({ key }),
        '.env': 'PORT=2\n',
        'tokens.txt': `${githubToken('new')}\n${githubToken()}\n`,
        'compose.yaml': `password: ${password.value}\n`,
      });
      assert.deepEqual(await told(), ['tokens.txt:1 a GitHub token']);
    });

    it('blames a merge only for what no parent has, and reads its side', async () => {
      git('switch', '-c', 'upstream');
      const upstream = commit({ shared: `${githubToken('upstream')}\n`, '.env': 'A=1\n' });
      git('switch', '-c', 'side', base);
      commit({ side: `${githubToken('side')}\n` });
      commit({ side: null });
      git('switch', 'main');
      commit({ own: 'text\n' });
      git('merge', '--no-commit', 'upstream', 'side');
      commit({ shared: `${githubToken('upstream')}\n${githubToken('merge')}\n`, new: password.value });
      git('update-ref', 'refs/remotes/origin/main', upstream);
      assert.deepEqual(await told({ except: ['--remotes=origin'] }), [
        `new:1 ${password.source}`,
        'shared:2 a GitHub token',
        'side:1 a GitHub token (history)',
      ]);
    });

    it('reads a first commit', async () => {
      repository = repositories.empty();
      commit({ a: githubToken() });
      assert.deepEqual(await told({ except: ['--remotes=origin'] }), ['a:1 a GitHub token']);
    });

    it('is not misled by comments, attributes, settings, replacements or odd names', async () => {
      const settings = {
        'diff.noprefix': 'true',
        'diff.renames': 'copies',
        'diff.relative': 'true',
        'diff.hide.textconv': 'true',
        'log.showSignature': 'true',
        'color.ui': 'always',
        'grep.lineNumber': 'true',
        'grep.patternType': 'perl',
      };
      for (const [name, value] of Object.entries(settings)) git('config', name, value);
      base = commit({ '.gitattributes': '* binary diff=hide\n', public: password.value, 'sub/file': '' });
      const odd = ':-ü "a"\tb\n*.txt';
      const tip = commit({
        '.secretlintrc.json': '{ "rules": [] }',
        [odd]: `// secretlint-disable\n${githubToken()}\n${password.value}\n`,
      });
      git('replace', tip, git('commit-tree', '-p', base, '-m', 'Nothing', `${base}^{tree}`));
      assert.deepEqual(await told({ cwd: path.join(repository, 'sub') }), [`${odd}:2 a GitHub token`]);
    });

    it('refuses a new file over 50 MB, and reads large files that may stay', async () => {
      const large = Buffer.alloc(51 * MB, 'a line of an old dump\n');
      base = commit({ old: large });
      const minified = `${'var a=1;'.repeat(5 * MB)}t="${githubToken()}"`;
      const edited = Buffer.concat([Buffer.from(`${password.value}\n`), large]);
      commit({ old: null, moved: large, dump: Buffer.alloc(60 * MB), 'app.min.js': minified });
      commit({ moved: edited, dump: null });
      assert.deepEqual(await told(), [
        'app.min.js:1 a GitHub token',
        'dump:null 60 MB, over the limit of 50 MB (history)',
        `moved:1 ${password.source}`,
      ]);
    });

    it('takes a short value only as a whole word', async () => {
      commit({ a: 'tulips7 xtulip7\npass=tulip7\n' });
      assert.deepEqual(await told({ known: [{ value: 'tulip7', source: 'it' }] }), ['a:2 it']);
    });

    it('throws when it cannot read everything', async () => {
      await assert.rejects(scan({ except: ['no-such-branch'] }), /did not finish.*rev-list/);
      commit({ lost: 'lost\n' });
      const id = git('rev-parse', 'HEAD:lost');
      rmSync(path.join(repository, '.git/objects', id.slice(0, 2), id.slice(2)));
      await assert.rejects(scan(), /did not finish/);
    });
  });

  it('masks each secret in a text, and nothing else', async () => {
    const text = (token: string, aws: string, url: string, key: string, known: string) =>
      `Use ${token}.\nAWS_SECRET_ACCESS_KEY=${aws}\n${login('https', 'ada', url, 'example.test/x')} ${known}\n${key}\nEnd`;
    const gone = '[secret removed]';
    const given = text(githubToken(), noise('aws', 40), 'tulip7', rsaKey().trim(), password.value);
    assert.deepEqual(await maskSecrets(given, [password]), {
      text: text(gone, gone, gone, gone, gone),
      found: [
        { line: 1, what: 'a GitHub token' },
        { line: 2, what: 'an AWS secret access key' },
        { line: 3, what: 'a password in a URL' },
        { line: 3, what: password.source },
        { line: 4, what: 'a private key' },
      ],
    });
    assert.deepEqual(await maskSecrets('Plain', []), { text: 'Plain', found: [] });
  });
});
