// Keeps a worktree's submodules at the commits that it points to, and says where that failed.
import { GenieError } from '../../../../protocol/errors';
import { oneLine } from '../../../../protocol/text';
import type { Git } from '../run';
import { gitFoldersOf } from '../workspace';
import { hasSubmodules, submodulesOf } from './declared';
import { readRecord, saveRecord, type Lack } from './record';
import { clearDeparting, updateSubmodules, type UpdateOptions } from './update';

/** Checks out the submodules of a worktree in which nobody has been yet. */
export function addSubmodules(git: Git): Promise<void> {
  return update(git, { isNew: true });
}

/** Finishes what a kill cut short, and follows the pointers that somebody else's merge has moved. */
export function catchUpSubmodules(git: Git): Promise<void> {
  return update(git, {});
}

/**
 * Runs a command that brings the change in `range` to the worktree, and takes the submodules along. `force` is for a
 * checkout in which nobody works, and holds for it from then on.
 */
export async function withSubmodules<T>(
  git: Git,
  range: string,
  options: { force: boolean },
  move: () => Promise<T>,
): Promise<T> {
  const record = await readRecord(git);
  const force = options.force || record?.isDisposable === true;
  if (force && !record?.isDisposable)
    await saveRecord(git, { isDisposable: true, lacks: record?.lacks ?? [] });
  const before = hasSubmodules(git) ? await submodulesOf(git) : [];
  await clearDeparting(git, before, range, { force });
  try {
    return await move();
  } finally {
    // A merge that stops at a conflict has moved the other pointers all the same.
    await update(git, { before });
  }
}

/** A sentence for each submodule that is not at its commit. */
export async function submoduleWarnings(git: Git): Promise<string[]> {
  return ((await readRecord(git))?.lacks ?? []).map(
    (lack) =>
      `${describe(lack)} If the team needs it, run 'git submodule update --init --recursive' in your own checkout, from which genie takes it.`,
  );
}

/** Throws if a submodule is not what the work says it is, after one more try. */
export async function checkSubmodules(git: Git): Promise<void> {
  const vital = async (): Promise<Lack[]> =>
    ((await readRecord(git))?.lacks ?? []).filter(({ isVital }) => isVital);
  if ((await vital()).length === 0) return;
  await update(git, { known: [] });
  const lacks = await vital();
  if (lacks.length === 0) return;
  const remedy =
    "Point it to a commit that its remote has, or have that commit fetched into the main checkout's submodule.";
  throw new GenieError('setup_failed', [...lacks.map(describe), remedy].join('\n'));
}

async function update(git: Git, options: Partial<UpdateOptions>): Promise<void> {
  const { isDisposable = false, lacks: known = [] } = (await readRecord(git)) ?? {};
  if (!hasSubmodules(git) && known.length === 0) return;
  const { gitDir, commonDir } = await gitFoldersOf(git);
  // The main checkout's are the user's.
  if (gitDir === commonDir) return;
  const defaults = { isNew: false, force: isDisposable, known, before: [] };
  await saveRecord(git, { isDisposable, lacks: await updateSubmodules(git, { ...defaults, ...options }) });
}

function describe({ folder, commit, reason }: Lack): string {
  return `The submodule ${oneLine(folder, 200)} could not be checked out at ${commit.slice(0, 8)}: ${oneLine(reason, 900)}.`;
}
