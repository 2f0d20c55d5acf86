import { GenieError } from '../../../protocol/errors';
import { canonical } from '../../../protocol/paths';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import { isWithin } from '../../support/files';
import type { AgentLogs } from '../../state/agents/agent-logs';

/** Agents read logs without a prompt, which must not open the user's own conversations to them. */
export function checkLogReach(
  { registry, logs }: { registry: AgentRegistry; logs: AgentLogs },
  reader: Agent,
  file: string,
): void {
  const real = canonical(file);
  const isLogOf = ({ id, provider }: Agent): boolean =>
    logs
      .logsOf(id)
      .flatMap((log) => [log, ...(providerOf(provider).logFormat?.subagentLogs(log) ?? [])])
      .some((log) => canonical(log) === real);
  if (isWithin(reader.cwd, real) || registry.all().some(isLogOf)) return;
  throw new GenieError(
    'forbidden',
    "An agent may name only a log of one of genie's agents, or one in its own folder. Name the agent instead.",
  );
}
