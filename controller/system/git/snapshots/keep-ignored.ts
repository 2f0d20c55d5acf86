// A restore leaves ignored files as they are. Under earlier rules, the next snapshot or commit could take them in.
import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import type { LeftOut } from '../../../../protocol/checkpoints';
import { gapsOf, type Difference, type Version } from './compare';
import { entriesOf, foldersOf, inputOf, placeOf, shownPath, statsOf, wayChecker } from './paths';
import type { Repository } from './repository';
import type { RepositoryPlan } from './restore-repository';
import { editIndex } from './scratch-index';
import type { RepositoryState, Snapshot, SnapshotStore } from './store';
import { isSame, versionAt } from './versions';

const RULES = '.gitignore';
/** Stands for the files in an ignored folder. */
const STAND_IN = 'genie-stand-in';
const HEADING = '# Kept by a rewind: these were ignored, and are still there.';

interface Sides {
  top: string;
  from: Snapshot;
  to: Snapshot;
  repositories: Repository[];
}

/** The same differences, but each `.gitignore` that goes back gets a line for what it would stop ignoring. */
export async function keepingIgnored(
  store: SnapshotStore,
  sides: Sides,
  all: Difference[],
): Promise<Difference[]> {
  const { top, from, to, repositories } = sides;
  const gapThen = gapsOf(to);
  const changed = all.filter(
    (one) => path.basename(one.file) === RULES && (one.to !== null || !gapThen(one.file)),
  );
  if (changed.length === 0) return all;
  const rules = new Map<string, Buffer>();
  for (const { file, to: version } of changed)
    rules.set(
      file,
      version && version.mode !== null
        ? await store.git().bytes(['cat-file', 'blob', version.blob])
        : Buffer.alloc(0),
    );

  const saved = new Map(all.map((one) => [one.file, one.to]));
  const ignored = from.leftOut.flatMap(({ path: file, why }) => (why === 'ignored' ? file : []));
  const lines = new Map<string, string[]>();
  for (const repository of repositories) {
    const own = ignored.filter((file) => homeOf(from, file) === repository.folder);
    for (const file of await unignored(store, top, repository, own, rules)) {
      const folder = ['', ...foldersOf(file)].findLast(
        (one) => one.startsWith(repository.folder) && rules.has(one + RULES),
      );
      if (folder === undefined || isHeld(top, file, saved)) continue;
      const added = lines.get(folder + RULES) ?? [HEADING];
      added.push(patternOf(file.slice(folder.length)));
      lines.set(folder + RULES, added);
    }
  }

  const result: Difference[] = [];
  for (const one of all) {
    const added = lines.get(one.file);
    if (!added) {
      result.push(one);
      continue;
    }
    const text =
      rules
        .get(one.file)
        ?.toString('latin1')
        .replace(/[^\n]$/, '$&\n') ?? '';
    const content = Buffer.from(`${text}${added.join('\n')}\n`, 'latin1');
    const blob = (await store.git().bytes(['hash-object', '-w', '--stdin'], undefined, content))
      .toString()
      .trim();
    const version = { blob, mode: one.to?.mode ?? one.from?.mode ?? to.usualMode };
    if (!isSame(version, one.from)) result.push({ ...one, to: version });
  }
  return result;
}

/** The index to go back to, without the files that were tracked then, and stay because they are ignored now. */
export async function indexWithoutIgnored(
  store: SnapshotStore,
  { repository, to: { index, folder } }: RepositoryPlan,
  from: Snapshot,
  kept: LeftOut[],
): Promise<RepositoryState['index']> {
  const gapNow = gapsOf(from);
  const files = kept.flatMap(({ path: file, why }) =>
    why === 'ignored' && gapNow(file) && homeOf(from, file) === folder ? file.slice(folder.length) : [],
  );
  if (!index || files.length === 0) return index;
  return editIndex(store, repository.git, index, (scratch) =>
    scratch.bytes(['update-index', '--force-remove', '-z', '--stdin'], undefined, inputOf(files)),
  );
}

/** The folder of the innermost repository around a file. */
function homeOf({ repositories }: Snapshot, file: string): string | undefined {
  return repositories.findLast(({ folder }) => file.startsWith(folder))?.folder;
}

/** Those of a repository's files and folders that it would not ignore under these rules. Git judges empty stand-ins. */
async function unignored(
  store: SnapshotStore,
  top: string,
  { git, folder }: Repository,
  files: string[],
  rules: Map<string, Buffer>,
): Promise<string[]> {
  if (files.length === 0) return [];
  const scratch = store.fileOf(`tree-${randomUUID()}`);
  const standIns = new Map(files.map((file) => [file.endsWith('/') ? file + STAND_IN : file, file]));
  const isReached = wayChecker(top);
  try {
    for (const inner of new Set(['', ...[...standIns.keys()].flatMap(foldersOf)])) {
      const file = inner + RULES;
      const isThere = isReached(file) && statsOf(placeOf(top, file))?.isFile() === true;
      mkdirSync(placeOf(scratch, inner), { recursive: true });
      writeFileSync(
        placeOf(scratch, file),
        rules.get(file) ?? (isThere ? readFileSync(placeOf(top, file)) : ''),
      );
    }
    for (const file of standIns.keys()) appendFileSync(placeOf(scratch, file), '');
    const tree = path.resolve(scratch, shownPath(folder));
    const judge = git.at(tree).with({ GIT_WORK_TREE: tree, GIT_INDEX_FILE: `${scratch}.index` });
    const shown = entriesOf(await judge.bytes(['ls-files', '-z', '--others', '--exclude-standard']));
    return shown.flatMap((file) => standIns.get(folder + file) ?? []);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Whether the snapshot to go to has this file, or all of this folder, as it is now. An undo then gives back every byte. */
function isHeld(top: string, file: string, saved: Map<string, Version | null>): boolean {
  const name = file.replace(/\/$/, '');
  if (statsOf(placeOf(top, name))?.isDirectory())
    return readdirSync(placeOf(top, name), 'latin1').every((inner) => isHeld(top, `${name}/${inner}`, saved));
  const then = saved.get(name);
  const now = then && versionAt(top, name);
  return now ? isSame(now, then) : false;
}

function patternOf(file: string): string {
  return `/${file.replace(/[\\*?[]| $/g, '\\$&').replace(/[\r\n]/g, '?')}`;
}
