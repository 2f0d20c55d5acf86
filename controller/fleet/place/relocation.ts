// Brings the rows and the repositories in line with where the home is now.
import path from 'node:path';
import { In, Not, type DataSource } from 'typeorm';
import { messageOf } from '../../../protocol/errors';
import type { GeniePaths } from '../../../protocol/paths';
import { Agent } from '../../entities/agent';
import { Team } from '../../entities/team';
import { Worktree } from '../../entities/worktree';
import { LaunchFiles } from '../../state/agents/launch-files';
import { isFolder, isWithin } from '../../support/files';
import type { Log } from '../../support/log';
import { repairMovedWorktree } from '../../system/git/moved-worktree';
import { Git } from '../../system/git/run';
import { settleAbsent } from '../data/catch-up';
import { forgetOriginal, originalsOf } from './copies';
import { writeHomePath } from './home-path';
import type { Whereabouts } from './whereabouts';

interface Home {
  db: DataSource;
  paths: GeniePaths;
  host: string;
  log: Log;
}

/** The move is recorded last, so that the next controller finishes one that was cut short. */
export async function relocate(home: Home, { hasMoved, earlier, succeeds }: Whereabouts): Promise<void> {
  const { db, paths, host, log } = home;
  // Also long after a move, because a backup from before it may have been restored.
  for (const former of earlier) await moveRows(home, path.join(former, 'worktrees'));
  if (succeeds.length > 0) {
    const own = { host, id: In(new LaunchFiles(paths).ids()), isImported: true };
    await db.manager.update(Agent, own, { isImported: false, statusDetail: null });
  }
  if (hasMoved) {
    log.info(`This GENIE_HOME takes the place of ${earlier.at(-1) ?? ''}`);
    writeHomePath(paths, { path: paths.home, earlier });
  }
  for (const original of succeeds) forgetOriginal(paths, original);
  if (originalsOf(paths).length > 0) await settleAbsent(home, false);
}

async function moveRows({ db, paths, host, log }: Home, former: string): Promise<void> {
  const { manager } = db;
  const moved = (folder: string): string => path.join(paths.worktrees, path.relative(former, folder));
  const agents = await manager.find(Agent, {
    where: { host, status: Not('killed' as const) },
    select: { id: true, cwd: true },
  });
  for (const { id, cwd } of agents.filter((agent) => isWithin(former, agent.cwd)))
    await manager.update(Agent, id, { cwd: moved(cwd) });

  const teams = await manager.findBy(Team, { host });
  for (const team of teams.filter(
    ({ worktree, rescued }) => rescued === null && isWithin(former, worktree),
  )) {
    const rows = (await manager.findBy(Worktree, { teamId: team.id })).filter((row) =>
      isWithin(former, row.path),
    );
    for (const from of new Set([team.worktree, ...rows.map((row) => row.path)])) {
      if (!isFolder(moved(from))) continue;
      await repairMovedWorktree(new Git(team.workspace), from, moved(from)).catch((error: unknown) =>
        log.error(`Could not tell ${team.workspace} that ${from} has moved`, messageOf(error)),
      );
    }
    for (const row of rows) await manager.update(Worktree, row.id, { path: moved(row.path) });
    await manager.update(Team, team.id, { worktree: moved(team.worktree) });
  }
}
