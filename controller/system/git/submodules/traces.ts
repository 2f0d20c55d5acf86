// What a check leaves inside submodules, where git's commands for the worktree do not look.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { canonical } from '../../../../protocol/paths';
import { CONFINED, type Git } from '../run';
import { ownGitFolderOf } from '../workspace';
import { isWithin } from '../../../support/files';
import { forSubmodules } from './clone';
import { hasSubmodules, submodulesOf } from './declared';

interface Trace {
  /** From the top of the submodule. */
  file: string;
  /** From the top of the worktree. */
  entry: string;
  isTracked: boolean;
}

/** The untracked, changed and deleted paths in the submodules, from the top of the worktree. */
export async function tracesInSubmodules(git: Git): Promise<string[]> {
  const entries: string[] = [];
  for await (const [, traces] of tracesUnder(git)) entries.push(...traces.map(({ entry }) => entry));
  return entries;
}

/** Undoes those that are not among `kept`. */
export async function undoInSubmodules(git: Git, kept: Set<string>): Promise<void> {
  for await (const [inside, traces] of tracesUnder(git)) {
    const fresh = traces.filter(({ entry }) => !kept.has(entry));
    const files = (isTracked: boolean): string[] =>
      fresh.filter((trace) => trace.isTracked === isTracked).map(({ file }) => file);
    if (files(false).length > 0)
      await inside.run(['--literal-pathspecs', 'clean', '-qffdx', '--', ...files(false)]);
    if (files(true).length > 0) await inside.feed(['checkout-index', '-fu', '-z', '--stdin'], files(true));
  }
}

async function* tracesUnder(worktree: Git, parent = worktree): AsyncGenerator<[Git, Trace[]]> {
  if (!hasSubmodules(parent)) return;
  const [root, gitDir] = [canonical(worktree.cwd), canonical(await ownGitFolderOf(worktree))];
  for (const { folder } of await submodulesOf(parent)) {
    const top = path.join(canonical(parent.cwd), folder);
    if (canonical(top) !== top || !existsSync(path.join(top, '.git'))) continue;
    const inside = forSubmodules(worktree.with({ [CONFINED]: '1' })).at(top);
    if (!isWithin(gitDir, canonical(await ownGitFolderOf(inside)))) continue;
    const listed = await inside.list(['ls-files', '-z', '-t', '--others', '--directory', '--modified']);
    const traces = listed.map((line) => {
      const file = line.slice(2);
      return { file, entry: `${path.relative(root, top)}/${file}`, isTracked: !line.startsWith('?') };
    });
    yield [inside, traces];
    yield* tracesUnder(worktree, inside);
  }
}
