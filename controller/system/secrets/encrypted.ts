// Where git-crypt is locked or not installed, git commits the files that it should encrypt in the clear.
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { NO_HOOKS, type Git } from '../git/run';

const HEADER = '\0GITCRYPT\0';

export function isEncrypted(text: string): boolean {
  return text.startsWith(HEADER);
}

/** Those of the files that the attributes in any of these commits give to git-crypt. */
export async function meantToBeEncrypted(git: Git, commits: string[], files: string[]): Promise<Set<string>> {
  const found = new Set<string>();
  const search = ['grep', '-qF', '--no-textconv', 'filter=git-crypt', ...commits];
  if (files.length === 0 || (await git.ask([...search, '--', ':(top,glob)**/.gitattributes'])) === null)
    return found;
  const folder = await mkdtemp(path.join(tmpdir(), 'genie-index-'));
  try {
    const GIT_CONFIG_PARAMETERS = `'${NO_HOOKS}' 'core.fsmonitor='`;
    const scratch = git.with({ GIT_INDEX_FILE: path.join(folder, 'index'), GIT_CONFIG_PARAMETERS });
    for (const commit of new Set(commits)) {
      await scratch.run(['read-tree', commit]);
      const answers = await scratch.feed(['check-attr', '--cached', '-z', '--stdin', 'filter'], files);
      for (const [, file = '', filter = ''] of answers.matchAll(/([^\0]+)\0filter\0([^\0]*)\0/g))
        if (/^git-crypt(-|$)/.test(filter)) found.add(file);
    }
    return found;
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
