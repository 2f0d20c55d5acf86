import { textArgument } from '../arguments';
import { command, type Family } from '../command';
import { newRequestId } from '../session';

export const register: Family = (program, session) => {
  command(
    program,
    'done',
    'as an agent, signal that your work is finished',
    'done --summary "Backlog is empty"',
  )
    .option('--summary <text>', 'what you did; - reads it from standard input')
    .action(async ({ summary }: { summary?: string }) => {
      const result = await session.request('signals/done', {
        requestId: newRequestId(),
        summary: summary === undefined ? undefined : await textArgument(summary),
      });
      session.out.result({ ok: true, ...result }, () => [result.message]);
    });
};
