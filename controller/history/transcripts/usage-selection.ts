import type { Caller, Warnings } from '../../../protocol/methods/define';
import { plural } from '../../../protocol/text';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import { within } from '../../support/times';
import type { Indexer } from './indexer';

/** A long backlog should not hold up an answer. */
const CATCH_UP_PATIENCE_MS = 2000;
/** A process that was told to end may go on writing for this long. */
const LAST_WORDS_MS = 30_000;

export interface Selection {
  agent?: string | undefined;
  team?: string | undefined;
  all?: boolean | undefined;
}

export interface SelectionDependencies {
  registry: AgentRegistry;
  directory: Directory;
  indexer: Indexer;
  /** Resolves when what was logged before this controller started has been read. */
  backlog: () => Promise<void>;
}

export function mayHaveNews({ status, since }: Agent): boolean {
  return status === 'running' || Date.now() - since.getTime() < LAST_WORDS_MS;
}

/** The agents that a report is about, killed ones too, with their logs read up to now. */
export async function selectIndexed(
  deps: SelectionDependencies,
  selection: Selection,
  caller: Caller,
): Promise<{ agents: Agent[] } & Warnings> {
  const agents = await select(deps, selection, caller);
  return { agents, warnings: await readLogsOf(deps, agents) };
}

/** Reads their logs up to now, and gives a warning for whatever is missing. */
export async function readLogsOf(
  deps: Pick<SelectionDependencies, 'indexer' | 'backlog'>,
  agents: Agent[],
): Promise<string[]> {
  const warnings: string[] = [];
  const reading = Promise.all([
    deps.backlog(),
    ...agents.filter(mayHaveNews).map((agent) => deps.indexer.catchUp(agent)),
  ]);
  if (!(await within(CATCH_UP_PATIENCE_MS, reading))) {
    warnings.push('Some logs are still being read, so this is incomplete. Ask again in a while.');
  }
  const lines = await deps.indexer.unreadableLines(agents.map(({ id }) => id));
  if (lines > 0) warnings.push(`${plural(lines, 'log line')} could not be read, and may be missing here.`);
  return warnings;
}

async function select(
  { registry, directory }: SelectionDependencies,
  { agent, team, all }: Selection,
  caller: Caller,
): Promise<Agent[]> {
  if (agent !== undefined) return [await directory.find(caller, { agent, team })];
  const scope = await directory.scopeEverOf(caller, team);
  return [...registry.all(), ...(await registry.killed())]
    .filter((one) =>
      team === undefined ? all === true || one.workspace === scope.workspace : one.team === scope.team,
    )
    .sort((one, other) => one.createdAt.getTime() - other.createdAt.getTime());
}
