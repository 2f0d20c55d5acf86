import type { Params } from '../../protocol/methods';
import { atLeast, estimateNotes, formatCost, formatCount, type UsageRow } from '../../protocol/usage';
import { command, type Family } from '../command';
import type { Line } from '../output';
import { table } from '../table';

const COUNTS = ['inputTokens', 'outputTokens', 'cacheReadTokens', 'cacheWriteTokens'] as const;

export const register: Family = (program, session) => {
  command(program, 'usage', 'show tokens and estimated cost', 'usage', 'usage --team auth-fix --since 2h')
    .option('--agent <agent>', 'only this agent')
    .option('--team <team>', 'only this team')
    .option('--all', 'add other workspaces')
    .option('--since <time>', 'only from then on: an ISO date or time, or a span such as 30m, 2h or 7d')
    .action(async ({ agent, team, all, since }: Params<'usage/report'>) => {
      const { rows, warnings } = await session.request('usage/report', { agent, team, all, since });
      for (const warning of warnings) session.out.warn(warning);
      session.out.result(rows, () =>
        rows.length > 0 ? [...report(rows), ...estimateNotes(rows)] : ['No tokens used.'],
      );
      if (rows.length === 0 && !all && (agent ?? team) === undefined)
        session.out.hint("That is for this workspace. 'genie usage --all' adds the others.");
    });
};

function report(rows: UsageRow[]): Line[] {
  const lines = rows.map((row) => [row.agent, row.team ?? '(genie)', row.model ?? '-', ...sums([row])]);
  for (const team of new Set(rows.map((row) => row.team))) {
    const members = rows.filter((row) => row.team === team);
    if (team !== null && members.length > 1 && members.length < rows.length) {
      lines.push(['Total', team, '', ...sums(members)]);
    }
  }
  if (rows.length > 1) lines.push(['Total', '', '', ...sums(rows)]);
  return table(['AGENT', 'TEAM', 'MODEL', 'INPUT', 'OUTPUT', 'CACHE READ', 'CACHE WRITE', 'COST'], lines);
}

function sums(rows: UsageRow[]): string[] {
  const counts = COUNTS.map((kind) => formatCount(rows.reduce((sum, row) => sum + row[kind], 0)));
  const costs = rows.flatMap((row) => row.costUsd ?? []);
  const cost = formatCost(
    costs.reduce((sum, usd) => sum + usd, 0),
    rows.some((row) => row.costIsEstimate),
  );
  const isLowerBound = costs.length < rows.length || rows.some((row) => row.usageIsLowerBound);
  return [...counts, costs.length === 0 ? '-' : atLeast(isLowerBound, cost)];
}
