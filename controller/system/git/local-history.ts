import { isSame, type Content } from './content';
import type { LocalRecord } from './local-record';
import type { Git } from './run';
import { contentsAt } from './scratch';
import { withoutEdit } from './setup-edits';
import { currentRecord } from './setup-output';

/** The copied or set-up files whose local content is in any commit of `HEAD --not except`. */
export async function historyHoldsLocalFiles(git: Git, except: string[]): Promise<string[]> {
  const record = await currentRecord(git);
  if (record.isEmpty) return [];
  const { edits, pastEdits, adopted } = record.state;
  const edited = new Set([...edits, ...pastEdits].map(({ file }) => file));
  const held = new Set<string>();
  for (const { commit, parents, changes } of await commitsOf(git, except)) {
    for (const [file, status] of changes) {
      if (record.has(file) && !adopted.includes(file) && !status.includes('D')) held.add(file);
    }
    let suspects = [...changes.keys()].filter((file) => edited.has(file) && !held.has(file));
    suspects = await holdingAt(git, record, commit, suspects);
    // Skip content that a parent already had: the commit that added it is reported, if it is in the range.
    for (const parent of parents) {
      const inherited = await holdingAt(git, record, parent, suspects);
      suspects = suspects.filter((file) => !inherited.includes(file));
    }
    for (const file of suspects) held.add(file);
  }
  return [...held].sort();
}

interface Commit {
  commit: string;
  parents: string[];
  /** Git's letters for each file that differs from all parents. */
  changes: Map<string, string>;
}

async function commitsOf(git: Git, except: string[]): Promise<Commit[]> {
  const lines = await git.run(['rev-list', '--parents', 'HEAD', '--not', ...except, '--']);
  if (lines === '') return [];
  const commits = new Map<string, Commit>();
  for (const [commit = '', ...parents] of lines.split('\n').map((line) => line.split(' ')))
    commits.set(commit, { commit, parents, changes: new Map() });
  const flags = ['--stdin', '-r', '-c', '--root', '--no-renames', '--name-status', '-z'];
  const words = (await git.feed(['diff-tree', ...flags], `${lines}\n`)).split('\0').filter(Boolean);
  let current: Commit | undefined;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] ?? '';
    if (commits.has(word)) current = commits.get(word);
    else current?.changes.set(words[++at] ?? '', word);
  }
  return [...commits.values()];
}

async function holdingAt(git: Git, record: LocalRecord, commit: string, files: string[]): Promise<string[]> {
  const edits = [...record.state.edits, ...record.state.pastEdits];
  const holds = ([file, content]: [string, Content]): boolean =>
    edits.some((edit) => {
      if (edit.file !== file) return false;
      const own = withoutEdit(record, edit, content);
      return own === undefined || !isSame(own, content);
    });
  return [...(await contentsAt(git, commit, files))].filter(holds).map(([file]) => file);
}
