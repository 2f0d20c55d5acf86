// Asks a repository's package managers where they fetch from and where they keep their caches.
import type { ExecFileException } from 'node:child_process';
import { existsSync, statSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../protocol/paths';
import { derivedId } from '../../support/derived-id';
import { isWithin, readIfReadable } from '../../support/files';
import { namesIn } from '../../support/folders';
import { findProgram, runProgram, type Environment } from '../../support/programs';

const ASK_DEADLINE_MS = 20_000;
const ADDRESS = /\bhttps?:\/\/[^\s"',|)\]]+/g;

interface Asker {
  /** What the command prints; nothing if it is missing or fails. */
  ask(command: string, ...args: string[]): Promise<string>;
  /** The same in the repository even if that is not trusted, for a program that runs none of its code. */
  askInRepository(command: string, ...args: string[]): Promise<string>;
  /** A file's text, from the repository on; nothing if it is missing. */
  read(file: string): string;
  home: string;
  env: Environment;
}

interface PackageManager {
  /** Files that show that a repository uses it. */
  markers: RegExp;
  /** Texts in which each address is a registry's. */
  registries(asker: Asker): (string | Promise<string>)[];
  /** Texts in which each absolute path on a line of its own is a cache. */
  caches(asker: Asker): (string | Promise<string>)[];
}

const linesWith = (pattern: RegExp) => (text: string) =>
  text
    .split('\n')
    .filter((line) => pattern.test(line))
    .join('\n');
const registryLines = linesWith(/^\s*"(@[^"]+:)?registry":/);
const indexLines = linesWith(/^\s*((extra-)?index-)?url *=/);
const userCache = ({ env, home }: Asker, name: string): string =>
  path.join(
    env.XDG_CACHE_HOME ?? path.join(home, process.platform === 'darwin' ? 'Library/Caches' : '.cache'),
    name,
  );
const cargoHome = ({ env, home }: Asker): string => env.CARGO_HOME ?? path.join(home, '.cargo');

const MANAGERS: PackageManager[] = [
  {
    markers: /^package\.json$/,
    registries: (it) => [it.askInRepository('npm', 'config', 'list', '--json').then(registryLines)],
    caches: (it) => [
      it.ask('npm', 'config', 'get', 'cache'),
      userCache(it, 'node-gyp'),
      userCache(it, 'node/corepack'),
    ],
  },
  {
    markers: /^pnpm-(lock|workspace)\.yaml$/,
    registries: (it) => [it.ask('pnpm', 'config', 'list', '--json').then(registryLines)],
    caches: (it) => [it.ask('pnpm', 'store', 'path'), userCache(it, 'pnpm')],
  },
  {
    markers: /^yarn\.lock$/,
    registries: (it) => ['registry', 'npmRegistryServer'].map((key) => it.ask('yarn', 'config', 'get', key)),
    caches: (it) => [it.ask('yarn', 'cache', 'dir'), it.ask('yarn', 'config', 'get', 'globalFolder')],
  },
  { markers: /^bun\.lockb?$/, registries: () => [], caches: (it) => [it.ask('bun', 'pm', 'cache')] },
  {
    markers: /^(pyproject\.toml|setup\.py|Pipfile|requirements.*\.txt)$/,
    registries: (it) => [
      // With -I, no module of the working folder is loaded in place of pip.
      it.askInRepository('python3', '-I', '-m', 'pip', 'config', 'list').then(linesWith(/index-url/)),
      // Its default index serves files from a second host.
      it.askInRepository(
        'python3',
        '-Ic',
        'from pip._internal.models.index import PyPI as p; print(p.simple_url, "https://" + p.file_storage_domain)',
      ),
      linesWith(/\b(registry|url) = /)(it.read('uv.lock')),
      // uv can't be asked for its settings.
      ...['uv.toml', path.join(it.env.XDG_CONFIG_HOME ?? path.join(it.home, '.config'), 'uv/uv.toml')].map(
        (file) => indexLines(it.read(file)),
      ),
      indexLines(
        it
          .read('pyproject.toml')
          .match(/^\[+tool\.(uv|uv\.index|poetry\.source)\].*(\n(?!\[).*)*/gm)
          ?.join('\n') ?? '',
      ),
      ...['UV_INDEX', 'UV_DEFAULT_INDEX', 'UV_INDEX_URL', 'UV_EXTRA_INDEX_URL'].map(
        (name) => it.env[name] ?? '',
      ),
      linesWith(/^(-i|--(extra-)?index-url)\b/)(it.read('requirements.txt')),
    ],
    caches: (it) => [
      userCache(it, 'pip'),
      it.ask('uv', 'cache', 'dir'),
      it.ask('poetry', 'config', 'cache-dir'),
    ],
  },
  {
    markers: /^Cargo\.toml$/,
    // Cargo tells its settings only on its nightly builds, but records each registry that it has used.
    registries(it) {
      const indexes = path.join(cargoHome(it), 'registry/index');
      return [
        ...namesIn(indexes).flatMap((name) => [
          `https://${name.replace(/-[\da-f]+$/, '')}`,
          it.read(path.join(indexes, name, 'config.json')),
        ]),
        ...['.cargo', cargoHome(it)].map((folder) =>
          linesWith(/^\s*(registry|index) *=/)(it.read(path.join(folder, 'config.toml'))),
        ),
      ];
    },
    caches: (it) => ['registry', 'git'].map((name) => path.join(cargoHome(it), name)),
  },
  {
    markers: /^go\.(mod|work)$/,
    registries: (it) => [
      it.ask('go', 'env', 'GOPROXY'),
      it
        .ask('go', 'env', 'GOSUMDB')
        .then((name) => (name.includes('.') ? `https://${name.replace(/\+.*/s, '')}` : '')),
    ],
    caches: (it) => [
      it.ask('go', 'env', 'GOCACHE', 'GOMODCACHE'),
      it.ask('go', 'env', 'GOPATH').then((list) => path.join(list.split(/[:\n]/)[0] ?? '', 'pkg/sumdb')),
    ],
  },
  {
    markers: /^Gemfile$/,
    registries: (it) => [linesWith(/^\s*remote:/)(it.read('Gemfile.lock'))],
    caches: ({ home }) => [path.join(home, '.bundle/cache')],
  },
  { markers: /^pom\.xml$/, registries: () => [], caches: ({ home }) => [path.join(home, '.m2/repository')] },
];

/** Files that change the answers. */
const SETTINGS = [
  '.npmrc',
  '.yarnrc',
  '.yarnrc.yml',
  'uv.lock',
  'uv.toml',
  'pyproject.toml',
  'requirements.txt',
  '.config/uv/uv.toml',
  'Gemfile.lock',
  '.cargo/config.toml',
  '.cargo/registry/index',
  '.config/pip/pip.conf',
  '.config/go/env',
];

export interface Packages {
  /** As `host:port`. */
  registries: string[];
  caches: string[];
}

export interface PackagesRequest {
  /** The main checkout: an agent could have changed a worktree's settings. */
  workspace: string;
  /** The repository's files, which tell what it uses. */
  files: string[];
  isTrusted: boolean;
  home: string;
  env: Environment;
}

/** Each answer takes a start of the manager, so they are kept while nothing that they depend on has changed. */
const known = new Map<string, { stamp: string; packages: Promise<Packages> }>();

export function packagesOf(request: PackagesRequest): Promise<Packages> {
  const { workspace, files, isTrusted, home, env } = request;
  const names = [...new Set(files.map((file) => path.basename(file)))];
  const managers = MANAGERS.filter(({ markers }) => names.some((name) => markers.test(name)));
  const times = [workspace, home].flatMap((folder) =>
    SETTINGS.map((name) => path.join(folder, name)).map((file) => existsSync(file) && statSync(file).mtimeMs),
  );
  const stamp = derivedId(
    JSON.stringify([managers.map(({ markers }) => markers.source), times, isTrusted, env]),
  );
  const last = known.get(workspace);
  if (last?.stamp === stamp) return last.packages;
  const packages = askAll(managers, request, () => known.delete(workspace));
  known.set(workspace, { stamp, packages });
  return packages;
}

/** `onCutShort` is called if a manager was ended before it answered, as on a busy machine. */
async function askAll(
  managers: PackageManager[],
  request: PackagesRequest,
  onCutShort: () => void,
): Promise<Packages> {
  const { workspace, isTrusted, home, env } = request;
  const askIn =
    (cwd: string): Asker['ask'] =>
    async (command, ...args) => {
      const program = findProgram(command, env.PATH);
      if (!program) return '';
      const options = { cwd, env: { ...env, npm_config_update_notifier: 'false' }, timeout: ASK_DEADLINE_MS };
      try {
        return (await runProgram(program, args, options)).stdout;
      } catch (error) {
        const { killed, signal } = error as ExecFileException;
        if (killed === true || signal) onCutShort();
        return '';
      }
    };
  // Yarn and others run what a repository's settings name, and those could call any folder a cache.
  const asker: Asker = {
    ask: askIn(isTrusted ? workspace : home),
    askInRepository: askIn(workspace),
    read: (file) => readIfReadable(path.resolve(workspace, file)),
    home,
    env,
  };
  const answers = async (kind: 'registries' | 'caches'): Promise<string> =>
    (await Promise.all(managers.flatMap((manager) => manager[kind](asker)).map(async (text) => text))).join(
      '\n',
    );
  const [registries, caches] = await Promise.all([answers('registries'), answers('caches')]);
  return {
    registries: [...new Set((registries.match(ADDRESS) ?? []).flatMap(hostOf))],
    caches: [
      ...new Set(
        caches
          .split('\n')
          .filter((line) => path.isAbsolute(line))
          .map(canonical),
      ),
    ].filter(
      (folder) =>
        !isWithin(folder, canonical(home)) && !isWithin(folder, workspace) && !isWithin(workspace, folder),
    ),
  };
}

function hostOf(address: string): string[] {
  const url = URL.parse(address);
  const isPlain = url !== null && /^(localhost|[\w-]+(\.[\w-]+)+)$/.test(url.hostname);
  return isPlain ? [`${url.hostname}:${url.port || (url.protocol === 'https:' ? '443' : '80')}`] : [];
}
