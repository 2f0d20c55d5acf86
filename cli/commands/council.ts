import { existsSync } from 'node:fs';
import { SPECIALIST_NAMES, type CouncilReport } from '../../protocol/council';
import { GenieError } from '../../protocol/errors';
import type { Params } from '../../protocol/methods';
import { providerOption, textArgument } from '../arguments';
import { command, type Family } from '../command';
import { isLost, type Session } from '../session';

type Flags = Pick<Params<'council/ask'>, 'members' | 'provider'>;

export const register: Family = (program, session) => {
  command(
    program,
    'council <question>',
    'ask ten read-only specialists, and get a report',
    'council "Should sessions move to Redis?"',
    'council - --members sentinel,operator < proposal.md',
  )
    .option(
      '--members <a,b>',
      `only some of: ${SPECIALIST_NAMES.join(', ')}`,
      (list: string, earlier: string[] | undefined) => [...(earlier ?? []), ...list.split(/[,\s]/)],
    )
    .addOption(providerOption('--provider <provider>', "the members' provider"))
    .action(async (question: string, { members, provider }: Flags) => {
      const { out, env } = session;
      const result = await ask(session, { question: await textArgument(question), members, provider, env });
      const ok = result.synthesis !== null;
      out.result({ ok, ...result }, () => [result.report.trimEnd()]);
      for (const warning of result.warnings) out.warn(warning);
      if (result.path !== null) out.note(`Saved to ${result.path}`);
      if (!ok) process.exitCode = 1;
    });
};

async function ask(session: Session, params: Params<'council/ask'>): Promise<CouncilReport> {
  const client = await session.connect();
  client.onEvent((event) => {
    if (event.type !== 'council') return;
    const { finished, total, text } = event.progress;
    session.out.note([{ text: `[${finished}/${total}]`, color: 'dim' }, ` ${text}`]);
  });
  try {
    return await client.request('council/ask', params);
  } catch (error) {
    if (!isLost(error)) throw error;
    session.close();
    // The next controller removes the members as it starts.
    if (!existsSync(session.paths.stopMarker)) await session.request('controller/status', {});
    throw new GenieError(
      'controller_lost',
      'The controller went away, which ended the council. Any answers so far are in .genie/council/. Ask again for a full report.',
    );
  }
}
