import type { AgentView } from '../../protocol/agents';
import { toGenieError } from '../../protocol/client';
import type { Params } from '../../protocol/methods';
import { reachOf } from '../../protocol/reach';
import { plural } from '../../protocol/text';
import type { Genie } from '../genie';
import { agrees, confirm, notify, withProgress } from '../ui/notify';
import { TeamNode } from '../views/nodes/team-node';
import { tellOfTeam } from './teams';
import type { Run } from './command';
import { workspaceOf } from './pick-folder';
import { pickAgent } from './pickers';

const isRunning = ({ status }: AgentView): boolean => status === 'running';
const RUNNING = { among: isRunning, none: 'No agent is running.' };

export const openTerminal: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, { title: 'Open Terminal', ...RUNNING });
  if (agent) await genie.terminals.show(agent);
};

export const stop: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, { title: 'Stop Agent', ...RUNNING });
  if (!agent) return;
  const request = genie.connection.from(agent.workspace);
  await withProgress(`Stopping ${agent.name}…`, request('agents/stop', { agent: agent.id }));
};

export const resume: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, {
    title: 'Resume Agent',
    among: (each) => !isRunning(each) && reachOf(each, genie.model.run(each.team ?? '')) !== 'never',
    none: 'There is no agent to resume.',
  });
  if (agent) await resumeAgent(genie, agent, {});
};

/** False if its conversation is gone, and the user wants no new one. */
export async function resumeAgent(
  { connection }: Genie,
  agent: AgentView,
  changes: Pick<Params<'agents/resume'>, 'model' | 'permissionMode'>,
): Promise<boolean> {
  const request = connection.from(agent.workspace);
  const attempt = (fresh: boolean): Promise<boolean> =>
    withProgress(
      `Resuming ${agent.name}…`,
      request('agents/resume', { ...changes, agent: agent.id, fresh }),
    ).then(() => true);
  return attempt(false).catch(async (error: unknown) => {
    if (!toGenieError(error).details.isConversationGone) throw error;
    const detail = `Its conversation is gone: ${agent.transcript ?? ''} no longer exists. To go on with it, put that file back.`;
    return (
      (await agrees(`Resume ${agent.name} with a new conversation?`, detail, 'Start Afresh')) && attempt(true)
    );
  });
}

export const resumeAll: Run = async ({ connection, model }, target) => {
  const team = target instanceof TeamNode ? target.team.name : undefined;
  const only = workspaceOf(target);
  const results = await withProgress(
    'Resuming agents…',
    Promise.all(
      (only ? [only] : model.workspaces).map((cwd) => connection.from(cwd)('agents/resumeAll', { team })),
    ),
  );
  const count = results.flatMap(({ resumed }) => resumed).length;
  const problems = results
    .flatMap(({ failures }) => failures)
    .map(({ name, message }) => `Could not resume ${name}: ${message}`);
  if (problems.length > 0) notify('error', problems.join(' '));
  if (count > 0) confirm(`Resumed ${plural(count, 'agent')}.`);
  else if (problems.length === 0) notify('info', 'There is no agent to resume.');
};

export const kill: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, { title: 'Kill Agent' });
  if (!agent) return;
  const detail = 'It cannot be resumed, and mail that waits for it fails. The files that it changed stay.';
  if (!(await agrees(`Kill ${agent.name}?`, detail, 'Kill'))) return;
  const request = genie.connection.from(agent.workspace);
  const began = Date.now();
  const { teamLeft } = await withProgress(
    `Killing ${agent.name}…`,
    request('agents/kill', { agent: agent.id }),
  );
  await tellOfTeam(genie, `Killed ${agent.name}.`, teamLeft, began);
};

export const showLastScreen: Run = async (genie, target) => {
  const picked = await pickAgent(genie, target, { title: 'Show Last Screen' });
  if (!picked) return;
  const request = genie.connection.from(picked.workspace);
  const { agent, screen } = await request('agents/screen', { agent: picked.id });
  const parts = [agent.statusDetail, screen.trimEnd() || 'Its screen was empty.'];
  await genie.reports.show(`${agent.name} (last screen)`, `${parts.filter(Boolean).join('\n\n')}\n`);
};
