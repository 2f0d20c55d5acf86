import type { Command } from 'commander';
import type { Warnings } from '../../protocol/methods/define';
import type { TeamStatus } from '../../protocol/runs';
import { collect, optionalText } from '../arguments';
import { command } from '../command';
import { newRequestId, type Session } from '../session';
import { followTeam, printStatus } from './follow';
import { ALLOW_FILE, ALLOW_OMITTED, ALLOW_OUTSIDE, NEW_FILES } from './options';
import { waitable, type WaitFlags } from './waiting';

interface ContinueFlags extends WaitFlags {
  reloadWish?: boolean;
  allowOutside?: boolean;
  allowOmitted?: boolean;
  skip?: string[];
  allowFile?: string[];
  open?: string[];
  message?: string;
}

type Reply = TeamStatus & Partial<Warnings>;

interface PrFlags {
  title?: string;
  summary?: string;
  draft?: boolean;
  newFiles?: boolean;
  message?: string;
  allowFile?: string[];
}

/** The verbs of `genie team` that steer its way to a pull request. */
export function addRunVerbs(teams: Command, session: Session): void {
  function warnOf({ warnings = [] }: Reply): void {
    for (const warning of warnings) session.out.warn(warning);
  }

  async function show(status: Reply, flags: WaitFlags): Promise<void> {
    warnOf(status);
    if (flags.wait) await followTeam(session, status.team, flags);
    else printStatus(session, status);
  }

  waitable(
    command(
      teams,
      'continue [team]',
      'go on after blocked, keeping what is merged',
      'team continue auth-fix --skip 3',
    ),
  )
    .option('--reload-wish', 'read the wish file again')
    .option(...ALLOW_OUTSIDE)
    .option(...ALLOW_OMITTED)
    .option('--skip <group>', 'leave this group out; may be repeated', collect)
    .option(...ALLOW_FILE)
    .option('--open <entry>', 'open what the sandbox refused, for this repository; may be repeated', collect)
    .option('--message <text>', 'the commit message that it waits for; - reads it from standard input')
    .action(async (team: string | undefined, flags: ContinueFlags) => {
      const { reloadWish, allowOutside, allowOmitted, skip, allowFile, open, message } = flags;
      const status = await session.requestOnce('runs/continue', {
        team,
        reloadWish,
        allowOutside,
        allowOmitted,
        skip,
        allowFiles: allowFile,
        open,
        message: await optionalText(message),
      });
      await show(status, flags);
    });

  command(teams, 'pr [team]', 'open the pull request now, or bring it up to date', 'team pr auth-fix')
    .option('--title <text>', "its title (default: worded from the work, in the repository's convention)")
    .option('--summary <text>', 'what changed and why, for its description; - reads it from standard input')
    .option('--draft', 'make it a draft')
    .option(
      '--message <text>',
      'without a wish: the commit message for what is uncommitted; - reads it from standard input',
    )
    .option(...NEW_FILES)
    .option(...ALLOW_FILE)
    .action(
      async (team: string | undefined, { title, summary, draft, message, newFiles, allowFile }: PrFlags) => {
        const status = await session.request('runs/pr', {
          team,
          title,
          draft,
          newFiles,
          summary: await optionalText(summary),
          message: await optionalText(message),
          allowFiles: allowFile,
        });
        warnOf(status);
        printStatus(session, status, {}, status.phase === 'blocked' && status.pr === null);
      },
    );

  waitable(
    command(
      teams,
      'revise <team>',
      'have changes made, onto the same pull request',
      'team revise auth-fix "Log the refresh"',
      'team revise auth-fix --ci',
    ),
  )
    .argument('[text]', 'what to change; - reads it from standard input')
    .option('--ci', "fix the pull request's failed checks")
    .action(
      async (team: string, text: string | undefined, { ci, ...flags }: WaitFlags & { ci?: boolean }) => {
        const params = { requestId: newRequestId(), team, text: await optionalText(text), ci };
        await show(await session.request('runs/revise', params), flags);
      },
    );
}
