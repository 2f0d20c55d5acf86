import { createHash } from 'node:crypto';
import path from 'node:path';
import { digestOf } from './content';
import type { Git } from './run';
import { hasSubmodules, submodulesOf } from './submodules/declared';

/** Each lockfile, and the command that installs what it lists without changing it. */
export const INSTALLERS: Record<string, string> = {
  'package-lock.json': 'npm ci',
  'npm-shrinkwrap.json': 'npm ci',
  'pnpm-lock.yaml': 'pnpm install --frozen-lockfile',
  'yarn.lock': 'yarn install --frozen-lockfile',
  'bun.lock': 'bun install --frozen-lockfile',
  'bun.lockb': 'bun install --frozen-lockfile',
  'deno.lock': 'deno install --frozen',
  'uv.lock': 'uv sync --frozen',
  'poetry.lock': 'poetry install',
  'Pipfile.lock': 'pipenv sync --dev',
  'Gemfile.lock': 'bundle install',
  'composer.lock': 'composer install',
  'Cargo.lock': 'cargo fetch --locked',
  'go.sum': 'go mod download',
  'mix.lock': 'mix deps.get',
};

export function isLockfile(file: string): boolean {
  return Object.hasOwn(INSTALLERS, path.basename(file));
}

/** Changes whenever a lockfile does, at any depth, or a submodule's commit. */
export async function lockfileDigest(git: Git): Promise<string> {
  const patterns = [...Object.keys(INSTALLERS), 'requirements*.txt'].map((name) => `:(glob)**/${name}`);
  const files = await git.list(['ls-files', '-z', '-c', '-o', '--exclude-standard', '--', ...patterns]);
  const hash = createHash('sha256');
  for (const file of [...new Set(files)].sort()) {
    hash.update(JSON.stringify([file, await digestOf(path.join(git.cwd, file))]));
  }
  for (const { folder, commit } of hasSubmodules(git) ? await submodulesOf(git) : [])
    hash.update(JSON.stringify([folder, commit]));
  return hash.digest('hex');
}
