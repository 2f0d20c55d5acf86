import { createInterface } from 'node:readline/promises';
import { agentsGoingWith, howMerged } from '../../protocol/endings';
import type { CleanReport } from '../../protocol/methods/runs';
import { megabytes, plural } from '../../protocol/text';
import { command, type Family } from '../command';
import type { Line } from '../output';
import type { Session } from '../session';
import { followTeam, printStatus } from '../runs/follow';
import { GROUP, RUN_TEAM } from '../runs/options';
import { trashLines } from '../runs/trash-lines';
import { waitable, type WaitFlags } from '../runs/waiting';

interface CleanOptions {
  dryRun?: boolean;
  force?: boolean;
  unsaved?: boolean;
}

export const register: Family = (program, session) => {
  waitable(
    command(
      program,
      'status [team]',
      "show where a team's wish stands, or what a team without one has changed",
      'status auth-fix',
      'status --wait --until green',
    ),
  ).action(async (team: string | undefined, flags: WaitFlags) => {
    const status = await session.request('runs/status', { team, fresh: !flags.wait });
    if (flags.wait) await followTeam(session, status.team, flags);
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
    'remove merged teams and long-stopped agents, and free the trash',
    'clean --dry-run',
  )
    .option('--dry-run', 'only say what would go')
    .option('--force', 'also remove stopped agents that can be resumed, without asking')
    .option('--unsaved', 'also delete the unsaved work in the trash, for good')
    .action(async ({ dryRun = false, force: isForced = false, unsaved }: CleanOptions) => {
      const force = dryRun ? isForced : await agreedForce(session, isForced);
      if (force === null) {
        session.out.note('Nothing was removed.');
        return;
      }
      const report = await session.request('runs/clean', { dryRun, force, unsaved });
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

/**
 * Names the agents that would end with their teams and, on a terminal, asks. Gives whether agents that can be resumed
 * go too, or null if nothing is to be removed.
 */
async function agreedForce({ request, out }: Session, isForced: boolean): Promise<boolean | null> {
  if (out.json) return isForced;
  const canAsk = out.mayAsk && !isForced && process.stdin.isTTY && process.stderr.isTTY;
  const { teams, resumable } = await request('runs/clean', { dryRun: true, force: isForced || canAsk });
  for (const line of agentsGoingWith(teams)) out.note(line);
  if (!canAsk) return isForced;
  const question = `These stopped agents can still be resumed: ${resumable.join(', ')}. Remove them for good?`;
  if (resumable.length > 0 && (await agrees(question))) return true;
  const going = teams.filter(({ agents }) => !agents.some((name) => resumable.includes(name)));
  return going.some(({ agents }) => agents.length > 0) && !(await agrees('Go on?')) ? null : false;
}

async function agrees(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `), ended]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}

function cleanLines({ teams, agents, kept, trash, freedBytes }: CleanReport, dryRun: boolean): Line[] {
  const keptLines = [
    ...kept.map(({ name, reason }) => `Kept team "${name}": ${reason}`),
    ...trashLines(trash, dryRun),
  ];
  if (teams.length + agents.length + trash.freed.length === 0) return [...keptLines, 'Nothing to clean.'];
  const [remove, free] = dryRun
    ? ['Would remove', teams.length > 0 ? 'Would free up to' : 'Would free']
    : ['Removed', 'Freed'];
  return [
    ...teams.flatMap((team) => {
      const members = team.agents.length > 0 ? `, with its agents ${team.agents.join(', ')}` : '';
      return [`${remove} team "${team.name}" (${howMerged(team)})${members}`, ...team.rescued];
    }),
    ...(agents.length > 0
      ? [`${remove} ${plural(agents.length, 'stopped agent')}: ${agents.join(', ')}`]
      : []),
    ...keptLines,
    `${free} ${megabytes(freedBytes)}.`,
  ];
}
