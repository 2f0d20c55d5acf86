import { conventionOf, type Convention } from '../../domain/commits/convention';
import { holdsRules, rulesIn } from '../../domain/commits/rules';
import type { Git } from './run';

const RECENT_COMMITS = 50;
const MAX_CONFIG_BYTES = 200_000;

/**
 * The convention that the files of `commit` and the history of `base` show. Only git's objects are read, and
 * none of the repository's code runs.
 */
export async function conventionAt(git: Git, commit: string, base: string = commit): Promise<Convention> {
  const [files, history] = await Promise.all([configurationAt(git, commit), recentMessages(git, [base])]);
  return conventionOf(rulesIn(files), history);
}

/** The newest messages of these revisions, without those of merges and bots. */
export async function recentMessages(git: Git, revisions: string[]): Promise<string[]> {
  const flags = ['--no-merges', `-${RECENT_COMMITS}`, '--encoding=UTF-8', '--format=%x00%an%x00%B%x00'];
  const listing = await git.run(['rev-list', ...flags, ...revisions, '--']);
  return [...listing.matchAll(/\0([^\0]*)\0([^\0]*)\0/g)].flatMap(([, author = '', message = '']) =>
    author.endsWith('[bot]') ? [] : [message.trim()],
  );
}

async function configurationAt(git: Git, commit: string): Promise<Map<string, string>> {
  const entries = await git.list(['ls-tree', '--full-tree', '--long', '-z', commit]);
  const texts = entries.flatMap((entry) => {
    const [, blob = '', size, file = ''] = /^100\d+ blob (\w+) +(\d+)\t(.+)/.exec(entry) ?? [];
    if (!holdsRules(file) || Number(size) > MAX_CONFIG_BYTES) return [];
    return git.run(['cat-file', 'blob', blob]).then((text): [string, string] => [file, text]);
  });
  return new Map(await Promise.all(texts));
}
