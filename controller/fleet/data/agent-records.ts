import { existsSync } from 'node:fs';
import path from 'node:path';
import type { GeniePaths } from '../../../protocol/paths';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Agent } from '../../entities/agent';
import type { EventBus } from '../../support/event-bus';
import { readJson, replaceFile } from '../../support/files';
import type { Log } from '../../support/log';

function fileOf(paths: GeniePaths, id: string): string {
  return path.join(paths.agents, id, 'row.json');
}

/** The agent as it last was, whatever the database says. */
export function readAgentRecord(paths: GeniePaths, id: string): Agent | null {
  const record = readJson(fileOf(paths, id)) as Agent | null | undefined;
  if (record?.id !== id) return null;
  return Object.assign(record, { since: new Date(record.since), createdAt: new Date(record.createdAt) });
}

/** What it takes to find an agent's process and conversation again. It changes a few times in a launch. */
export function whereaboutsOf({ launch, status, session, transcript }: Agent): string {
  return JSON.stringify([launch, status, session, transcript]);
}

export interface AgentRecordDependencies {
  paths: GeniePaths;
  registry: AgentRegistry;
  bus: EventBus;
  log: Log;
}

/** Keeps a copy of each agent's row in its folder, since agents outlive a database. */
export function keepAgentRecords({ paths, registry, bus, log }: AgentRecordDependencies): void {
  const written = new WeakMap<Agent, string | null>();
  const keep = (agent: Agent | undefined): void => {
    if (!agent) return;
    const file = fileOf(paths, agent.id);
    if (!written.has(agent)) {
      const record = readAgentRecord(paths, agent.id);
      written.set(agent, record && whereaboutsOf(record));
    }
    if (written.get(agent) === whereaboutsOf(agent) || !existsSync(path.dirname(file))) return;
    try {
      replaceFile(file, JSON.stringify(agent));
      written.set(agent, whereaboutsOf(agent));
    } catch (error) {
      log.error(`Could not keep a copy of the row of ${agent.name}`, error);
    }
  };
  registry.all().forEach(keep);
  bus.subscribe((event) => {
    if (event.type === 'agent') keep(registry.get(event.agent.id));
  });
}
