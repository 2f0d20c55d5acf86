// What a checkout's manifests declare, and the commands that install it.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { shellQuote } from '../../../../protocol/text';
import type { Git } from '../../../system/git/run';
import { readJson } from '../../../support/files';
import { INSTALLERS } from '../../../system/git/lockfiles';
import type { Language } from './complaints';

export interface Manifest {
  language: Language;
  /** Absolute, like `folder`. */
  file: string;
  folder: string;
  /** The packages that it needs, without those of the project that are yet to be written. */
  declared: string[];
}

interface Ecosystem {
  manifest: RegExp;
  lockfile: RegExp;
  /** Where its packages are installed. */
  folders: string[];
  /** The installer where there is no lockfile. */
  install: string;
}

export const ECOSYSTEMS: Record<Language, Ecosystem> = {
  node: {
    manifest: /(^|\/)package\.json$/,
    lockfile: /^(package|npm|pnpm|yarn|bun)/,
    folders: ['node_modules'],
    install: 'npm install',
  },
  python: {
    manifest:
      /(^|\/)(([\w-]*requirements[\w.-]*|requirements\/[\w-]+)\.txt|pyproject\.toml|Pipfile|setup\.py)$/,
    lockfile: /^(uv|poetry|Pipfile)/,
    folders: ['.venv', 'venv'],
    install: 'python3 -m venv .venv && .venv/bin/pip install',
  },
  ruby: {
    manifest: /(^|\/)Gemfile$/,
    lockfile: /^Gemfile/,
    folders: ['vendor/bundle'],
    install: 'bundle install',
  },
  php: {
    manifest: /(^|\/)composer\.json$/,
    lockfile: /^composer/,
    folders: ['vendor'],
    install: 'composer install',
  },
  elixir: { manifest: /(^|\/)mix\.exs$/, lockfile: /^mix/, folders: ['deps'], install: 'mix deps.get' },
};

const NOT_THE_PROJECTS = /(^|\/)(node_modules|vendor|\.?venv|_*fixtures_*|testdata)\//;
const strings = z.record(z.string(), z.string()).catch({});
const packageSchema = z.object({
  name: z.string().catch(''),
  bin: strings,
  scripts: strings,
  dependencies: strings,
  devDependencies: strings,
  workspaces: z.unknown().optional(),
});

export function packageIn(folder: string): z.output<typeof packageSchema> {
  return packageSchema.safeParse(readJson(path.join(folder, 'package.json'))).data ?? packageSchema.parse({});
}

/** Those nearest to the root come first. */
export async function manifestsOf(checkout: Git): Promise<Manifest[]> {
  const names = ['package.json', '*requirements*', 'requirements/*', '*.toml', 'Pipfile', 'setup.py'];
  const patterns = [...names, 'Gemfile', 'composer.json', 'mix.exs'].map((name) => `:(glob)**/${name}`);
  const found = (await checkout.list(['ls-files', '-z', '--', ...patterns]))
    .filter((name) => !NOT_THE_PROJECTS.test(name))
    .flatMap((name) => {
      const language = (Object.keys(ECOSYSTEMS) as Language[]).find((one) =>
        ECOSYSTEMS[one].manifest.test(name),
      );
      const file = path.join(checkout.cwd, name);
      const folder = path.join(checkout.cwd, path.dirname(name.replace(/requirements\/(?=[^/]+\.txt$)/, '')));
      return language && existsSync(file) ? [{ language, file, folder }] : [];
    })
    .sort((a, b) => a.folder.length - b.folder.length);
  const own = found.flatMap(({ language, folder }) => (language === 'node' ? packageIn(folder).name : []));
  return found.map((one) => ({
    ...one,
    declared: one.language === 'node' ? nodePackages(one.folder, own) : otherPackages(one.file),
  }));
}

function nodePackages(folder: string, own: string[]): string[] {
  const { dependencies, devDependencies } = packageIn(folder);
  const isSibling = (name: string, version: string): boolean =>
    /^(workspace|link|file):(?!.*\.tgz$)/.test(version) ||
    (version === '*' && own.some((one) => name.startsWith('@') && path.dirname(one) === path.dirname(name)));
  return Object.entries({ ...dependencies, ...devDependencies })
    .filter(([name, version]) => own.includes(name) || !isSibling(name, version))
    .map(([name]) => name);
}

function otherPackages(file: string): string[] {
  const text = readFileSync(file, 'utf8');
  const all = (pattern: RegExp, within = text): string[] => within.match(pattern) ?? [];
  if (file.endsWith('.txt')) return all(/^\w[\w.-]*/gm);
  if (file.endsWith('Gemfile')) return all(/(?<=^\s*gem ['"])[\w-]+/gm);
  if (file.endsWith('.py'))
    return all(/(?<=[[,]\s*['"])\w[\w.-]*/g, all(/requires?\s*=\s*[[{][^\]]*/g).join());
  if (!/(\.toml|Pipfile)$/.test(file)) return [];
  try {
    const table = parse(text) as { project?: { name?: string } };
    const lists = file.endsWith('Pipfile') ? /packages$/ : /dependenc/;
    return listed(table, lists, false).filter((name) => name !== table.project?.name);
  } catch {
    return [];
  }
}

/** Under a key that `lists` matches, packages are strings in arrays, or the keys of a table. */
function listed(value: unknown, lists: RegExp, isInList: boolean): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((one) => (isInList && typeof one === 'string' ? (/^[\w.-]+/.exec(one) ?? []) : []));
  }
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]) =>
    isInList && !Array.isArray(inner) ? key : listed(inner, lists, isInList || lists.test(key)),
  );
}

/** A bash command that starts at `root`. */
export function setupFor(manifest: Manifest, all: Manifest[], root: string): string {
  const { lockfile, install } = ECOSYSTEMS[manifest.language];
  const installerIn = (folder: string): string | undefined =>
    Object.entries(INSTALLERS).find(
      ([name]) => lockfile.test(name) && existsSync(path.join(folder, name)),
    )?.[1];
  const kin = all.filter(({ language }) => language === manifest.language);
  const isWorkspace = ({ folder }: Manifest): boolean =>
    manifest.file.startsWith(folder + path.sep) &&
    (packageIn(folder).workspaces !== undefined || existsSync(path.join(folder, 'pnpm-workspace.yaml')));
  const isMember = manifest.language === 'node' && !installerIn(manifest.folder);
  const { folder } = (isMember ? kin.find(isWorkspace) : undefined) ?? manifest;
  const sources = kin
    .filter((one) => one.language === 'python' && one.folder === folder && one.declared.length > 0)
    .map(({ file }) => (file.endsWith('.txt') ? `-r ${shellQuote(path.relative(folder, file))}` : '-e .'));
  const targets = manifest.language === 'python' && sources.length === 0 ? ['-e .'] : new Set(sources);
  const command = installerIn(folder) ?? [install, ...targets].join(' ');
  return folder === root ? command : `(cd ${shellQuote(path.relative(root, folder))} && ${command})`;
}
