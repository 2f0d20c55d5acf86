import { lstat, readFile, readlink } from 'node:fs/promises';
import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import type { ChangedFile } from '../../../protocol/review';
import { oneLine } from '../../../protocol/text';
import { formatCount } from '../../../protocol/usage';
import { commitOf, withoutLocal } from '../../system/git/changes';
import type { Git } from '../../system/git/run';
import { isWithin } from '../../support/files';

const MAX_SHOWN_BYTES = 2 * 1024 * 1024;
const CHANGES: Record<string, ChangedFile['change']> = { A: 'added', D: 'deleted', R: 'renamed' };

/**
 * The last commit that HEAD shares with `start` or any of `branches`, so that what was merged in from them is not
 * taken for its own work. A branch that has taken in all of HEAD would leave nothing to show, and does not count.
 */
export async function forkPoint(git: Git, start: string, branches: string[]): Promise<string> {
  const behind = await git.run(['for-each-ref', '--format=%(objectname)', '--no-contains=HEAD', ...branches]);
  return (await git.ask(['merge-base', 'HEAD', start, ...behind.split('\n').filter(Boolean)])) ?? start;
}

/** The branch's last commit at that time; the empty tree if it had none. */
export async function commitAt(git: Git, time: Date): Promise<string> {
  const head = await commitOf(git, 'HEAD');
  const last =
    head && (await git.run(['rev-list', '-1', '--first-parent', `--before=${time.toISOString()}`, head]));
  return last || git.feed(['hash-object', '-t', 'tree', '--stdin'], '');
}

/**
 * The files changed since `base`, including untracked ones, but not what
 * `.worktreeinclude` or the set-up put there.
 */
export async function changedFiles(git: Git, base: string): Promise<ChangedFile[]> {
  const [entries, untracked] = await Promise.all([
    git.list(['diff', '--name-status', '-z', '--find-renames', '--ignore-submodules', base, '--']),
    git.list(['ls-files', '--others', '--exclude-standard', '-z']),
  ]);
  const files = new Map(parseChanges(entries).map((file) => [file.path, file]));
  for (const file of untracked.filter((name) => !name.endsWith('/')))
    files.set(file, { path: file, change: files.has(file) ? 'modified' : 'added', basePath: file });
  const changes = [...files.values()].map((entry) => ({
    entry,
    file: entry.path,
    status: entry.change === 'added' ? 'A ' : 'M ',
  }));
  return (await withoutLocal(git, base, changes))
    .map(({ entry }) => entry)
    .sort((one, other) => one.path.localeCompare(other.path));
}

/** Reads what git prints with `--name-status -z`. */
export function parseChanges(entries: string[]): ChangedFile[] {
  const files: ChangedFile[] = [];
  for (let at = 0; at < entries.length;) {
    const change = CHANGES[entries[at++]?.charAt(0) ?? ''] ?? 'modified';
    const basePath = entries[at++] ?? '';
    const file = change === 'renamed' ? (entries[at++] ?? '') : basePath;
    files.push({ path: file, change, basePath });
  }
  return files;
}

export async function textAt(git: Git, base: string, file: string): Promise<string> {
  checkInside(git.cwd, file);
  const [entry = ''] = await git.list(['--literal-pathspecs', 'ls-tree', '-z', '--long', base, '--', file]);
  const [, type, object = '', size = ''] = entry.split(/\s+/);
  if (type !== 'blob') return '';
  return shown(Number(size), () => git.output(['cat-file', 'blob', object]));
}

/** As in git, a link's text is where it points. */
export async function textNow(folder: string, file: string): Promise<string> {
  checkInside(folder, file);
  const place = path.join(folder, file);
  const stats = await lstat(place).catch(() => undefined);
  if (stats?.isSymbolicLink()) return readlink(place);
  const isThere = stats?.isFile() && isWithin(canonical(folder), canonical(place));
  return stats && isThere ? shown(stats.size, () => readFile(place, 'utf8')) : '';
}

async function shown(bytes: number, read: () => Promise<string>): Promise<string> {
  if (bytes > MAX_SHOWN_BYTES) return `(${formatCount(bytes)} bytes: too large to show)\n`;
  const text = await read();
  return text.includes('\0') ? `(${formatCount(bytes)} bytes: not text)\n` : text.replace(/^\uFEFF/, '');
}

function checkInside(folder: string, file: string): void {
  if (!path.isAbsolute(file) && isWithin(folder, path.join(folder, file))) return;
  throw new GenieError(
    'usage',
    `${oneLine(file, 200)} is not in ${folder}. Give a path from the top of that folder.`,
  );
}
