import { GenieError } from '../../protocol/errors';
import type { TrashEntry } from '../../protocol/methods/rescue';
import { megabytes } from '../../protocol/text';
import { command, group, type Family } from '../command';
import type { Span } from '../output';
import { fields, table } from '../table';

const HEADINGS = ['NAME', 'WORKTREE', 'REMOVED', 'SIZE', 'UNSAVED'];

export const register: Family = (program, session) => {
  const rescue = group(
    program,
    'rescue',
    'get work back from removed worktrees',
    'rescue ls',
    'rescue restore auth-fix',
  );

  command(
    rescue,
    'ls [team]',
    'list the removed worktrees that hold unsaved work',
    'rescue ls',
    'rescue ls auth-fix --all',
  )
    .option('--all', 'add those in which genie found none')
    .action(async (team: string | undefined, { all }: { all?: boolean }) => {
      const entries = await session.request('rescue/list', { team, all });
      const none = all
        ? 'The trash has nothing.'
        : "The trash has no unsaved work. 'genie rescue ls --all' lists all that it has.";
      session.out.result(entries, () =>
        entries.length === 0 ? [none] : table(HEADINGS, entries.map(rowOf)),
      );
      if (entries.length > 0) session.out.hint("Get one back with 'genie rescue restore <name>'.");
    });

  command(
    rescue,
    'restore',
    'make a new checkout of a removed worktree',
    'rescue restore auth-fix',
    'rescue restore auth-fix-2 --to ../recovered',
  )
    .argument('<name>', "a name from 'rescue ls', or a team's")
    .option('--to <folder>', 'a new or empty folder; by default one under $GENIE_HOME/restored')
    .action(async (name: string, { to }: { to?: string }) => {
      const restored = await session.requestOnce('rescue/restore', { name, to });
      session.out.result({ ok: true, ...restored }, () => [
        `Restored "${restored.name}"`,
        ...fields({ Folder: restored.folder, ...(restored.branch !== null && { Branch: restored.branch }) }),
        ...restored.notes,
      ]);
      session.out.hint(
        `The trash still has its copy. Delete that with 'genie rescue rm ${restored.name} --force'.`,
      );
    });

  command(rescue, 'rm', 'delete removed worktrees for good', 'rescue rm auth-fix-1 --force')
    .argument('<name...>', "names from 'rescue ls'")
    .option('--force', 'also if they hold unsaved work')
    .action(async (names: string[], { force = false }: { force?: boolean }) => {
      const [held] = force ? [] : (await session.request('rescue/free', { names, dryRun: true })).kept;
      if (held) {
        throw new GenieError(
          'unsaved_work',
          `"${held.name}" holds unsaved work: ${held.unsaved ?? 'it has not been checked yet'}. Nothing was deleted. To delete it for good, add --force.`,
        );
      }
      const report = await session.requestOnce('rescue/free', { names, unsaved: force });
      session.out.result({ ok: true, ...report }, () => [
        `Deleted ${report.freed.map(({ name }) => name).join(', ')}. Freed ${megabytes(report.freedBytes)}.`,
      ]);
    });
};

function rowOf({ name, label, removedAt, bytes, unsaved }: TrashEntry): Span[] {
  const removed = new Date(removedAt).toLocaleString('sv', { dateStyle: 'short', timeStyle: 'short' });
  return [name, label || "the team's", removed, bytes === null ? '-' : megabytes(bytes), unsaved ?? '-'];
}
