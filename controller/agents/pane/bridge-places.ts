import path from 'node:path';
import { meteredHooksFile } from '../../../protocol/metering';
import { digest, type GeniePaths } from '../../../protocol/paths';
import type { Settings } from '../../config/settings/schema';
import type { Agent } from '../../entities/agent';
import type { LaunchRequest } from '../../providers/provider';
import { tagOf } from './tags';

/** Its name is short, since only the controller's own sockets are known to fit in their folder. */
export function bridgeSocketOf(paths: GeniePaths, agent: Agent): string {
  return path.join(paths.sockets, `b${digest(tagOf(agent)).slice(0, 11)}`);
}

export function bridgePlacesOf(paths: GeniePaths, settings: Settings, agent: Agent): LaunchRequest['bridge'] {
  return {
    shim: paths.bridgeShim,
    socket: bridgeSocketOf(paths, agent),
    budgetFile: meteredHooksFile(paths, agent.id),
    newTranscript: path.join(paths.transcripts, `${tagOf(agent)}.jsonl`),
    command: settings.providers[agent.provider]?.acp,
  };
}
