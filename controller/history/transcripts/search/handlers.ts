import { GenieError } from '../../../../protocol/errors';
import type { HandlersOf } from '../../../system/rpc/handlers';
import type { Store } from '../../../system/store/store';
import { selectIndexed, type SelectionDependencies } from '../usage-selection';
import { parseQuery } from './query';
import { findPassages, isSearchable } from './search-index';

const MAX_QUERY_LENGTH = 500;
const MAX_HITS = 200;

export function searchHandlers(deps: SelectionDependencies & { store: Store }): HandlersOf<'search'> {
  const db = deps.store.db.manager;
  return {
    async 'search/find'({ query: typed, limit, ...selection }, { caller }) {
      if (typed.length > MAX_QUERY_LENGTH) {
        throw new GenieError(
          'limit_exceeded',
          `A search takes at most ${MAX_QUERY_LENGTH} characters. Use fewer words.`,
        );
      }
      if (limit > MAX_HITS) {
        throw new GenieError(
          'limit_exceeded',
          `A search shows at most ${MAX_HITS} matches. Narrow it with more words.`,
        );
      }
      const query = await parseQuery(db, typed);
      if (!(await isSearchable(db, query))) {
        throw new GenieError(
          'usage',
          'Name a word to look for. Punctuation and common words such as "the" are not indexed; ' +
            "'genie read <agent> --search <text>' finds those.",
        );
      }
      const { agents, warnings } = await selectIndexed(deps, selection, caller);
      const byId = new Map(agents.map((agent) => [agent.id, agent]));
      const found = await findPassages(db, { query, agentIds: [...byId.keys()], limit });
      const hits = found.flatMap(({ at, ...hit }) => {
        const agent = byId.get(hit.agentId);
        return agent
          ? { agent: agent.name, team: agent.team, timestamp: at?.toISOString() ?? null, ...hit }
          : [];
      });
      return { hits, warnings };
    },
  };
}
