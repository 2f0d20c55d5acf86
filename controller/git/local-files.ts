import { createHash, randomUUID } from 'node:crypto';
import { constants, createReadStream, existsSync, readFileSync } from 'node:fs';
import { copyFile, lstat, mkdir, readlink, realpath, rename, stat, symlink } from 'node:fs/promises';
import path from 'node:path';
import { z } from 'zod';
import { canonical } from '../../protocol/paths';
import { isWithin, readJson, replaceFile } from '../support/files';
import type { Git } from './run';

export const INCLUDE_FILE = '.worktreeinclude';

/** Ignored folders and files that tools make, and make again. */
const REBUILT_FOLDERS = new Set(
  `node_modules bower_components .pnpm-store .venv venv __pycache__ .pytest_cache .mypy_cache .ruff_cache .tox
  dist build target _build coverage .nyc_output .next .nuxt .svelte-kit .turbo .parcel-cache .cache .gradle
  .dart_tool Pods DerivedData`.split(/\s+/),
);
const REBUILT_FILE = /(\.(pyc|o|class|tsbuildinfo|eslintcache)|\.DS_Store)$/;

const digests = z.record(z.string(), z.string());
/** What genie put into a worktree, by path, with a digest of each file as it was then. */
const recordSchema = z.object({ copied: digests, generated: digests });
type LocalRecord = z.output<typeof recordSchema>;

/** It lies in the worktree's own folder of the repository, where no `git status` shows it. */
async function recordFile(git: Git): Promise<string> {
  return path.join(await git.run(['rev-parse', '--absolute-git-dir']), 'genie-files.json');
}

async function recordOf(git: Git): Promise<LocalRecord> {
  return recordSchema.safeParse(readJson(await recordFile(git))).data ?? { copied: {}, generated: {} };
}

export async function copiedFiles(git: Git): Promise<Set<string>> {
  return new Set(Object.keys((await recordOf(git)).copied));
}

/** Copies the main checkout's untracked files that `.worktreeinclude` names. What the worktree has already stays. */
export async function copyIncluded(main: Git, worktree: Git): Promise<void> {
  const list = [main, worktree].map(({ cwd }) => path.join(cwd, INCLUDE_FILE)).find(existsSync);
  if (!list || (await main.run(['rev-parse', '--is-inside-work-tree'])) !== 'true') return;
  const named = readFileSync(list, 'utf8').split(/[\s/]+/);
  const tracked = new Set(await worktree.list(['ls-files', '-z']));
  const files = (await main.list(['ls-files', '-z', '-o', '-i', `--exclude-from=${list}`])).filter(
    (file) =>
      !file.endsWith('/') &&
      !tracked.has(file) &&
      // `.env` does not mean the one that a dependency ships.
      (!file.split('/').includes('node_modules') || named.includes('node_modules')) &&
      // A folder on the way may be a link that leads out of the worktree.
      isWithin(canonical(worktree.cwd), canonical(path.dirname(path.join(worktree.cwd, file)))),
  );
  const record = await recordOf(worktree);
  for (const file of files.filter((name) => !Object.hasOwn(record.copied, name))) {
    const target = path.join(worktree.cwd, file);
    if ((await digestOf(target)) === null) await copy(path.join(main.cwd, file), target);
    const digest = await digestOf(target);
    if (digest !== null) record.copied[file] = digest;
  }
  replaceFile(await recordFile(worktree), JSON.stringify(record));
}

/** A link to a file becomes a copy, so that an edit stays in the worktree. */
async function copy(source: string, target: string): Promise<void> {
  const found = await stat(source).catch(() => null);
  await mkdir(path.dirname(target), { recursive: true });
  if (found?.isDirectory()) await symlink(await realpath(source), target);
  if (!found?.isFile()) return;
  // Half a copy must not pass for the file after a kill.
  await copyFile(source, `${target}.genie-copy`, constants.COPYFILE_FICLONE);
  await rename(`${target}.genie-copy`, target);
}

/** Notes the ignored files that a new worktree has by now, which nobody has worked on. */
export async function noteGenerated(git: Git): Promise<void> {
  const record = await recordOf(git);
  for (const file of await ignoredFiles(git)) {
    const digest = await digestOf(path.join(git.cwd, file));
    if (digest !== null) record.generated[file] = digest;
  }
  replaceFile(await recordFile(git), JSON.stringify(record));
}

/** Copied and ignored files that are new or changed since the worktree was made: work that git does not see. */
export async function changedLocalFiles(git: Git): Promise<string[]> {
  const { copied, generated } = await recordOf(git);
  const changed: string[] = [];
  for (const file of new Set([...Object.keys(copied), ...(await ignoredFiles(git))])) {
    const digest = await digestOf(path.join(git.cwd, file));
    if (digest !== null && digest !== copied[file] && digest !== generated[file]) changed.push(file);
  }
  return changed;
}

async function ignoredFiles(git: Git): Promise<string[]> {
  const skipped = [...REBUILT_FOLDERS].map((name) => `:(exclude,glob)**/${name}/**`);
  const files = await git.list(['ls-files', '-z', '-o', '-i', '--exclude-standard', '--', '.', ...skipped]);
  return files.filter((file) => !REBUILT_FILE.test(file) && !REBUILT_FOLDERS.has(path.basename(file)));
}

/** Null where there is nothing. A folder, which here is a repository, never reads as unchanged. */
export async function digestOf(file: string): Promise<string | null> {
  const found = await lstat(file).catch(() => null);
  if (!found) return null;
  if (found.isSymbolicLink()) return `link to ${await readlink(file)}`;
  if (!found.isFile()) return randomUUID();
  const hash = createHash('sha256');
  for await (const chunk of createReadStream(file) as AsyncIterable<Buffer>) hash.update(chunk);
  return hash.digest('hex');
}
