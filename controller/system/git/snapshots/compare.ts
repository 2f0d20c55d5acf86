import type { LeftOut } from '../../../../protocol/checkpoints';
import type { ChangedFile } from '../../../../protocol/review';
import { modeFor } from './mirror';
import { entriesOf, foldersOf, shownPath } from './paths';
import type { Snapshot, SnapshotStore } from './store';

/** A file in a snapshot. A link has no `mode`. */
export interface Version {
  blob: string;
  mode: number | null;
}

export interface Difference {
  file: string;
  from: Version | null;
  to: Version | null;
}

/** The files that the two hold differently, or that only one holds. */
export async function differences(store: SnapshotStore, from: Snapshot, to: Snapshot): Promise<Difference[]> {
  if (from.id === to.id) return [];
  const [before, after] = [versionsIn(from), versionsIn(to)];
  const found = new Map<string, Difference>();
  const args = ['diff-tree', '-r', '-z', '--no-renames', from.tree, to.tree];
  const entries = from.tree === to.tree ? [] : entriesOf(await store.git().bytes(args));
  for (let at = 0; at < entries.length; at += 2) {
    const [fromKind = '', toKind = '', fromBlob = '', toBlob = ''] = entries[at]?.slice(1).split(' ') ?? [];
    const file = entries[at + 1] ?? '';
    found.set(file, { file, from: before(file, fromKind, fromBlob), to: after(file, toKind, toBlob) });
  }
  // Git knows only whether a file is a program, so other changes of permissions are not in its answer.
  const [fromModes, toModes] = [new Map(from.modes), new Map(to.modes)];
  const others = new Set(
    [...fromModes.keys(), ...toModes.keys()].filter(
      (file) => !found.has(file) && fromModes.get(file) !== toModes.get(file),
    ),
  );
  for (const entry of others.size === 0
    ? []
    : entriesOf(await store.git().bytes(['ls-tree', '-r', '-z', to.tree]))) {
    const [, kind = '', blob = '', file = ''] = /^(\d+) blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (!others.has(file)) continue;
    const difference = { file, from: before(file, kind, blob), to: after(file, kind, blob) };
    if (difference.from?.mode !== difference.to?.mode) found.set(file, difference);
  }
  return [...found.values()];
}

/** Tells why a snapshot may lack a file that was there. Undefined if it would have held the file. */
export function gapsOf({ leftOut }: Snapshot): (file: string) => LeftOut['why'] | undefined {
  const reasons = new Map(leftOut.map(({ path, why }) => [path, why]));
  return (file) => ['', ...foldersOf(file), file].map((place) => reasons.get(place)).find(Boolean);
}

/** What changed from one to the other. A file that only became ignored, or stopped being so, did not. */
export async function changesBetween(
  store: SnapshotStore,
  from: Snapshot,
  to: Snapshot,
): Promise<ChangedFile[]> {
  const [gapBefore, gapAfter] = [gapsOf(from), gapsOf(to)];
  const found = (await differences(store, from, to)).flatMap((difference) => {
    const { file } = difference;
    const gap = difference.from ? (difference.to ? undefined : gapAfter(file)) : gapBefore(file);
    // One that has crossed the limit for its size has changed.
    if (gap && gap !== 'large') return [];
    return [{ ...difference, changed: changeOf(difference, gap === 'large') }];
  });
  return withRenames(found).sort((one, other) => one.path.localeCompare(other.path));
}

/** A file counts as renamed if it came with the very content of one that went. */
function withRenames(found: (Difference & { changed: ChangedFile })[]): ChangedFile[] {
  const gone = new Map(
    found.flatMap(({ from, changed }) =>
      from && changed.change === 'deleted' ? [[from.blob, changed]] : [],
    ),
  );
  const moved = new Set<ChangedFile>();
  const changes = found.map(({ to, changed }): ChangedFile => {
    const earlier = to && changed.change === 'added' ? gone.get(to.blob) : undefined;
    if (!earlier || moved.has(earlier)) return changed;
    moved.add(earlier);
    return { ...changed, change: 'renamed', basePath: earlier.path };
  });
  return changes.filter((changed) => !moved.has(changed));
}

export function changeOf({ file, from, to }: Difference, isInBoth = false): ChangedFile {
  const change = isInBoth || (from && to) ? 'modified' : to ? 'added' : 'deleted';
  return { path: shownPath(file), change, basePath: shownPath(file) };
}

/** For people: without the ignored files. */
export function notableGaps({ leftOut }: Snapshot): LeftOut[] {
  return leftOut.filter(({ why }) => why !== 'ignored').map(shownGap);
}

export function shownGap({ path, why }: LeftOut): LeftOut {
  return { path: path === '' ? './' : shownPath(path), why };
}

function versionsIn({
  modes,
  usualMode,
}: Snapshot): (file: string, kind: string, blob: string) => Version | null {
  const own = new Map(modes);
  return (file, kind, blob) => {
    if (kind === '000000') return null;
    return {
      blob,
      mode: kind === '120000' ? null : (own.get(file) ?? modeFor(usualMode, kind === '100755')),
    };
  };
}
