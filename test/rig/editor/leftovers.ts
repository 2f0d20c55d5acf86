import { existsSync, rmSync } from 'node:fs';
import path from 'node:path';
import { ControllerClient, type Request } from '../../../protocol/client';
import { dial } from '../../../protocol/dial';
import type { Sandbox } from '../sandbox';
import { waitFor } from '../wait';

/** Removes what a test left in these workspaces and in the model, and leaves the controller running. */
export async function clearLeftovers(box: Sandbox, folders = [box.repo]): Promise<void> {
  for (const cwd of folders) {
    const socket =
      (await dial(box.paths)) ?? (await box.json(['controller', 'start']).then(() => dial(box.paths)));
    const client = new ControllerClient(socket!, { kind: 'editor', cwd });
    try {
      await waitFor(`${cwd} to be empty`, async () => (await clearOnce(client.request)) === 0);
      await client.request('trust/revoke', {});
    } finally {
      client.close();
    }
    if (!existsSync(path.join(cwd, '.git'))) continue;
    rmSync(path.join(cwd, '.genie'), { recursive: true, force: true });
    box.git(['clean', '-fdq'], cwd);
  }
  // The newest script wins, so this one hides all earlier ones.
  box.model.on(() => true);
  box.model.requests.length = 0;
}

/** Gives the number of things that it found. A running wish can add more meanwhile. */
async function clearOnce(request: Request): Promise<number> {
  const { teams, agents, approvals, mail } = await request('events/subscribe', {});
  const ended = await Promise.all([
    ...teams
      .filter(({ remote }) => !remote)
      .map(({ name }) => request('teams/disband', { team: name, force: true })),
    ...agents
      .filter(({ remote, team }) => !remote && !teams.some(({ name }) => name === team))
      .map(({ id }) => request('agents/kill', { agent: id })),
    // An agent's requests end with it.
    ...approvals
      .filter(({ agent_id }) => !agents.some(({ id }) => id === agent_id))
      .map(({ id }) => request('approvals/resolve', { id, decision: 'deny' })),
    ...mail.map(({ id }) => request('messages/markRead', { id })),
  ]);
  return ended.length;
}
