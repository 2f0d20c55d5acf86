import { createInterface } from 'node:readline/promises';
import type { CleanReport } from '../../protocol/methods/runs';
import { plural } from '../../protocol/text';
import { command, type Family } from '../command';
import type { Line } from '../output';
import type { Session } from '../session';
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
    .option('--force', 'also remove stopped agents that can be resumed, without asking')
    .action(async ({ dryRun = false, force: isForced = false }: { dryRun?: boolean; force?: boolean }) => {
      const force = isForced || (!dryRun && (await agreesToLoseAgents(session)));
      const report = await session.request('runs/clean', { dryRun, force });
      const spared = force ? [] : report.resumable;
      session.out.result({ ok: true, dryRun, ...report }, () => [
        ...cleanLines(report, dryRun),
        ...(spared.length > 0
          ? [
              `Without --force, ${plural(spared.length, 'agent')} that can be resumed will stay: ${spared.join(', ')}`,
            ]
          : []),
      ]);
    });
};

/** False where nobody can be asked, or nothing needs asking. */
async function agreesToLoseAgents({ request, out }: Session): Promise<boolean> {
  if (!process.stdin.isTTY || !process.stderr.isTTY || out.json) return false;
  const { resumable } = await request('runs/clean', { dryRun: true });
  if (resumable.length === 0) return false;
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const question = `These stopped agents can still be resumed: ${resumable.join(', ')}. Remove them for good? [y/N] `;
  const ended = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(question), ended]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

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
