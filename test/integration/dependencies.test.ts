import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Git } from '../../controller/system/git/run';
import { lackingDependency, mayLackDependencies } from '../../controller/work/wishes/checks/dependencies';
import { Repositories } from '../rig/repositories';

type Files = Record<string, string | object>;
interface Project {
  tracked: Files;
  /** Untracked, in genie's checkout and in the user's. */
  here?: Files;
  main?: Files;
}

describe('missing dependencies', () => {
  const repositories = new Repositories();
  after(() => repositories.remove());

  function make({ tracked, here = {}, main = {} }: Project): [Git, string] {
    const write = (folder: string, files: Files) => {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
        writeFileSync(
          path.join(folder, name),
          typeof content === 'string' ? content : JSON.stringify(content),
        );
      }
    };
    const [checkout, mainCheckout] = [repositories.empty(), repositories.place()];
    write(checkout, tracked);
    repositories.git(checkout, ['add', '-A']);
    write(checkout, here);
    write(mainCheckout, { ...tracked, ...main });
    return [new Git(checkout, repositories.env), mainCheckout];
  }

  /** A check that starts with `$ ` is output as it stands. Any other is run. */
  async function diagnose(project: Project, check: string, hasSetup?: boolean): Promise<string | null> {
    const [git, main] = make(project);
    const env = { ...repositories.env, npm_config_offline: 'true', npm_config_update_notifier: 'false' };
    const run = () =>
      spawnSync('bash', ['-c', `exec 2>&1; ${check}`], { cwd: git.cwd, env, encoding: 'utf8' });
    const output = check.startsWith('$ ') ? check : `$ ${check}\n${run().stdout}`;
    const answer = await lackingDependency(git, main, output, {
      hasSetup,
      check: check.startsWith('$ ') ? check.slice(2).split('\n')[0] : check,
    });
    return answer && `${answer.missing}: ${answer.setup}`;
  }

  const manifest = {
    name: '@shop/app',
    bin: { shop: 'cli.js' },
    scripts: { test: 'tasty', types: 'check-types', own: 'shop --help', local: './scripts/check.sh' },
    dependencies: { '@shop/unwritten': '*', later: 'workspace:*' },
    devDependencies: { tasty: '1', '@made/up': '1' },
  };
  const packages = { 'node_modules/tasty/package.json': {}, 'node_modules/@made/up/package.json': {} };
  const bare = { tracked: { 'package.json': manifest } };
  const locked = { tracked: { ...bare.tracked, 'package-lock.json': {} } };
  const installed = { ...locked, here: packages };
  const nested = { tracked: { 'my web/package.json': manifest, 'my web/yarn.lock': '' } };
  const workspace = {
    tracked: {
      'package.json': {},
      'pnpm-workspace.yaml': '',
      'pnpm-lock.yaml': '',
      'a/package.json': manifest,
    },
  };
  const example = {
    tracked: { 'package.json': {}, 'example/package.json': manifest },
    here: { 'node_modules/other/index.js': '' },
  };
  const python = { tracked: { 'requirements.txt': '# tools\npytest>=8\nPyYAML==6\n' } };
  const pyproject = {
    tracked: {
      'pyproject.toml':
        '[project]\nname = "shop"\ndependencies = ["pillow>=10"]\n[dependency-groups]\ndev = ["ruff", "shop[all]"]\n',
      'uv.lock': '',
    },
  };
  const srcLayout = {
    tracked: { 'pyproject.toml': '[project]\nname = "my-pkg"\n', 'src/mypkg/__init__.py': '' },
  };
  const unlisted = { tracked: { 'a.py': '' }, main: { '.venv/lib/python3.12/site-packages/six.py': '' } };
  const venv = 'python3 -m venv .venv && .venv/bin/pip install -r requirements.txt';
  const noModule = (name: string) => `$ python3 a.py\nModuleNotFoundError: No module named '${name}'`;

  const cases: [Project, string, string | null][] = [
    [locked, 'npm test', 'tasty: npm ci'],
    [bare, 'npm run types', 'check-types: npm install'],
    [locked, 'node_modules/.bin/tasty', 'tasty: npm ci'],
    [locked, 'node node_modules/tasty/cli.js', 'tasty: npm ci'],
    [locked, `node -e 'require("tasty/register")'`, 'tasty: npm ci'],
    [locked, `node --input-type=module -e 'import "@made/up"'`, '@made/up: npm ci'],
    [
      locked,
      "$ tsc\na.ts(1,1): error TS2307: Cannot find module '\x1b[1mtasty\x1b[0m' or its",
      'tasty: npm ci',
    ],
    [{ ...locked, main: { 'node_modules/deep/index.js': '' } }, `node -e 'require("deep")'`, 'deep: npm ci'],
    [nested, 'cd "my web" && npm test', "tasty: (cd 'my web' && yarn install --frozen-lockfile)"],
    [workspace, '$ pnpm tasty\nCommand "tasty" not found', 'tasty: pnpm install --frozen-lockfile'],
    [example, 'cd example && npm test', 'tasty: (cd example && npm install)'],
    [python, '.venv/bin/pytest', `pytest: ${venv}`],
    [python, 'source .venv/bin/activate', `.venv: ${venv}`],
    [python, '$ python3 -m pytest\n/usr/bin/python3: No module named pytest', `pytest: ${venv}`],
    [python, noModule('yaml'), `yaml: ${venv}`],
    [pyproject, noModule('PIL'), 'PIL: uv sync --frozen'],
    [pyproject, '$ ruff check\nbash: line 1: ruff: command not found', 'ruff: uv sync --frozen'],
    [srcLayout, noModule('mypkg'), 'mypkg: python3 -m venv .venv && .venv/bin/pip install -e .'],
    [
      { tracked: { ...srcLayout.tracked, ...python.tracked } },
      noModule('mypkg'),
      'mypkg: python3 -m venv .venv && .venv/bin/pip install -e . -r requirements.txt',
    ],
    [srcLayout, noModule('unwritten'), null],
    [srcLayout, noModule('mypkg.unwritten'), null],
    [unlisted, noModule('six'), 'six: null'],
    [{ tracked: { 'composer.json': {} } }, 'vendor/bin/phpunit', 'vendor/bin/phpunit: composer install'],
    [
      { tracked: { Gemfile: "gem 'rspec'" } },
      '$ bundle exec rspec\nCould not find rspec-core-3.13.0 in locally installed gems',
      'rspec-core: bundle install',
    ],
    [
      { tracked: { 'mix.exs': '' } },
      '$ mix test\n* jason (Hex package)\n  the dependency is not available, run "mix deps.get"',
      'jason: mix deps.get',
    ],

    [locked, `node --input-type=module -e 'import "./tip.mjs"'`, null],
    [locked, 'node tip.mjs', null],
    [locked, `node -e 'require("@shop/app")'`, null],
    [locked, `node -e 'require("@shop/unwritten")'`, null],
    [locked, `node -e 'require("later")'`, null],
    [locked, `node -e 'require("undeclared")'`, null],
    [locked, 'npm run own', null],
    [locked, 'npm run local', null],
    [locked, 'npm run unwritten', null],
    [locked, 'unheard-of', null],
    [locked, '$ npm test\nAssertionError: 1 == 2\nuser: not found', null],
    [{ ...locked, main: packages }, 'npm run types', null],
    [installed, `node -e 'require("tasty/unwritten")'`, null],
    [{ ...installed, main: { 'node_modules/stray/index.js': '' } }, `node -e 'require("stray")'`, null],
    [example, `node -e 'require("tasty")'`, null],
    [python, noModule('tip'), null],
    [python, noModule('yaml.unwritten'), null],
    [pyproject, noModule('shop'), null],
  ];
  for (const [project, check, expected] of cases) {
    it(`${expected ? 'explains' : 'does not excuse'} ${JSON.stringify(check)}`, async () => {
      assert.equal(await diagnose(project, check), expected);
    });
  }

  const unlistedProgram = { tracked: { 'a.sh': 'unheard-of', 'env.sh': '' } };
  const mayBeSupplied = [
    'bash a.sh',
    './unheard-of',
    'PATH=$PWD/bin:$PATH; unheard-of',
    '. ./env.sh\nunheard-of',
    'echo install && unheard-of',
    'unheard-of || false',
    'own() { false; }; cd . && own',
  ];

  it('misses a program that a check calls, where there is no set-up to supply it', async () => {
    const pytest = '$ pytest -q\nbash: line 1: pytest: command not found';
    assert.equal(await diagnose(unlistedProgram, pytest), null);
    assert.equal(
      await diagnose(unlistedProgram, pytest, false),
      'pytest: python3 -m venv .venv && .venv/bin/pip install pytest',
    );
    assert.equal(await diagnose(unlistedProgram, 'cd .\nunheard-of -q | tail', false), 'unheard-of: null');
    for (const check of mayBeSupplied)
      assert.equal(await diagnose(unlistedProgram, check, false), null, check);
  });

  it('suspects a check whose program is not on the PATH', async () => {
    const suspects = (checks: string[]) =>
      mayLackDependencies(...make(unlistedProgram), { checks, path: process.env.PATH });
    assert.equal(await suspects(['git status', 'cd a && unheard-of']), true);
    assert.equal(await suspects(mayBeSupplied), false);
  });

  it('suspects only a checkout that may lack something', async () => {
    const plain = { tracked: { 'a.txt': '', 'test/fixtures/package.json': manifest } };
    const empty = { tracked: { 'package.json': {} }, main: packages };
    const broken = { tracked: { 'package.json': '{' } };
    const plugAndPlay = { ...locked, here: { '.pnp.cjs': '' } };
    for (const project of [plain, empty, broken, installed, plugAndPlay]) {
      assert.equal(await mayLackDependencies(...make(project)), false);
    }
    for (const project of [locked, nested, python, unlisted]) {
      assert.equal(await mayLackDependencies(...make(project)), true);
    }
  });
});
