// Puts files back. Each is looked at just before, and is replaced or removed only if a snapshot holds it as it is.
import {
  chmodSync,
  mkdirSync,
  readdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { setImmediate as breathe } from 'node:timers/promises';
import type { LeftOut } from '../../../../protocol/checkpoints';
import { GenieError } from '../../../../protocol/errors';
import { gapsOf, type Difference, type Version } from './compare';
import { entriesOf, foldersOf, placeOf, shownPath, statsOf, wayChecker } from './paths';
import type { Snapshot, SnapshotStore } from './store';
import { isSame, versionAt } from './versions';

/** A file is written under this name first. The same restore writes over what a kill left. */
const DRAFT = '.genie-restoring';
const SLICE = { files: 200, bytes: 32 * 1024 * 1024 };

export interface FilePlan {
  steps: Difference[];
  kept: LeftOut[];
}

/** What would be written or removed to get from one snapshot to the other, and what has to stay. */
export async function planFiles(
  store: SnapshotStore,
  top: string,
  from: Snapshot,
  to: Snapshot,
  all: Difference[],
): Promise<FilePlan> {
  const [gapNow, gapThen] = [gapsOf(from), gapsOf(to)];
  const newRepositories = await repositoriesOnlyIn(store, from, to);
  const kept = newRepositories.map((path): LeftOut => ({ path, why: 'repository' }));
  const isReached = wayChecker(top);
  const due: Difference[] = [];
  const removed = new Set<string>();
  // Where letter case does not count, such a file only seems to be in the way of its former name.
  const leaving = new Set(all.flatMap((one) => (one.to ? [] : one.file.toLowerCase())));
  for (const [at, difference] of all.entries()) {
    if (at % SLICE.files === 0) await breathe();
    const { file } = difference;
    if (newRepositories.some((folder) => file.startsWith(folder))) continue;
    const isRenamed = !difference.from && leaving.has(file.toLowerCase());
    const now = !isRenamed && isReached(file) ? versionAt(top, file) : null;
    // It was there then too, only not saved.
    const gap = difference.to ? undefined : gapThen(file);
    if (gap) kept.push({ path: file, why: gap });
    else if (now !== null && !isSame(now, difference.from) && !isSame(now, difference.to))
      kept.push({ path: file, why: difference.from ? 'changed' : (gapNow(file) ?? 'changed') });
    else {
      due.push(difference);
      if (!difference.to) removed.add(file);
    }
  }
  const steps = due.filter(({ file, to: wanted }) => {
    if (!wanted || isFree(top, file, removed)) return true;
    kept.push({ path: file, why: 'blocked' });
    return false;
  });
  return { steps, kept };
}

/** A spared folder stays even if it ends up empty. Gives the files that have changed since the plan. */
export async function applyFiles(
  store: SnapshotStore,
  top: string,
  steps: Difference[],
  isSpared: (folder: string) => boolean,
): Promise<LeftOut[]> {
  const kept: LeftOut[] = [];
  const isSaved = ({ file, from, to }: Difference): boolean => {
    const now = wayChecker(top)(file) ? versionAt(top, file) : null;
    if (now === null || isSame(now, from) || isSame(now, to)) return true;
    kept.push({ path: file, why: 'changed' });
    return false;
  };
  for (const [at, step] of steps.filter(({ to }) => !to).entries()) {
    if (at % SLICE.files === 0) await breathe();
    if (isSaved(step)) remove(top, step.file, isSpared);
  }
  const writes = steps.flatMap(({ to, ...step }) => (to ? [{ ...step, to }] : []));
  for await (const [step, content] of withContents(store, writes)) {
    if (!isFree(top, step.file, new Set())) kept.push({ path: step.file, why: 'blocked' });
    else if (isSaved(step)) write(top, step.file, step.to, content);
  }
  return kept;
}

/** Repositories that were cloned or checked out since. Their history is not saved, so their files stay with it. */
async function repositoriesOnlyIn(store: SnapshotStore, from: Snapshot, to: Snapshot): Promise<string[]> {
  const added = from.repositories.filter(
    ({ folder }) => !to.repositories.some((old) => old.folder === folder),
  );
  if (added.length === 0) return [];
  const folders = new Set(
    entriesOf(await store.git().bytes(['ls-tree', '-r', '-d', '-z', '--name-only', to.tree])),
  );
  return added.map(({ folder }) => folder).filter((folder) => !folders.has(folder.slice(0, -1)));
}

/** Whether a file can be put there once `removed` are gone: no file is in a folder's place, nor a folder in its own. */
function isFree(top: string, file: string, removed: Set<string>): boolean {
  for (const folder of foldersOf(file).map((name) => name.slice(0, -1))) {
    const stats = statsOf(placeOf(top, folder));
    if (!stats?.isDirectory()) return !stats || removed.has(folder);
  }
  const empties = (folder: string): boolean =>
    readdirSync(placeOf(top, folder), 'latin1').every((name) => {
      const inner = `${folder}/${name}`;
      return statsOf(placeOf(top, inner))?.isDirectory() ? empties(inner) : removed.has(inner);
    });
  return !statsOf(placeOf(top, file))?.isDirectory() || empties(file);
}

function remove(top: string, file: string, isSpared: (folder: string) => boolean): void {
  const isReached = wayChecker(top);
  if (isReached(file) && !statsOf(placeOf(top, file))?.isDirectory())
    rmSync(placeOf(top, file), { force: true });
  for (const folder of foldersOf(file).reverse()) {
    if (!isReached(`${folder}.`)) continue;
    if (isSpared(folder) || readdirSync(placeOf(top, folder)).length > 0) return;
    rmdirSync(placeOf(top, folder));
  }
}

function write(top: string, file: string, { mode }: Version, content: Buffer): void {
  const folder = foldersOf(file).at(-1) ?? '';
  const [place, draft] = [placeOf(top, file), placeOf(top, folder + DRAFT)];
  mkdirSync(placeOf(top, folder), { recursive: true });
  rmSync(draft, { force: true });
  if (mode === null) symlinkSync(content, draft);
  else {
    writeFileSync(draft, content, { flag: 'wx', mode: 0o600 });
    chmodSync(draft, mode);
  }
  if (statsOf(place)?.isDirectory()) rmSync(place, { recursive: true });
  renameSync(draft, place);
}

/** Reads the contents a slice at a time, so that a large restore takes little memory. */
async function* withContents<Step extends { file: string; to: Version }>(
  store: SnapshotStore,
  steps: Step[],
): AsyncGenerator<[Step, Buffer]> {
  const sizes = await sizesOf(store, steps);
  for (let start = 0, end = 0; start < steps.length; start = end) {
    for (let bytes = 0; end < steps.length && end - start < SLICE.files && bytes < SLICE.bytes; end++)
      bytes += sizes[end] ?? 0;
    const slice = steps.slice(start, end);
    const output = await store.git().bytes(['cat-file', '--batch'], undefined, namesOf(slice));
    let at = 0;
    for (const [index, step] of slice.entries()) {
      const begin = output.indexOf('\n', at) + 1;
      at = begin + (sizes[start + index] ?? 0) + 1;
      yield [step, output.subarray(begin, at - 1)];
    }
  }
}

/** Throws if the store lacks one of the contents. */
export async function sizesOf(
  store: SnapshotStore,
  steps: Pick<Difference, 'file' | 'to'>[],
): Promise<number[]> {
  const wanted = steps.filter(({ to }) => to);
  if (wanted.length === 0) return [];
  const sizes = await store.git().feed(['cat-file', '--batch-check=%(objectsize)'], namesOf(wanted));
  return sizes.split('\n').map((size, at) => {
    if (/^\d+$/.test(size)) return Number(size);
    throw new GenieError(
      'not_found',
      `The saved content of ${shownPath(wanted[at]?.file ?? '')} is missing from ${store.folder}. Choose another checkpoint.`,
    );
  });
}

function namesOf(steps: Pick<Difference, 'to'>[]): string {
  return steps.map(({ to }) => `${to?.blob ?? ''}\n`).join('');
}
