// Keeps a team with its wish when the wish's folder is renamed.
import { existsSync } from 'node:fs';
import type { Team } from '../../entities/team';
import type { FrozenWish } from '../../entities/wish-run';
import type { Teams } from '../../state/teams/teams';
import type { WishEngine } from './engine';
import { listWishes, readWish, type LoadedWish } from './files';

export interface MovedWishDependencies {
  teams: Teams;
  engine: WishEngine;
}

/** Points each unfinished team of the workspace whose wish's file is gone at the wish that took its place. */
export async function followMovedWishes(
  { teams, engine }: MovedWishDependencies,
  workspace: string,
): Promise<void> {
  const runs = engine.unfinished().filter(({ team }) => team.workspace === workspace);
  for (const current of runs) {
    const { team, wish } = current;
    if (!wish || existsSync(wish.file)) continue;
    const taken = runs.map((other) => other.wish?.file);
    const moved = successorOf(wish, await wishesOf(teams, team), taken);
    if (!moved) continue;
    // The team first: a crash in between leaves the file missing, so that this is done again.
    await teams.update(team, { wish: moved.slug });
    await engine.apply(current, [], { wish: { ...wish, file: moved.file } });
  }
}

async function wishesOf(teams: Teams, team: Team): Promise<LoadedWish[]> {
  const read = await Promise.allSettled(listWishes(teams.checkoutsOf(team)).map(readWish));
  return read.flatMap((each) => (each.status === 'fulfilled' ? each.value : []));
}

/** The only wish with the same text; else, since it may have been edited, the only free one with the same title. */
function successorOf(
  frozen: FrozenWish,
  wishes: LoadedWish[],
  taken: (string | undefined)[],
): LoadedWish | undefined {
  const same = wishes.filter(({ text }) => text === frozen.text);
  const namesakes = wishes.filter(({ wish, file }) => wish.title === frozen.title && !taken.includes(file));
  const candidates = same.length > 0 ? same : namesakes;
  return candidates.length === 1 ? candidates[0] : undefined;
}
