import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { installsAt } from '../../controller/config/installs/detect';
import { TrustStore } from '../../controller/config/settings/trust';
import { Git } from '../../controller/system/git/run';
import { writeFiles } from '../rig/cast';
import { from, TeamsFixture, type Booted } from './teams-fixture';

type Files = Record<string, string>;

const node = (more: object = {}) => ({
  'package.json': JSON.stringify({ dependencies: { a: '1' }, ...more }),
});
const NPM = { ...node(), 'package-lock.json': '{}' };
const PIP = 'python3 -m venv .venv && .venv/bin/pip install';

const PROJECTS: [Files, ...(string | RegExp)[]][] = [
  [NPM, 'npm ci'],
  [node(), 'npm install --no-package-lock'],
  [{ 'package.json': '{"scripts": {"test": "node test.js"}}' }],
  [{ 'package.json': '{broken', 'pyproject.toml': '[broken' }],
  [{ 'package-lock.json': '{}' }],
  [{ ...NPM, 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile'],
  [{ ...NPM, ...node({ packageManager: 'npm@10.0.0' }), 'yarn.lock': '' }, 'npm ci'],
  [node({ packageManager: 'pnpm@9.0.0+sha512.abc' }), 'pnpm install --no-lockfile'],
  [node({ packageManager: 'touch pwned@1' }), 'npm install --no-package-lock'],
  [{ ...node(), 'yarn.lock': '# yarn lockfile v1\n' }, 'yarn install --frozen-lockfile'],
  [{ ...node(), 'yarn.lock': '__metadata:\n  version: 8\n' }, 'yarn install --immutable'],
  [{ ...node({ packageManager: 'yarn@4.1.0' }), 'yarn.lock': '' }, 'yarn install --immutable'],
  [node({ packageManager: 'yarn@1.22.0' }), 'yarn install --no-lockfile'],
  [{ ...node(), 'bun.lock': '' }, 'bun install --frozen-lockfile'],
  [{ 'uv.lock': '', 'requirements.txt': 'a\n' }, 'uv sync --frozen'],
  [{ 'pyproject.toml': '[tool.poetry]\nname = "a"\n' }, /IN_PROJECT=true poetry install$/],
  [{ Pipfile: '', 'Pipfile.lock': '' }, /IN_PROJECT=1 pipenv sync --dev$/],
  [
    { 'requirements.txt': 'a\n', 'requirements-dev.txt': 'b\n' },
    `${PIP} -r requirements.txt -r requirements-dev.txt`,
  ],
  [{ 'requirements.txt': '# None yet.\n' }],
  [{ 'pyproject.toml': '[project.optional-dependencies]\ntest = ["pytest"]\n' }, `${PIP} -e '.[test]'`],
  [{ 'go.mod': 'module a\nrequire b v1.0.0\n' }, 'go mod download'],
  [{ 'go.mod': 'module a\nrequire b v1.0.0\n', 'vendor/modules.txt': '' }],
  [{ 'Cargo.toml': '', 'Cargo.lock': '' }, 'cargo fetch --locked'],
  [{ Gemfile: '', ...NPM }, 'npm ci', /vendor\/bundle && bundle install$/],
  [{ 'composer.json': '{"require": {"a/b": "1"}}' }, 'composer install --no-interaction'],
  [
    {
      "it's web/package.json": '{}',
      "it's web/package-lock.json": '{}',
      'api/uv.lock': '',
      'docs/requirements.txt': 'sphinx\n',
    },
    String.raw`(cd './it'\''s web' && npm ci)`,
    /^\(cd '?\.\/api'? && uv sync --frozen\)$/,
  ],
];

describe('the detected set-up', () => {
  const fixture = new TeamsFixture();
  let repository: string, genie: Booted, ran: string[];
  const commit = (files: Files) => {
    writeFiles(repository, files);
    fixture.repos.git(repository, ['add', '.']);
    fixture.repos.git(repository, ['commit', '-m', 'Add files']);
  };
  const show = () => genie['trust/show']({}, from(repository));
  const grant = (params: object = {}) => genie['trust/grant'](params, from(repository));
  /** Creates a team whose only programs, besides git, are these scripts. Gives what ran, and the warnings. */
  async function create(name: string, params: object = {}, programs: Files = { npm: '', pnpm: '' }) {
    const bin = fixture.repos.place('bin');
    mkdirSync(bin);
    const git = `PATH='${process.env.PATH}' exec git "$@"`;
    for (const [program, script] of Object.entries({ ...programs, git }))
      writeFileSync(`${bin}/${program}`, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    ran = [];
    const { warnings } = await genie.create(repository, name, {
      ...params,
      env: { ...fixture.repos.env, PATH: bin },
    });
    return [ran.join(), warnings.join('\n')];
  }
  const boot = async () =>
    (genie = await fixture.boot({ setup: { run: async (...args: any[]) => ran.push(args[2]) } }));
  beforeEach(async () => {
    repository = fixture.repos.create();
    await boot();
  });

  it('follows from the committed files', async () => {
    for (const [files, ...expected] of PROJECTS) {
      repository = fixture.repos.create();
      commit(files);
      writeFiles(repository, { 'npm-shrinkwrap.json': '{}' });
      const found = (await installsAt(new Git(repository), 'HEAD')).map(({ command }) => command);
      const matched = expected.map((one, at) =>
        one instanceof RegExp && one.test(found[at]) ? found[at] : one,
      );
      assert.deepEqual(found, matched, JSON.stringify(files));
    }
  });

  it('runs only once it was shown and trusted, and a new one waits again', async () => {
    commit(NPM);
    assert.match((await create('a')).join('|'), /^\|.*waits for your trust: npm ci/);
    const { values, fingerprint } = await show();
    assert.deepEqual(values, [
      { file: 'package-lock.json', key: 'teams.setup', value: 'npm ci', isDetected: true },
    ]);
    assert.deepEqual(await create('b', { trust: true, fingerprint }), ['npm ci', '']);

    commit({ 'pnpm-lock.yaml': '' });
    await assert.rejects(create('c', { trust: true, fingerprint }), /changed after they were shown/);
    assert.match((await create('c')).join('|'), /^\|.*waits for your trust: pnpm install/);
    await grant();
    assert.deepEqual(await create('d'), ['pnpm install --frozen-lockfile', '']);
    // The earlier teams keep theirs.
    assert.deepEqual(await create('e', { base: 'team/b' }), ['npm ci', '']);
  });

  it('leaves an earlier grant of trust in force', async () => {
    commit({ ...NPM, '.genie/workspace.json': '{"permissions.allow": ["WebSearch"]}' });
    const store = await TrustStore.open(fixture.store, fixture.paths.home);
    await store.grant(repository, genie.settings.trust(repository).values);
    await boot();
    const { state, awaitsSetup } = await show();
    assert.deepEqual([state, awaitsSetup, (await create('a'))[0]], ['trusted', true, '']);
    assert.deepEqual(genie.settings.forWorkspace(repository).settings.permissions.allow, ['WebSearch']);
  });

  it("offers the command of a team's base that the user's branch lacks", async () => {
    fixture.repos.git(repository, ['switch', '-c', 'next']);
    commit(NPM);
    fixture.repos.git(repository, ['switch', 'main']);
    assert.equal((await create('a', { base: 'next', trust: true }))[0], '');
    assert.equal((await grant()).values[0].value, 'npm ci');
    await genie.worktrees.refresh(genie.teams.get('a'), '');
    assert.deepEqual(ran, ['npm ci']);
  });

  it('can be declined, or replaced by a setting', async () => {
    commit(NPM);
    await grant({ setup: false, fingerprint: (await show()).fingerprint });
    assert.deepEqual(await create('a', { trust: true }), ['', '']);
    await grant({ setup: true });
    assert.deepEqual(await create('b'), ['npm ci', '']);
    writeFiles(repository, { '.genie/workspace.json': '{"teams.setup": false}' });
    assert.deepEqual([await create('c'), (await show()).values], [['', ''], []]);
    writeFiles(repository, { '.genie/workspace.json': '{"teams.setup": "make"}' });
    assert.equal((await create('d'))[0], '');
    assert.deepEqual(await create('e', { trust: true }), ['make', '']);
  });

  it('leaves out a program that is missing, or only a shim', async () => {
    commit({ ...NPM, 'uv.lock': '', Gemfile: '' });
    const [command, warnings] = await create('a', { trust: true }, { npm: '', bundle: 'exit 126' });
    assert.equal(command, 'npm ci');
    assert.match(warnings, /for uv.lock, because 'uv --version' does not work.*\n.*Install bundle/);
  });
});
