import type { DoctorCheck } from '../../../protocol/methods/workspace';
import type { GeniePaths } from '../../../protocol/paths';
import type { LaunchFiles } from '../../state/agents/launch-files';
import type { AgentRegistry } from '../../state/agents/registry';
import { readAgentRecord } from '../data/agent-records';

/** Names this home's agents whose rows are in another database than the one in use. */
export function inspectLeftBehind(deps: {
  paths: GeniePaths;
  registry: AgentRegistry;
  files: LaunchFiles;
}): DoctorCheck[] {
  const { paths, registry, files } = deps;
  const names = files
    .ids()
    .filter((id) => !registry.get(id))
    .flatMap((id) => readAgentRecord(paths, id) ?? [])
    .flatMap(({ name, status }) => (status === 'running' || status === 'suspended' ? [name] : []));
  if (names.length === 0) return [];
  return [
    {
      name: 'agents',
      state: 'warning',
      detail: `Left behind in another database, and perhaps still running: ${names.sort().join(', ')}.`,
      remedy:
        "Put database.url back, and run 'genie controller restart'. Then kill them, or take them along with 'genie db move'.",
    },
  ];
}
