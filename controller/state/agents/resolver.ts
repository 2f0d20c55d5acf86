import { LINK_PREFIX } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import { MAX_NAME_LENGTH } from '../../../protocol/limits';
import { oneLine } from '../../../protocol/text';
import type { Agent } from '../../entities/agent';
import { nameKey, sameName, suggestion } from '../../support/names';

/** Where a name is looked for: in the team first, then in the workspace. */
export interface Scope {
  workspace: string;
  team: string | null;
  /** A disbanded team's names are free again, so an agent that has one of them in another team must not match. */
  isDisbanded?: boolean;
}

type Named = Pick<Agent, 'id' | 'name' | 'role' | 'team' | 'workspace' | 'pane'>;

/** Shorter ones would take a mistyped name such as `a` or `dec` for an id. */
const MIN_ID_PREFIX = 4;

/** The agents that `reference` names, by the first way of naming that finds any. */
export function matchAgents<T extends Named>(reference: string, scope: Scope, agents: T[]): T[] {
  const wanted = nameKey(reference.trim());
  const id = wanted.startsWith(LINK_PREFIX) ? wanted.slice(LINK_PREFIX.length) : wanted;
  const [, team = scope.team, name = wanted] = /^([^/]+)\/([^/]+)$/.exec(wanted) ?? [];
  const ways: ((agent: T) => boolean)[] = [
    (agent) => agent.id === id || agent.pane === wanted,
    (agent) => sameName(agent.team, team) && sameName(agent.name, name),
    (agent) => sameName(agent.team, team) && sameName(agent.role, name),
    (agent) => agent.workspace === scope.workspace && sameName(agent.name, wanted),
    (agent) => id.length >= MIN_ID_PREFIX && agent.id.startsWith(id),
  ];
  const candidates = scope.isDisbanded ? agents.filter((agent) => sameName(agent.team, scope.team)) : agents;
  return ways.map((way) => candidates.filter(way)).find((found) => found.length > 0) ?? [];
}

export function resolveAgent<T extends Named>(reference: string, scope: Scope, agents: T[]): T {
  const found = matchAgents(reference, scope, agents);
  const [only] = found;
  if (only && found.length === 1) return only;
  const shown = oneLine(reference, 2 * MAX_NAME_LENGTH);
  if (only) {
    const candidates = found.map((agent) => `${agent.team ? `${agent.team}/` : ''}${agent.name}`);
    const message = `"${shown}" names ${found.length} agents: ${candidates.join(', ')}. Use one of these names.`;
    throw new GenieError('ambiguous', message, { candidates });
  }
  if (scope.isDisbanded) {
    const team = scope.team ?? '';
    throw new GenieError(
      'not_found',
      `The team "${team}" was disbanded, and had no agent "${shown}". 'genie ls --all --team ${team}' lists those it had.`,
    );
  }
  const local = agents.filter((agent) => agent.workspace === scope.workspace).map((agent) => agent.name);
  const elsewhere = agents.find((agent) => sameName(agent.name, reference));
  const hint = elsewhere
    ? ` There is one in ${elsewhere.workspace}: name it by its id, ${elsewhere.id.slice(0, 8)}.`
    : suggestion(reference, local);
  throw new GenieError('not_found', `There is no agent "${shown}" here.${hint} 'genie ls' lists them.`);
}
