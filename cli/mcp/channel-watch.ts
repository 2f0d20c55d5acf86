import { existsSync, watch } from 'node:fs';
import { WANTED_FILE } from '../../protocol/channel';
import { dial } from '../../protocol/dial';
import type { GeniePaths } from '../../protocol/paths';
import { restartController } from '../restart';

/** A command in a sandbox can't start a controller. The agent's MCP server lives outside, and does so for it. */
export function startControllerOnDemand(paths: GeniePaths): void {
  const channel = process.env.GENIE_WATCHED_CHANNEL;
  if (!channel || !existsSync(channel)) return;
  const answer = async (): Promise<void> => {
    const running = await dial(paths);
    if (running) running.destroy();
    else await restartController(paths);
  };
  // After a failure the command says itself that no controller runs.
  watch(channel, { persistent: false }, (_, name) => {
    if (name === WANTED_FILE) answer().catch(() => undefined);
  }).on('error', () => undefined);
}
