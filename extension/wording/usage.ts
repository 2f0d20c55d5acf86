import {
  atLeast,
  estimateNotes,
  formatCost,
  formatCount,
  totalTokens,
  type UsageRow,
} from '../../protocol/usage';

/** The total, each team with its agents, then the agents without a team. */
export function usageReport(heading: string, rows: UsageRow[], warnings: string[] = []): string {
  if (rows.length === 0) return `${heading}\n\nNo tokens were used.\n`;
  const agentsOf = (members: UsageRow[], indent: string): string[][] =>
    members.map((row) => [indent + row.agent, row.model ?? '', ...sumsOf([row])]);
  const ofTeam = (name: string | null): UsageRow[] => rows.filter(({ team }) => team === name);
  const teams = [...new Set(rows.flatMap(({ team }) => team ?? []))];
  const lines = [
    ['', 'Model', 'Tokens', 'Cost'],
    ...teams.flatMap((team) => [
      [`Team ${team}`, '', ...sumsOf(ofTeam(team))],
      ...agentsOf(ofTeam(team), '  '),
    ]),
    ...agentsOf(ofTeam(null), ''),
    ['Total', '', ...sumsOf(rows)],
  ];
  const notes = [
    'Costs are at API prices. Tokens include cache reads and writes.',
    ...estimateNotes(rows),
    ...warnings,
  ];
  return `${heading}\n\n${aligned(lines)}\n\n${notes.join('\n')}\n`;
}

function sumsOf(rows: UsageRow[]): string[] {
  const isLowerBound = rows.some((row) => row.usageIsLowerBound);
  const tokens = atLeast(isLowerBound, formatCount(rows.reduce((sum, row) => sum + totalTokens(row), 0)));
  const costs = rows.flatMap(({ costUsd }) => costUsd ?? []);
  if (costs.length === 0) return [tokens, 'no known price'];
  const cost = formatCost(
    costs.reduce((sum, usd) => sum + usd, 0),
    rows.some((row) => row.costIsEstimate),
  );
  return [tokens, atLeast(isLowerBound || costs.length < rows.length, cost)];
}

/** Two columns of names, then numbers. */
function aligned(lines: string[][]): string {
  const widths: number[] = [];
  for (const cells of lines)
    cells.forEach(({ length }, column) => (widths[column] = Math.max(widths[column] ?? 0, length)));
  const pad = (cell: string, column: number): string =>
    column < 2 ? cell.padEnd(widths[column] ?? 0) : cell.padStart(widths[column] ?? 0);
  return lines.map((cells) => cells.map(pad).join('   ')).join('\n');
}
