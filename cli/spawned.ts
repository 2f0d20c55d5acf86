import { branchText } from '../protocol/apart';
import { referenceTo } from '../protocol/hosts';
import type { SpawnResult } from '../protocol/methods/agents';
import type { Output } from './output';
import { fields } from './table';

/** Prints a new agent. `more` are further lines for people; the JSON has all of the result's fields. */
export function printSpawned(out: Output, result: SpawnResult, more: Record<string, string> = {}): void {
  const { agent, apart, ...rest } = result;
  for (const warning of rest.warnings) out.warn(warning);
  out.result({ ok: true, ...agent, ...apart, ...rest }, () => [
    `Spawning ${agent.name}...`,
    ...fields({
      Provider: agent.provider,
      Model: agent.model ?? 'default',
      Pane: agent.pane ?? '-',
      Session: agent.session ?? agent.id,
      ...(agent.sandboxed && { Sandbox: 'on' }),
      ...(agent.remote && { Host: agent.host }),
      ...(apart && { Team: agent.team ?? '-', Worktree: apart.worktree, Branch: branchText(apart) }),
      ...(apart && agent.cwd !== apart.worktree && { Folder: agent.cwd }),
      ...more,
    }),
  ]);
  const watching = agent.remote ? `read ${referenceTo(agent)} -f` : `attach ${agent.name}`;
  out.hint(`Watch it with 'genie ${watching}'.`);
}
