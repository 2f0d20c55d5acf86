// Tells from a folder's files which commands install its dependencies. None of them changes a lockfile.
import { parse as parseJson } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { isFields, type Fields } from '../../../protocol/fields';
import { INSTALLERS } from '../../system/git/lockfiles';

export interface ProjectFolder {
  has(name: string): boolean;
  /** Empty if there is no such file. */
  read(name: string): Promise<string>;
}

export interface Install {
  /** The file that shows the need for it. */
  file: string;
  command: string;
  /** A command that succeeds only where its program is installed. */
  probe: [string, ...string[]];
}

type Detector = (folder: ProjectFolder) => Install | null | Promise<Install | null>;

/** In this order, because a stray package-lock.json is the usual leftover. */
const NODE_LOCKFILES = {
  pnpm: ['pnpm-lock.yaml'],
  yarn: ['yarn.lock'],
  bun: ['bun.lock', 'bun.lockb'],
  npm: ['npm-shrinkwrap.json', 'package-lock.json'],
};
type NodeManager = keyof typeof NODE_LOCKFILES;

const WITHOUT_LOCKFILE: Record<NodeManager, string> = {
  pnpm: 'pnpm install --no-lockfile',
  yarn: 'yarn install --no-lockfile',
  bun: 'bun install --no-save',
  npm: 'npm install --no-package-lock',
};

const REQUIREMENTS = [
  'requirements.txt',
  ...['dev', 'test', 'tests'].flatMap((use) => [
    `requirements-${use}.txt`,
    `requirements_${use}.txt`,
    `${use}-requirements.txt`,
  ]),
];

// Poetry and Pipenv would otherwise install into the environment that the user has activated.
const POETRY = 'env -u VIRTUAL_ENV -u CONDA_PREFIX POETRY_VIRTUALENVS_IN_PROJECT=true poetry install';
const PIPENV = 'PIPENV_IGNORE_VIRTUALENVS=1 PIPENV_VENV_IN_PROJECT=1 pipenv';

function install(file: string, program: string, command = INSTALLERS[file] ?? ''): Install {
  return { file, command, probe: [program, program === 'go' ? 'version' : '--version'] };
}

async function node(folder: ProjectFolder): Promise<Install | null> {
  if (!folder.has('package.json')) return null;
  const manifest = tableOf(parseJson(await folder.read('package.json')));
  const managers = Object.keys(NODE_LOCKFILES) as NodeManager[];
  const lockfileOf = (one: NodeManager): string | undefined =>
    NODE_LOCKFILES[one].find((name) => folder.has(name));
  const [named, version = ''] =
    typeof manifest.packageManager === 'string' ? manifest.packageManager.split('@') : [];
  const known = managers.find((one) => one === named) ?? managers.find(lockfileOf);
  if (!known && folder.has('deno.lock')) return install('deno.lock', 'deno');
  const isPnpmWorkspace = folder.has('pnpm-workspace.yaml');
  const manager = known ?? (isPnpmWorkspace ? 'pnpm' : folder.has('.yarnrc.yml') ? 'yarn' : 'npm');
  const lockfile = lockfileOf(manager);
  const lists = ['dependencies', 'devDependencies', 'optionalDependencies', 'workspaces'];
  if (!lockfile && !isPnpmWorkspace && !lists.some((list) => isFilled(manifest[list]))) return null;

  const file = lockfile ?? 'package.json';
  const isBerry =
    manager === 'yarn' &&
    (named === 'yarn'
      ? !/^[01]\./.test(version)
      : folder.has('.yarnrc.yml') || /^__metadata:/m.test(await folder.read('yarn.lock')));
  // Berry can't work without a lockfile. As the set-up's output, the one that it writes is never committed.
  if (isBerry) return install(file, 'yarn', `yarn install --${lockfile ? '' : 'no-'}immutable`);
  return lockfile ? install(file, manager) : install(file, manager, WITHOUT_LOCKFILE[manager]);
}

async function python(folder: ProjectFolder): Promise<Install | null> {
  const pyproject = tomlOf(await folder.read('pyproject.toml'));
  if (folder.has('uv.lock')) return install('uv.lock', 'uv');
  if (folder.has('poetry.lock')) return install('poetry.lock', 'poetry', POETRY);
  if (folder.has('Pipfile.lock')) return install('Pipfile.lock', 'pipenv', `${PIPENV} sync --dev`);
  if (folder.has('Pipfile')) return install('Pipfile', 'pipenv', `${PIPENV} install --dev --skip-lock`);
  const tools = tableOf(pyproject.tool);
  if (tools.poetry) return install('pyproject.toml', 'poetry', POETRY);
  if (tools.uv) return install('pyproject.toml', 'uv', 'uv sync');

  const lists: string[] = [];
  for (const name of REQUIREMENTS) if (/^\s*[^#\s]/m.test(await folder.read(name))) lists.push(name);
  const project = tableOf(pyproject.project);
  const extras = ['dev', 'test', 'tests'].filter((name) => tableOf(project['optional-dependencies'])[name]);
  const isPackage = isFilled(project.dependencies) || extras.length > 0;
  const itself = extras.length > 0 ? `-e '.[${extras.join(',')}]'` : '-e .';
  // Where requirements.txt lists the dependencies, the project is often an application that pip can't build.
  const sources = [
    ...lists.map((name) => `-r ${name}`),
    ...(isPackage && !lists.includes('requirements.txt') ? [itself] : []),
  ];
  if (sources.length === 0) return null;
  return {
    file: lists[0] ?? 'pyproject.toml',
    command: `python3 -m venv .venv && .venv/bin/pip install ${sources.join(' ')}`,
    // Debian packages this part of venv apart from Python.
    probe: ['python3', '-Ic', 'import ensurepip'],
  };
}

async function go(folder: ProjectFolder): Promise<Install | null> {
  const isNeeded = /^require\b/m.test(await folder.read('go.mod')) && !folder.has('vendor');
  return isNeeded ? install('go.mod', 'go', 'go mod download') : null;
}

function cargo(folder: ProjectFolder): Install | null {
  if (!folder.has('Cargo.toml')) return null;
  return folder.has('Cargo.lock')
    ? install('Cargo.lock', 'cargo')
    : install('Cargo.toml', 'cargo', 'cargo fetch');
}

/** Gems go into the worktree, since the system's folder may need root, and is closed to a sandbox. */
function bundler(folder: ProjectFolder): Install | null {
  const command = 'bundle config set --local path vendor/bundle && bundle install';
  return folder.has('Gemfile') ? install('Gemfile', 'bundle', command) : null;
}

async function composer(folder: ProjectFolder): Promise<Install | null> {
  const manifest = tableOf(parseJson(await folder.read('composer.json')));
  return ['require', 'require-dev', 'autoload'].some((list) => isFilled(manifest[list]))
    ? install('composer.json', 'composer', 'composer install --no-interaction')
    : null;
}

function mix(folder: ProjectFolder): Install | null {
  return folder.has('mix.lock') ? install('mix.lock', 'mix') : null;
}

/** One for each language. */
export const DETECTORS: Detector[] = [node, python, go, cargo, bundler, composer, mix];

function tableOf(value: unknown): Fields {
  return isFields(value) ? value : {};
}

function isFilled(value: unknown): boolean {
  return typeof value === 'object' && value !== null && Object.keys(value).length > 0;
}

/** A broken manifest tells nothing. */
function tomlOf(text: string): Fields {
  try {
    return parseToml(text);
  } catch {
    return {};
  }
}
