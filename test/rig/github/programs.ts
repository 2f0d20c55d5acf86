// Points the real git and gh at the scripted GitHub.
import { existsSync, mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { newestGh } from '../../../scripts/setup/gh.mjs';
import { which } from '../../../scripts/setup/programs.mjs';
import type { Sandbox } from '../sandbox';
import { VIEWER } from './world';

export type GhBuild = 'system' | 'newest';

/** The system's own gh, and conda-forge's where set-up has installed it. */
export const GH_BUILDS: GhBuild[] = existsSync(newestGh) ? ['system', 'newest'] : ['system'];

export function useGh(box: Sandbox, build: GhBuild): void {
  const gh = build === 'newest' ? newestGh : which('gh');
  if (!gh || !existsSync(gh)) throw new Error(`The ${build} gh is not installed. Run 'npm run setup'.`);
  rmSync(path.join(box.bin, 'gh'), { force: true });
  symlinkSync(gh, path.join(box.bin, 'gh'));
}

/** In files, so that it also holds for a controller that is running already. A null host signs gh out. */
export function configureGh(box: Sandbox, socket: string, host: string | null): void {
  const folder = path.join(box.home, '.config/gh');
  mkdirSync(folder, { recursive: true });
  const settings = `version: "1"\nhttp_unix_socket: ${socket}\ntelemetry: disabled\n`;
  writeFileSync(path.join(folder, 'config.yml'), settings);
  const hosts = host === null ? '' : `${host}:\n  user: ${VIEWER}\n  oauth_token: made-up\n`;
  writeFileSync(path.join(folder, 'hosts.yml'), hosts);
}

/** Adds a remote whose fetches and pushes go to the scripted GitHub, whatever host its URL names. */
export function addRemote(box: Sandbox, repo: string, name: string, url: string): void {
  box.git(['remote', 'add', name, url], repo);
  box.git(['config', `remote.${name}.vcs`, 'scripted'], repo);
}

/** While this file is there, git reaches no repository. */
export function offlineMark(box: Sandbox): string {
  return path.join(box.root, 'github/offline');
}

/** A remote helper, so that git shows gh the URL at GitHub, and finds the repository by its owner and name. */
export function writeHelper(box: Sandbox, host: string): void {
  const helper = [
    // A real server gets none of its client's settings, such as where the hooks are.
    'unset GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT',
    `[ -e ${offlineMark(box)} ] && { echo "fatal: unable to access '$2': Could not resolve host: ${host}" >&2; exit 128; }`,
    `place=$(echo "\${2%.git}" | tr A-Z: a-z/ | awk -F/ '{ print $(NF-1) "/" $NF }')`,
    `[ -d ${box.root}/github/$place.git ] || { echo "Repository not found." >&2; exit 128; }`,
    `exec git remote-ext "$1" "git %s ${box.root}/github/$place.git"`,
  ];
  box.putScript('git-remote-scripted', helper.join('\n'));
}
