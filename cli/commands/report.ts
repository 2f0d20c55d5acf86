import { DEFAULT_SINCE } from '../../protocol/report';
import { command, type Family } from '../command';
import { isTerminal } from '../output';
import { reportLines, type Screen } from '../report/lines';

/** For a pipe or a file, which has no size of its own. */
const USUAL_SCREEN: Screen = { rows: 40, columns: 120 };
/** The command line above the report, and the prompt below it. */
const SHELL_ROWS = 2;

export const register: Family = (program, session) => {
  command(
    program,
    'report',
    'show what needs you, how each team ended and what it cost, in every repository',
    'report',
    'report --since 3d',
  )
    .option(
      '--since <time>',
      `leave out teams that ended before: an ISO date or time, or a span such as 30m, 2h or 7d (default: ${DEFAULT_SINCE})`,
    )
    .option('--full', 'list everything, also if it takes more than a screen')
    .action(async ({ since, full }: { since?: string; full?: boolean }) => {
      const report = await session.request('report/get', { since });
      for (const warning of report.warnings) session.out.warn(warning);
      session.out.result(report, () =>
        reportLines(report, { ...screenSize(), ...(full && { rows: Infinity }) }, Date.now()),
      );
    });
};

function screenSize(): Screen {
  if (!isTerminal(1) || !process.stdout.columns) return USUAL_SCREEN;
  return { rows: process.stdout.rows - SHELL_ROWS, columns: process.stdout.columns };
}
