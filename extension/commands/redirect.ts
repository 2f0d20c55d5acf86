import type { AgentView } from '../../protocol/agents';
import { GenieError } from '../../protocol/errors';
import { reachOf } from '../../protocol/reach';
import { confirm, note, withProgress } from '../ui/notify';
import { hasConversation, isInTurn } from '../wording/agent';
import { resumeAgent } from './agents';
import { KeptChoices } from './choices';
import type { Run } from './command';
import { pickWithOptions, separator } from './options';
import { modelOption, permissionsOption, type AgentOptions } from './pick-program';
import { pickAgent } from './pickers';

const kept = new KeptChoices<AgentOptions>();

export const interrupt: Run = async (genie, target) => {
  const choice = { title: 'Interrupt', among: isInTurn, none: 'No agent is working.' };
  const agent = await pickAgent(genie, target, choice);
  if (!agent) return;
  const request = genie.connection.from(agent.workspace);
  const { interrupted } = await withProgress(
    `Interrupting ${agent.name}…`,
    request('agents/interrupt', { agent: agent.id }),
  );
  if (interrupted) confirm(`Interrupted ${agent.name}.`);
  else note(`${agent.name} was in no turn.`);
};

export const resumeWith: Run = async (genie, target) => {
  const canChange = (agent: AgentView): boolean =>
    hasConversation(agent) && reachOf(agent, genie.model.run(agent.team ?? '')) !== 'never';
  const agent = await pickAgent(genie, target, { title: 'Resume With', among: canChange });
  if (!agent) return;
  if (!hasConversation(agent))
    throw new GenieError('unsupported', `${agent.name} is a shell, which has no model or permissions.`);
  const go = {
    label: `$(play) Resume ${agent.name}`,
    description: agent.status === 'running' ? 'restarts it in its conversation' : 'in its conversation',
  };
  await kept.run(agent.id, {}, async (options) => {
    const picked = await pickWithOptions(
      () => {
        const rows = [
          modelOption(options, agent.model === null ? 'as it is' : `as it is: ${agent.model}`),
          permissionsOption(options, 'as they are'),
        ];
        // Enter goes ahead once there is something to change.
        return (options.model ?? options.permissionMode) ? [go, separator('options'), ...rows] : rows;
      },
      { title: `Resume With: ${agent.name}`, placeHolder: 'Select what to change, for this agent alone' },
    );
    if (!picked) return;
    const { model, permissionMode } = options;
    if (await resumeAgent(genie, agent, { model, permissionMode }))
      confirm(`${agent.name} goes on with ${[model, permissionMode].filter(Boolean).join(' and ')}.`);
  });
};
