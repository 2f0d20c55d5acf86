// Reads and writes the bare repositories.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Refusal, type Repository, type World } from './world';

export interface Commit {
  sha: string;
  tree: string;
  parents: string[];
  name: string;
  email: string;
  date: string;
  message: string;
}

/** Null where git fails. */
export function attempt(world: World, where: Repository, ...args: string[]): string | null {
  try {
    return world.git(args, where.bare);
  } catch {
    return null;
  }
}

export function tipOf(world: World, where: Repository, branch: string): string | null {
  return attempt(world, where, 'rev-parse', '-q', '--verify', `refs/heads/${branch}`);
}

/** `ref` is a commit or a branch. */
export function resolve(world: World, where: Repository, ref: string): string {
  const sha = attempt(world, where, 'rev-parse', '-q', '--verify', '--end-of-options', `${ref}^{commit}`);
  if (sha === null) throw new Refusal(422, `No commit found for SHA: ${ref}`);
  return sha;
}

/** Oldest first. */
export function commitsIn(world: World, where: Repository, ...range: string[]): Commit[] {
  const format = '--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B';
  const log = world.git(['log', '-z', '--reverse', format, ...range], where.bare);
  return log
    .split('\0')
    .filter(Boolean)
    .map((entry) => {
      const [sha = '', tree = '', parents = '', name = '', email = '', date = '', ...lines] =
        entry.split('\n');
      const message = lines.join('\n').trimEnd();
      return { sha, tree, parents: parents.split(' ').filter(Boolean), name, email, date, message };
    });
}

export function commitAt(world: World, where: Repository, sha: string): Commit {
  return commitsIn(world, where, '-1', sha)[0]!;
}

export function changesIn(world: World, where: Repository, base: string, head: string) {
  const lines = world.git(['diff', '--numstat', '--no-renames', `${base}...${head}`], where.bare).split('\n');
  const sum = (column: number) =>
    lines.reduce((all, line) => all + (Number(line.split('\t')[column]) || 0), 0);
  return { additions: sum(0), deletions: sum(1), files: lines.filter(Boolean).length };
}

/** Works in a clone, and pushes its HEAD to `branch`. Returns that commit. */
export function inClone(
  world: World,
  where: Repository,
  branch: string,
  work: (git: (...args: string[]) => string, folder: string) => void,
): string {
  const folder = mkdtempSync(`${where.bare}-clone-`);
  const git = (...args: string[]) => world.git(['-c', 'core.hooksPath=/dev/null', ...args], folder);
  try {
    git('clone', '-q', '--shared', '-b', branch, where.bare, '.');
    work(git, folder);
    git('push', '-q', 'origin', `HEAD:refs/heads/${branch}`);
    return git('rev-parse', 'HEAD');
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** A file whose text is null is deleted. */
export function pushFiles(
  world: World,
  where: Repository,
  branch: string,
  files: Record<string, string | null>,
  message: string,
): string {
  return inClone(world, where, branch, (git, folder) => {
    for (const [name, text] of Object.entries(files)) {
      const file = path.join(folder, name);
      mkdirSync(path.dirname(file), { recursive: true });
      if (text === null) rmSync(file);
      else writeFileSync(file, text);
    }
    git('add', '-A');
    git('commit', '-q', '--allow-empty', '-m', message);
  });
}
