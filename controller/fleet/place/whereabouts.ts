// Tells a home that was moved from one that was copied: after a move, nothing of it is left anywhere else.
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { canonical, geniePaths, type GeniePaths } from '../../../protocol/paths';
import { homeIdOf, storedHomeId } from '../../config/home-id';
import { namesIn } from '../../support/folders';
import { listProcesses } from '../../system/processes/table';
import { agentIdsOf, originalsOf, setAside, takeBack, type Original } from './copies';
import { readHomePath, writeHomePath } from './home-path';

/** What is left to do once the database is open. */
export interface Whereabouts {
  /** The home is not where it was, or takes an original's place. */
  hasMoved: boolean;
  /** The paths that it has had, which rows may still hold. */
  earlier: string[];
  /** The homes that it was copied from, and that are gone now. */
  succeeds: Original[];
}

/** Runs before anything reads the home's agents, and before the shims are written. */
export async function settleWhereabouts(paths: GeniePaths): Promise<Whereabouts> {
  let record = readHomePath(paths);
  if (record.path !== paths.home) {
    // A controller may have died halfway through setting things aside.
    const begun = originalsOf(paths).find((original) => original.path === record.path);
    const original = begun ?? { path: record.path, id: homeIdOf(paths) };
    if (begun ?? (await livesOn(paths, original, namesIn(paths.agents)))) {
      setAside(paths, original);
      record = { path: paths.home, earlier: [] };
    }
  }
  writeHomePath(paths, record);

  const succeeds: Original[] = [];
  for (const original of originalsOf(paths))
    if (!(await livesOn(paths, original, agentIdsOf(paths, original)))) succeeds.push(original);
  for (const original of succeeds) takeBack(paths, original);
  const known = [...record.earlier, record.path, ...succeeds.map((original) => original.path)];
  return {
    hasMoved: record.path !== paths.home || succeeds.length > 0,
    earlier: [...new Set(known)].filter((home) => home !== paths.home),
    succeeds,
  };
}

/** Whether the original is still in its place or, having moved itself, has these worktrees or agents. */
async function livesOn(paths: GeniePaths, original: Original, agentIds: string[]): Promise<boolean> {
  // A link that was left in the old place leads here.
  const there = geniePaths({ GENIE_HOME: original.path });
  if (there.home !== paths.home && storedHomeId(there) === original.id) return true;
  const worktrees = entriesOf(paths.worktrees).flatMap(entriesOf);
  if (worktrees.some(isRegisteredElsewhere)) return true;
  return (await listProcesses()).some(
    (entry) =>
      agentIds.some((id) => entry.carries(`GENIE_SESSION=${id}`)) &&
      [original.path, paths.home].every((home) => entry.carries(`GENIE_HOME=${home}`) === false),
  );
}

/** A worktree's `.git` names its record in the repository, which names the one folder that it belongs to. */
function isRegisteredElsewhere(worktree: string): boolean {
  const own = path.join(worktree, '.git');
  try {
    const record = path.resolve(worktree, readFileSync(own, 'utf8').replace('gitdir:', '').trim());
    const registered = path.resolve(record, readFileSync(path.join(record, 'gitdir'), 'utf8').trim());
    return existsSync(registered) && canonical(registered) !== canonical(own);
  } catch {
    return false;
  }
}

function entriesOf(folder: string): string[] {
  return namesIn(folder).map((name) => path.join(folder, name));
}
