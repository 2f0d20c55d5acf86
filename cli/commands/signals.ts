import { Argument, InvalidArgumentError } from 'commander';
import type { SignalResult } from '../../protocol/methods/signals';
import { VERDICTS, type ReviewVerdict } from '../../protocol/runs';
import { optionalText, textArgument } from '../arguments';
import { command, type Family } from '../command';
import { newRequestId } from '../session';
import { GROUP, RUN_TEAM } from '../runs/options';

type DoneFlags = Partial<Record<'summary' | 'title' | 'message' | 'reason' | 'team', string>>;

export const register: Family = (program, session) => {
  const print = (result: SignalResult): void =>
    session.out.result({ ok: true, ...result }, () => [result.message]);

  command(
    program,
    'done',
    'as an agent, signal that your work is finished',
    'done --summary "Added the token table"',
  )
    .argument('[group]', `${GROUP} (default: your own assignment)`)
    .option('--summary <text>', 'what you did; - reads it from standard input')
    .option('--title <text>', "for a wish's lead: the pull request's title")
    .option('--message <text>', 'the commit message for what is uncommitted; - reads it from standard input')
    .option('--reason <text>', 'why you changed existing tests, or why nothing had to change')
    .option(...RUN_TEAM)
    .action(async (group: string | undefined, { summary, title, message, reason, team }: DoneFlags) => {
      print(
        await session.request('signals/done', {
          requestId: newRequestId(),
          group,
          team,
          summary: await optionalText(summary),
          title,
          message: await optionalText(message),
          reason: await optionalText(reason),
        }),
      );
    });

  command(
    program,
    'blocked',
    "as an agent, signal that you can't finish",
    'blocked --reason "The API key is missing"',
  )
    .argument('[group]', `${GROUP} (default: your own assignment)`)
    .requiredOption('--reason <text>', 'what is in the way; - reads it from standard input')
    .option(...RUN_TEAM)
    .action(async (group: string | undefined, { reason, team }: { reason: string; team?: string }) => {
      print(
        await session.request('signals/blocked', {
          requestId: newRequestId(),
          group,
          team,
          reason: await textArgument(reason),
        }),
      );
    });

  command(
    program,
    'verdict',
    "give a review's verdict",
    'verdict FIX-FIRST --notes "src/a.ts:12 drops the error"',
  )
    .addArgument(new Argument('<verdict>', VERDICTS.join(', ')).argParser(parseVerdict))
    .option('--notes <text>', 'the findings; - reads them from standard input')
    .option(...RUN_TEAM)
    .action(async (verdict: ReviewVerdict, { notes, team }: { notes?: string; team?: string }) => {
      print(
        await session.request('signals/verdict', {
          requestId: newRequestId(),
          verdict,
          team,
          notes: await optionalText(notes),
        }),
      );
    });
};

function parseVerdict(given: string): ReviewVerdict {
  const verdict = VERDICTS.find((known) => known === given.toUpperCase().replace(/[_ ]/, '-'));
  if (!verdict) throw new InvalidArgumentError(`Use one of: ${VERDICTS.join(', ')}.`);
  return verdict;
}
