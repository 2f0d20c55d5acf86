import type { CleanReport } from '../../../protocol/methods/runs';
import type { Trash } from '../teams/trash';
import { clean, type CleanDependencies } from './clean';

/** `clean`, with the trash. The worktrees that it removes itself stay there until the next time. */
export async function cleanWithTrash(
  deps: CleanDependencies & { trash: Trash },
  workspace: string,
  options: { dryRun: boolean; force: boolean; unsaved: boolean },
): Promise<CleanReport> {
  const { trash } = deps;
  const began = new Date().toISOString();
  const freed = await trash.free({ workspace }, options);
  const report = await clean(deps, workspace, options);
  await trash.tidy();
  const added = report.teams.flatMap(({ name }) => trash.list({ team: name, all: true }));
  const stays = added.reduce((sum, { removedAt, bytes }) => sum + (removedAt >= began ? (bytes ?? 0) : 0), 0);
  return { ...report, trash: freed, freedBytes: Math.max(0, report.freedBytes - stays) + freed.freedBytes };
}
