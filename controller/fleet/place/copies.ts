// A copy of a home names the original's processes, worktrees and branches. It sets aside the files through which it
// could reach them, which leaves it with the rows of agents and teams that are another home's.
import { mkdirSync, renameSync, rmSync } from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { dropHeld } from '../../../protocol/held-place';
import type { GeniePaths } from '../../../protocol/paths';
import { readJson, replaceFile } from '../../support/files';
import { namesIn } from '../../support/folders';

const originalSchema = z.object({ path: z.string(), id: z.string() });

/** The home that this one was copied from. */
export type Original = z.output<typeof originalSchema>;

/** Folders, and the names in each that belong to an agent or a team. */
const BELONGINGS = [
  ['controller/agents', /./],
  ['controller/native-teams', /./],
  ['controller/kept-rules', /./],
  ['controller', /^team-.+\.json$/],
  ['teams', /\.json$/],
] as const;

/** There are several in a copy of a copy. */
export function originalsOf(paths: GeniePaths): Original[] {
  return namesIn(asideFolder(paths)).flatMap(
    (id) => originalSchema.safeParse(readJson(path.join(asideFolder(paths), id, 'original.json'))).data ?? [],
  );
}

/** Safe to repeat. The copy gets an id of its own when one is next asked for. */
export function setAside(paths: GeniePaths, original: Original): void {
  const aside = path.join(asideFolder(paths), original.id);
  replaceFile(path.join(aside, 'original.json'), JSON.stringify(original));
  moveBelongings(paths.home, aside);
  const spooled = namesIn(paths.spool).map((name) => path.join(paths.spool, name));
  for (const file of [path.join(paths.controller, 'tmux.json'), paths.homeId, ...spooled])
    rmSync(file, { force: true });
  dropHeld(paths);
}

/** Makes this home the original's successor. Safe to repeat. */
export function takeBack(paths: GeniePaths, original: Original): void {
  moveBelongings(path.join(asideFolder(paths), original.id), paths.home);
  replaceFile(paths.homeId, JSON.stringify(original.id));
}

export function forgetOriginal(paths: GeniePaths, { id }: Original): void {
  rmSync(path.join(asideFolder(paths), id), { recursive: true, force: true });
}

export function agentIdsOf(paths: GeniePaths, { id }: Original): string[] {
  return namesIn(path.join(asideFolder(paths), id, 'controller/agents'));
}

/** What every command warns of in a copy. */
export function copyNotice(paths: GeniePaths): string | undefined {
  const originals = originalsOf(paths).map((original) => original.path);
  if (originals.length === 0) return undefined;
  return `${paths.home} is a copy of the GENIE_HOME ${originals.join(' and ')}. The agents and teams from there stay with the original, and nothing here touches them. To move them here, delete the original; to keep the two apart for good, delete ${asideFolder(paths)}. Then run 'genie controller restart'.`;
}

function asideFolder({ controller }: GeniePaths): string {
  return path.join(controller, 'copied');
}

function moveBelongings(from: string, to: string): void {
  for (const [folder, pattern] of BELONGINGS) {
    for (const name of namesIn(path.join(from, folder)).filter((each) => pattern.test(each))) {
      const target = path.join(to, folder, name);
      mkdirSync(path.dirname(target), { recursive: true, mode: 0o700 });
      rmSync(target, { recursive: true, force: true });
      renameSync(path.join(from, folder, name), target);
    }
  }
}
