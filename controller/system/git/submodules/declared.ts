// Reads which submodules a checkout has. An agent may have written any of it.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { GitError, type Git } from '../run';
import { readSettings, type GitConfig } from '../config';

export interface Submodule {
  name: string;
  /** From the top of the checkout that has it. */
  folder: string;
  commit: string;
  url: string | undefined;
  update: string | undefined;
  isShallow: boolean;
}

const LINK = /^160000 (?:commit )?(\w+)(?: 0)?\t(.+)$/s;
/** A name becomes a path in the git folder, which these would lead out of. */
const UNSAFE_NAME = /(^|[/\\])\.{0,2}([/\\]|$)/;

export function hasSubmodules(git: Git): boolean {
  return existsSync(path.join(git.cwd, '.gitmodules'));
}

/** The submodules in a commit, or else in the index. One whose pointer is in conflict is left out. */
export async function submodulesOf(git: Git, commit?: string): Promise<Submodule[]> {
  const declared = await configIn(git, ['--no-includes', '--blob', `${commit ?? ''}:.gitmodules`]);
  const names = new Map<string, string>();
  for (const [key, folder] of declared) {
    const name = /^submodule\.(.+)\.path$/s.exec(key)?.[1];
    if (name !== undefined && !UNSAFE_NAME.test(name) && !UNSAFE_NAME.test(folder)) names.set(folder, name);
  }
  if (names.size === 0) return [];
  const command = commit === undefined ? ['ls-files', '--stage', '-z'] : ['ls-tree', '-z', commit];
  const entries = await git.with({ GIT_LITERAL_PATHSPECS: '1' }).list([...command, '--', ...names.keys()]);
  return entries.flatMap((entry) => {
    const [, id = '', folder = ''] = LINK.exec(entry) ?? [];
    const name = names.get(folder);
    if (name === undefined) return [];
    const [url, update, shallow] = ['url', 'update', 'shallow'].map((key) =>
      declared.get(`submodule.${name}.${key}`),
    );
    return [{ name, folder, commit: id, url, update, isShallow: shallow === 'true' }];
  });
}

/** The settings that `git config` finds with these options. None if their file is missing or broken. */
export async function configIn(git: Git, options: string[]): Promise<GitConfig> {
  try {
    return (await readSettings(git, options)).config;
  } catch (error) {
    if (error instanceof GitError && error.run.status === 128) return new Map();
    throw error;
  }
}

/** Whether the user's settings, or else `.gitmodules`, say to leave it empty. */
export function isUnwanted({ name, update }: Submodule, config: GitConfig): boolean {
  return (
    (config.get(`submodule.${name}.update`) ?? update) === 'none' ||
    /^(false|no|off|0)$/i.test(config.get(`submodule.${name}.active`) ?? '')
  );
}

/** A URL that starts with `./` or `../` is relative to that of the repository which has the submodule. */
export function resolveUrl(url: string, parent: string): string {
  const [steps = ''] = /^(\.\.?\/)*/.exec(url) ?? [];
  if (steps === '') return url;
  let base = `${parent.replace(/\/+$/, '')}/`;
  for (let count = steps.split('../').length - 1; count > 0; count--) base = base.replace(/[^/:]+\/$/, '');
  return base + url.slice(steps.length);
}
