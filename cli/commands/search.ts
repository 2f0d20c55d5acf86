import type { Params } from '../../protocol/methods';
import type { SearchHit } from '../../protocol/search';
import { positiveInteger, textArgument } from '../arguments';
import { command, type Family } from '../command';
import type { Line, Span } from '../output';

type Flags = Omit<Params<'search/find'>, 'query'>;

export const register: Family = (program, session) => {
  command(
    program,
    'search',
    "search every agent's conversation",
    'search refresh token',
    `search '"no such table" -sqlite' --team auth-fix`,
  )
    .argument('<words...>', 'all must occur; "a phrase", or and -word work too')
    .option('--agent <agent>', 'only this agent')
    .option('--team <team>', 'only this team')
    .option('--all', 'add other workspaces')
    .option('-n, --limit <count>', 'how many matches to show (default: 20)', positiveInteger)
    .action(async (words: string[], { agent, team, all, limit }: Flags) => {
      const query = await textArgument(words.join(' '));
      const { hits, warnings } = await session.request('search/find', { query, agent, team, all, limit });
      for (const warning of warnings) session.out.warn(warning);
      session.out.result(hits, () => (hits.length > 0 ? hits.flatMap(linesOf) : ['No matches.']));
    });
};

function linesOf({ agent, team, role, timestamp, snippet, matches }: SearchHit): Line[] {
  const spans: Span[] = ['  '];
  let at = 0;
  for (const [start, end] of matches) {
    spans.push(snippet.slice(at, start), { text: snippet.slice(start, end), color: 'yellow' });
    at = end;
  }
  const heading: Span[] = [
    { text: team ? `${team}/${agent}` : agent, color: 'bold' },
    { text: `  ${role}${timestamp ? `  ${timestamp.replace(/\.\d+Z$/, 'Z')}` : ''}`, color: 'dim' },
  ];
  return [heading, [...spans, snippet.slice(at)]];
}
