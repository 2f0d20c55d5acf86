import { fateOfTeam } from '../protocol/endings';
import type { TeamLeft } from '../protocol/methods/agents';

/** What became of a lone agent's team, and what to do with the work that it holds. */
export function teamLeftLines(left: TeamLeft | undefined): string[] {
  if (!left) return [];
  const { name, holds, rescued } = left;
  const next = `Land it with 'genie team merge ${name}', propose it with 'genie team pr ${name}', or put it away with 'genie team disband ${name} --force'.`;
  return [fateOfTeam(left), ...(holds === null ? rescued : [next])];
}
