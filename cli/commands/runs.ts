import type { CleanReport } from '../../protocol/methods/runs';
import { plural } from '../../protocol/text';
import { command, type Family } from '../command';
import type { Line } from '../output';
import { followTeam, printStatus } from '../runs/follow';
import { GROUP, RUN_TEAM, WAIT } from '../runs/options';

export const register: Family = (program, session) => {
  command(program, 'status [team]', "show where a team's wish stands", 'status auth-fix', 'status --wait')
    .option(...WAIT)
    .action(async (team: string | undefined, { wait }: { wait?: boolean }) => {
      const status = await session.request('runs/status', { team });
      if (wait) await followTeam(session, status.team);
      else printStatus(session, status);
    });

  command(program, 'work', 'dispatch a group that is ready', 'work 2', 'work auth-bug#2')
    .argument('<group>', GROUP)
    .option(...RUN_TEAM)
    .action(async (group: string, { team }: { team?: string }) => {
      printStatus(session, await session.requestOnce('runs/work', { group, team }));
    });

  command(program, 'reset', 'put a group back to start afresh; its work is saved', 'reset 2 --team auth-fix')
    .argument('<group>', GROUP)
    .option(...RUN_TEAM)
    .action(async (group: string, { team }: { team?: string }) => {
      const { status, rescue } = await session.requestOnce('runs/reset', { group, team });
      printStatus(session, status, { rescue });
      if (rescue && !session.out.json) session.out.result(null, () => ['', rescue]);
    });

  command(
    program,
    'clean',
    'remove teams whose pull request is merged, and agents stopped for a week',
    'clean --dry-run',
  )
    .option('--dry-run', 'only say what would go')
    .action(async ({ dryRun = false }: { dryRun?: boolean }) => {
      const report = await session.request('runs/clean', { dryRun });
      session.out.result({ ok: true, dryRun, ...report }, () => cleanLines(report, dryRun));
    });
};

function cleanLines({ teams, agents, kept, freedBytes }: CleanReport, dryRun: boolean): Line[] {
  const keptLines = kept.map(({ name, reason }) => `Kept team "${name}": ${reason}`);
  if (teams.length + agents.length === 0) return [...keptLines, 'Nothing to clean.'];
  const [remove, free] = dryRun ? ['Would remove', 'Would free'] : ['Removed', 'Freed'];
  return [
    ...teams.map(({ name, pr }) => `${remove} team "${name}" (${pr} is merged)`),
    ...(agents.length > 0
      ? [`${remove} ${plural(agents.length, 'stopped agent')}: ${agents.join(', ')}`]
      : []),
    ...keptLines,
    `${free} ${(freedBytes / 2 ** 20).toFixed(1)} MB.`,
  ];
}
