import { appendFileSync, rmSync } from 'node:fs';
import path from 'node:path';
import type { ActionChange } from '../../domain/action';
import type { Agent } from '../../entities/agent';
import { providerOf } from '../../providers/providers';
import type { LaunchFiles } from '../../state/agents/launch-files';
import { isFolder, readIfFile } from '../../support/files';
import { withDescendants } from '../../system/processes/entry';
import { listProcesses } from '../../system/processes/table';
import { endProcessTree } from '../../system/processes/tree';

/** Short, because the provider's report of the interruption waits for it. */
const GRACE_MS = 300;

/**
 * Ends the commands of a turn that genie has interrupted, where the provider would let them run on. Those of earlier
 * turns, such as a server, are left alone. The turn's calls are listed in a file, which outlives the controller.
 */
export class TurnCommands {
  constructor(private readonly files: LaunchFiles) {}

  note(agent: Agent, action: ActionChange | undefined): void {
    if (!providerOf(agent.provider).markerOfCall || !isFolder(this.files.folderOf(agent))) return;
    try {
      if (action?.type === 'prompted') rmSync(this.listOf(agent), { force: true });
      if (action?.type === 'call-started' && action.isOwn)
        appendFileSync(this.listOf(agent), `${action.id}\n`);
    } catch {
      // A full disk must not keep the deny rules from seeing the call.
    }
  }

  async end(agent: Agent): Promise<void> {
    const ids = readIfFile(this.listOf(agent)).split('\n').filter(Boolean);
    const markers = ids.flatMap((id) => providerOf(agent.provider).markerOfCall?.(id) ?? []);
    if (markers.length === 0) return;
    const all = await listProcesses();
    const family = withDescendants(
      all.filter(({ pid }) => pid === agent.pid),
      all,
    );
    const running = markers.filter((marker) => family.some((entry) => entry.carries(marker)));
    await Promise.all(running.map((marker) => endProcessTree({ pid: null, marker }, { graceMs: GRACE_MS })));
  }

  private listOf(agent: Agent): string {
    return path.join(this.files.folderOf(agent), 'calls-of-turn.txt');
  }
}
