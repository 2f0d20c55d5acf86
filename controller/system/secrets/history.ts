// Reads commits and files for the scan. It uses only plumbing, whose output no setting or attribute changes.
import { GitError, type Git } from '../git/run';

export interface Range {
  tip: string;
  /** Arguments of `rev-list` that go after `--not`: commits, or `--remotes=origin`. */
  except: string[];
}

/** A file as one commit has it. */
export interface Version {
  file: string;
  id: string;
}

export interface Change extends Version {
  commit: string;
  isLink: boolean;
  /** What the commit's parents have in its place, under whatever name. */
  before: Version[];
}

const BATCH_BYTES = 16 * 1024 * 1024;
const FILE_OR_LINK = /^1[02]0/;

/** The range's commits, oldest first, and the excluded ones that it builds on or names. */
export async function commitsOf(git: Git, range: Range): Promise<{ commits: string[]; bases: string[] }> {
  const options = ['--topo-order', '--reverse', '--boundary'];
  const listed = await git.run(['rev-list', ...options, range.tip, '--not', ...range.except, '--']);
  const lines = listed.split('\n').filter(Boolean);
  const boundary = lines.filter((line) => line.startsWith('-')).map((line) => line.slice(1));
  return {
    commits: lines.filter((line) => !line.startsWith('-')),
    bases: [...new Set([...boundary, ...range.except.filter((name) => !/^[-^]/.test(name))])],
  };
}

/** The files that each commit adds or changes; of a merge, those that differ from every parent's. */
export async function changesOf(git: Git, commits: string[]): Promise<Change[]> {
  const options = [
    '-r',
    '-z',
    '--raw',
    '--no-abbrev',
    '--root',
    '-c',
    '--combined-all-paths',
    '-M',
    '-l1000',
  ];
  const output = await git.feed(['diff-tree', '--stdin', ...options, '--', ':/'], `${commits.join('\n')}\n`);
  const fields = output.split('\0').reverse();
  const changes: Change[] = [];
  let commit = '';
  for (let field = fields.pop(); field !== undefined; field = fields.pop()) {
    const parents = field.lastIndexOf(':') + 1;
    if (parents === 0) {
      commit = field;
      continue;
    }
    // A mode for each parent and for the commit, then an id for each, then the status.
    const words = field.slice(parents).split(' ');
    const count = parents > 1 || words.at(-1)?.startsWith('R') ? parents + 1 : 1;
    const names = fields.splice(-count).reverse();
    const side = (index: number): Version[] =>
      FILE_OR_LINK.test(words[index] ?? '')
        ? [{ file: names[index] ?? names[0] ?? '', id: words[parents + 1 + index] ?? '' }]
        : [];
    const before = Array.from({ length: parents }, (_, index) => side(index)).flat();
    const isLink = words[parents] === '120000';
    changes.push(...side(parents).map((version) => ({ ...version, commit, isLink, before })));
  }
  return changes;
}

export async function sizesOf(git: Git, ids: string[]): Promise<Map<string, number>> {
  const output = await git.feed(['cat-file', '--batch-check', '--buffer'], `${ids.join('\n')}\n`);
  return new Map(
    output.split('\n').map((line) => {
      const [id = '', , size] = line.split(' ');
      if (size === undefined) throw new Error(`The repository lacks the object ${id}.`);
      return [id, Number(size)];
    }),
  );
}

/** Yields each object's id and text, with no more than a batch of them in memory. */
export async function* textsOf(
  git: Git,
  ids: string[],
  sizes: Map<string, number>,
): AsyncGenerator<[string, string]> {
  const batches: string[][] = [];
  let room = 0;
  for (const id of new Set(ids)) {
    const size = sizes.get(id) ?? 0;
    if (size >= room) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(id);
    room -= size;
  }
  for (const batch of batches) {
    const bytes = await git.bytes(['cat-file', '--batch', '--buffer'], undefined, `${batch.join('\n')}\n`);
    let end = -1;
    for (const id of batch) {
      const start = bytes.indexOf('\n', end + 1) + 1;
      if (!bytes.toString('utf8', end + 1, start).endsWith(` ${sizes.get(id) ?? 0}\n`)) {
        throw new Error(`Git could not read the object ${id}.`);
      }
      end = start + (sizes.get(id) ?? 0);
      yield [id, bytes.toString('utf8', start, end)];
    }
  }
}

export async function filesOf(git: Git, commit: string): Promise<Version[]> {
  return (await git.list(['ls-tree', '-r', '-z', '--full-tree', commit])).map((entry) => {
    const tab = entry.indexOf('\t');
    return { file: entry.slice(tab + 1), id: entry.slice(entry.lastIndexOf(' ', tab) + 1, tab) };
  });
}

/** Those of the one-line strings that some file of these commits holds. */
export async function heldBy(git: Git, commits: string[], strings: string[]): Promise<Set<string>> {
  if (commits.length === 0 || strings.length === 0) return new Set();
  const options = ['-a', '-F', '-o', '-h', '--no-color', '--no-textconv', '--no-recurse-submodules'];
  try {
    const found = await git.feed(['grep', ...options, '-f', '-', ...commits, '--', ':/'], strings.join('\n'));
    return new Set(strings.filter((text) => found.includes(text)));
  } catch (error) {
    if (error instanceof GitError && error.run.status === 1) return new Set();
    throw error;
  }
}
