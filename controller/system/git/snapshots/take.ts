// Takes a snapshot of a checkout. It only reads the checkout and its repositories.
import path from 'node:path';
import { canonical } from '../../../../protocol/paths';
import { SNAPSHOT_LIMITS, type SnapshotLimits } from './limits';
import { Mirror } from './mirror';
import { objectsIn, packObjects, stagedObjects } from './objects';
import { repositoryAt, requireTop } from './repository';
import type { RepositoryState, Snapshot, SnapshotStore } from './store';
import { survey, type Finding } from './survey';

/** How far back a snapshot keeps a copy of the commits that no remote has. */
const KEPT_COMMITS = 20;
const MAX_KEPT_OBJECTS = 5000;
/** A store's latest checkouts stay in memory, up to this many files in all. Each counts as at least a small one. */
const REMEMBERED_FILES = { most: 200_000, least: 2000 };

/** What the last snapshot of a checkout leaves for the next. */
interface Memory {
  mirror: Mirror;
  findings: Finding[];
  snapshot: Snapshot;
}

const memories = new WeakMap<SnapshotStore, Map<string, Memory>>();

export interface TakeOptions {
  /** Called once all files have been read, so that they may change again. */
  onRead?: () => void;
  limits?: SnapshotLimits;
}

/** Saves the whole checkout that `folder` is in. */
export async function takeSnapshot(
  store: SnapshotStore,
  folder: string,
  { onRead, limits = SNAPSHOT_LIMITS }: TakeOptions = {},
): Promise<Snapshot> {
  const top = requireTop(folder);
  return store.inTurn(top, async () => {
    const known = memories.get(store) ?? new Map<string, Memory>();
    memories.set(store, known);
    const last = known.get(top);
    // After a failure, the next snapshot goes by what is on disk.
    known.delete(top);
    const earlier = last && store.has(last.snapshot.id) ? last : undefined;
    const plan = { outer: repositoryAt(top), earlier: earlier?.findings ?? [], closed: store.closed, limits };
    const mirror = earlier?.mirror ?? (await Mirror.open(store, top, limits));
    const [touched, findings] = await Promise.all([mirror.touched(), survey(plan)]);
    const lists = findings.flatMap(({ index, untracked }) => [index.tracked, untracked]);
    const unheld = await mirror.follow(lists, touched);
    onRead?.();

    const files = await mirror.seal();
    const repositories: RepositoryState[] = [];
    for (const finding of findings) repositories.push(await stateOf(store, finding, earlier, limits));
    const leftOut = [...findings.flatMap((finding) => finding.leftOut), ...unheld];
    const snapshot = store.write({
      ...files,
      prefix: path.relative(top, canonical(folder)),
      repositories,
      leftOut,
    });
    known.set(top, { mirror, findings, snapshot });
    forgetOldest(known);
    return snapshot;
  });
}

/** For when files of the store were removed. */
export function forgetCheckouts(store: SnapshotStore): void {
  memories.delete(store);
}

function forgetOldest(known: Map<string, Memory>): void {
  let files = 0;
  for (const [top, { mirror }] of [...known].reverse()) {
    if (files > REMEMBERED_FILES.most) known.delete(top);
    files += Math.max(mirror.size, REMEMBERED_FILES.least);
  }
}

async function stateOf(
  store: SnapshotStore,
  finding: Finding,
  earlier: Memory | undefined,
  limits: SnapshotLimits,
): Promise<RepositoryState> {
  const { repository, head, branch, operation, index } = finding;
  const { folder, link } = repository;
  const before = earlier?.findings.find((other) => other.repository.folder === folder);
  const saved = earlier?.snapshot.repositories.find((other) => other.folder === folder);
  const hasSameObjects = saved?.head === head && before?.index.listing.equals(index.listing);
  return {
    folder,
    head,
    branch,
    operation,
    index: saved && before?.index === index ? saved.index : await saveIndex(store, finding),
    pack: hasSameObjects ? saved.pack : await saveObjects(store, finding, limits),
    link,
  };
}

async function saveIndex(
  store: SnapshotStore,
  { index: { file } }: Finding,
): Promise<RepositoryState['index']> {
  if (!file) return null;
  const shared: Record<string, string> = {};
  for (const [name, bytes] of file.shared) shared[name] = await store.writePart(bytes);
  return { part: await store.writePart(file.bytes), modifiedMs: file.modifiedMs, shared };
}

/** The staged contents and, where they are small enough, the latest commits. Older ones stay in git's reflog. */
async function saveObjects(
  store: SnapshotStore,
  { repository, head, index }: Finding,
  { fileBytes }: SnapshotLimits,
): Promise<string | null> {
  const staged = await stagedObjects(repository, head, index.listing);
  const recent = head === null ? [] : await recentObjects(repository, head);
  const all =
    recent.length > 0 ? await packObjects(store, repository, [...staged, ...recent], fileBytes) : null;
  return all ?? packObjects(store, repository, staged, fileBytes);
}

async function recentObjects(repository: Finding['repository'], head: string): Promise<string[]> {
  const args = ['rev-list', '--first-parent', `--max-count=${KEPT_COMMITS}`, head, '--not', '--remotes'];
  const oldest = (await repository.git.run(args)).split('\n').at(-1);
  if (!oldest) return [];
  // A first commit or an import brings every file along.
  for (const boundary of [`${oldest}^@`, oldest]) {
    const objects = await objectsIn(repository, [head, '--not', boundary, '--remotes']);
    if (objects.length <= MAX_KEPT_OBJECTS) return objects;
  }
  return [];
}
