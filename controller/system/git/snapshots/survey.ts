// Asks each repository in a checkout which files count: the tracked ones, and those that it does not ignore.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { LeftOut } from '../../../../protocol/checkpoints';
import { isWithin } from '../../../support/files';
import { namesIn } from '../../../support/folders';
import { operationIn } from '../unfinished';
import { withoutCrowds, type SnapshotLimits } from './limits';
import { entriesOf, foldersOf, placeOf, rawPath, shownPath, stampOf, statsOf, wayChecker } from './paths';
import { headOf, nestedAt, type Repository } from './repository';

/** A repository's index, and what it lists. Paths start at the checkout's top. */
export interface IndexReading {
  stamp: string;
  /** Null if there is no index yet. */
  file: { bytes: Buffer; modifiedMs: number; shared: [name: string, bytes: Buffer][] } | null;
  /** As `ls-files --stage` prints it. */
  listing: Buffer;
  tracked: string[];
  submodules: string[];
}

export interface Finding {
  repository: Repository;
  head: string | null;
  branch: string | null;
  operation: string | null;
  index: IndexReading;
  untracked: string[];
  leftOut: LeftOut[];
  /** The folders with too many untracked files, each with its stamp. They are not walked again until that changes. */
  crowded: [folder: string, stamp: string][];
}

export interface SurveyPlan {
  outer: Repository;
  /** The last survey's findings. */
  earlier: Finding[];
  closed: string;
  limits: SnapshotLimits;
}

/** The findings for a repository, followed by those for the ones inside it. */
export async function survey(plan: SurveyPlan, repository = plan.outer): Promise<Finding[]> {
  const { outer, limits } = plan;
  const { folder, git, top } = repository;
  const earlier = plan.earlier.find((finding) => finding.repository.folder === folder);
  const stampAt = (inner: string): string => {
    const stats = statsOf(placeOf(top, inner));
    return stats ? stampOf(stats) : '';
  };
  const known = earlier?.crowded.filter(([inner, stamp]) => stamp !== '' && stampAt(inner) === stamp) ?? [];
  const closed = isWithin(top, plan.closed) ? [`${rawPath(path.relative(top, plan.closed))}/`] : [];
  const skipped = [...known.map(([inner]) => inner), ...closed];
  const list = ['ls-files', '-z', '--others', '--exclude-standard', ...skipped.map(excluding)];
  const [others, ignored, head, index] = await Promise.all([
    git.bytes(list, limits.deadlineMs).then(entriesOf),
    git.bytes([...list, '--ignored', '--directory'], limits.deadlineMs).then(entriesOf),
    headOf(repository),
    readIndex(repository, earlier?.index),
  ]);

  const few = withoutCrowds(others, limits.untrackedFiles);
  const crowded = [...known, ...few.crowded.map((inner): [string, string] => [inner, stampAt(inner)])];
  const untracked = few.files.map((file) => folder + file);
  // Git also names a folder that is not ignored itself, if all that it holds is.
  const holders = new Set(ignored.flatMap(foldersOf));
  const isInCrowd = (file: string): boolean => crowded.some(([inner]) => file.startsWith(inner));
  const leftOut = [
    ...ignored
      .filter((file) => !holders.has(file) && !isInCrowd(file))
      .map((file): LeftOut => ({ path: folder + file, why: 'ignored' })),
    ...crowded.map(([inner]): LeftOut => ({ path: folder + inner, why: 'crowded' })),
  ];

  const isReached = wayChecker(outer.top);
  const inside: Finding[] = [];
  for (const inner of new Set([...index.submodules, ...untracked.filter((file) => file.endsWith('/'))])) {
    const nested = isReached(`${inner}.git`) ? nestedAt(outer, inner) : null;
    if (nested && nested !== 'foreign') inside.push(...(await survey(plan, nested)));
    else if (nested || namesIn(path.join(outer.top, shownPath(inner))).length > 0)
      leftOut.push({ path: inner, why: 'repository' });
  }
  const files = untracked.filter((file) => !file.endsWith('/'));
  const operation = operationIn(repository.gitDir);
  return [{ repository, ...head, operation, index, untracked: files, leftOut, crowded }, ...inside];
}

function excluding(folder: string): string {
  return `--exclude=/${folder === '' ? '*' : shownPath(folder).replace(/[\\*?[]/g, '\\$&')}`;
}

async function readIndex({ folder, git, gitDir }: Repository, earlier?: IndexReading): Promise<IndexReading> {
  const place = path.join(gitDir, 'index');
  const stats = statsOf(place);
  if (!stats?.isFile())
    return { stamp: '', file: null, listing: Buffer.alloc(0), tracked: [], submodules: [] };
  const stamp = stampOf(stats);
  if (stamp !== '' && stamp === earlier?.stamp) return earlier;
  const [bytes, listing] = await Promise.all([readFile(place), git.bytes(['ls-files', '-z', '--stage'])]);
  const halves = namesIn(gitDir).filter((name) => {
    const id = /^sharedindex\.([\da-f]{40,})$/.exec(name)?.[1];
    return (
      id !== undefined && bytes.includes(Buffer.from(id, 'hex')) && statsOf(path.join(gitDir, name))?.isFile()
    );
  });
  const shared = await Promise.all(
    halves.map(async (name): Promise<[string, Buffer]> => [name, await readFile(path.join(gitDir, name))]),
  );
  const file = { bytes, modifiedMs: Math.floor(stats.mtimeMs), shared };
  if (earlier?.listing.equals(listing)) return { ...earlier, stamp, file };
  const [tracked, submodules]: [string[], string[]] = [[], []];
  for (const entry of entriesOf(listing)) {
    const name = folder + entry.slice(entry.indexOf('\t') + 1);
    if (entry.startsWith('160000')) submodules.push(`${name}/`);
    else tracked.push(name);
  }
  return { stamp, file, listing, tracked, submodules };
}
