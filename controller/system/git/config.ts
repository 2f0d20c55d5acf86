// Git's settings. Each step asks for them many times, and starting git holds up the whole controller.
import { existsSync, statSync, type Stats } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';
import type { Git } from './run';
import { ownGitFolderOf } from './workspace';

/** The value in force for each key. Sections and names are in lower case. */
export type GitConfig = Map<string, string>;

export interface GitSettings {
  config: GitConfig;
  /** Every value, in the order in which git read them. `file` is null for the command line. */
  entries: { key: string; value: string; file: string | null }[];
}

interface Reading {
  settings: GitSettings;
  /** The files that could change it, also those that do not exist. */
  sources: string[];
  /** Null if the reading can't be used again. */
  stamp: string | null;
}

/** This bounds how long a change can go unseen, as in a system file that is not where git usually has it. */
const KEPT_MS = 5000;
/** A file's time may lag the clock, so one that changed this shortly before a reading may have changed during it. */
const TICK_MS = 20;
const DECIDING_VARIABLE = /^(HOME|XDG_CONFIG_HOME|GIT_DIR|GIT_CONFIG.*|GENIE_GIT_CONFINED)$/;

const readings = new Map<string, Promise<Reading>>();

/** Asks git each time. `options` may name another source, as `--file` does. */
export async function readSettings(git: Git, options: string[] = []): Promise<GitSettings> {
  const fields = await git.list(['config', ...options, '--list', '--show-origin', '-z']);
  const entries: GitSettings['entries'] = [];
  for (let at = 0; at < fields.length; at += 2) {
    const [origin = '', entry = ''] = fields.slice(at, at + 2);
    const [key = '', ...lines] = entry.split('\n');
    const file = origin.startsWith('file:') ? path.resolve(git.cwd, origin.slice('file:'.length)) : null;
    entries.push({ key, value: lines.join('\n'), file });
  }
  return { entries, config: new Map(entries.map(({ key, value }) => [key, value])) };
}

/** Asks git only if a file that the settings could come from has changed. */
export async function settingsOf(git: Git): Promise<GitSettings> {
  const [cwd, inherited, own] = git.parts();
  const env = { ...inherited, ...own };
  const variables = Object.entries(env).filter(([name, value]) => value && DECIDING_VARIABLE.test(name));
  const key = JSON.stringify([cwd, variables.sort()]);
  const earlier = readings.has(key) ? await readings.get(key)?.catch(() => undefined) : undefined;
  if (earlier && earlier.stamp === stampOf(cwd, earlier.sources)) return earlier.settings;

  const reading = read(git, env);
  readings.set(key, reading);
  setTimeout(() => readings.get(key) === reading && readings.delete(key), KEPT_MS).unref();
  return (await reading).settings;
}

export async function configOf(git: Git): Promise<GitConfig> {
  return (await settingsOf(git)).config;
}

async function read(git: Git, env: NodeJS.ProcessEnv): Promise<Reading> {
  const settledAt = Date.now() - TICK_MS;
  const settings = await readSettings(git);
  const sources = await sourcesOf(git, env, settings);
  // Below the top of a checkout, git names the repository's files from a folder that is not known here.
  const isKnown = settings.entries.every(({ file }) => file === null || statOf(file));
  const followsBranch = settings.entries.some(({ key }) => key.startsWith('includeif.onbranch:'));
  const isSettled = sources.every((file) => (statOf(file)?.ctimeMs ?? 0) < settledAt);
  const stamp = isKnown && isSettled && !followsBranch ? stampOf(git.cwd, sources) : null;
  return { settings, sources, stamp };
}

async function sourcesOf(
  git: Git,
  env: NodeJS.ProcessEnv,
  { entries, config }: GitSettings,
): Promise<string[]> {
  const home = env.HOME ?? homedir();
  const sources = new Set([
    env.GIT_CONFIG_SYSTEM ?? '/etc/gitconfig',
    env.GIT_CONFIG_GLOBAL ?? path.join(home, '.gitconfig'),
    path.join(env.XDG_CONFIG_HOME ?? path.join(home, '.config'), 'git/config'),
  ]);
  if (config.has('extensions.worktreeconfig'))
    sources.add(path.join(await ownGitFolderOf(git), 'config.worktree'));
  for (const { key, value, file } of entries) {
    if (file !== null) sources.add(file);
    if (/^include(if\..+)?\.path$/.test(key))
      sources.add(
        path.resolve(
          path.dirname(file ?? '/'),
          value.replace(/^~(?=\/)/, () => home),
        ),
      );
  }
  return [...sources];
}

function stampOf(cwd: string, sources: string[]): string {
  // A worktree's `.git` names its repository. A folder of that name changes with every command.
  const files = [path.join(cwd, '.git'), ...sources].map(statOf);
  return files
    .map((file) => (file?.isFile() ? `${file.ino} ${file.size} ${file.ctimeMs}` : file?.ino))
    .join();
}

/** Git passes over a file that it can't reach. */
function statOf(file: string): Stats | undefined {
  return existsSync(file) ? statSync(file, { throwIfNoEntry: false }) : undefined;
}
