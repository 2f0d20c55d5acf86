import { randomUUID } from 'node:crypto';
import { AGENT_PROVIDERS, PROVIDER_NAMES, type ProviderName } from '../../protocol/agents';
import { branchText } from '../../protocol/apart';
import { callerEnvironment } from '../../protocol/client';
import { GenieError } from '../../protocol/errors';
import type { Params } from '../../protocol/methods';
import type { SpawnResult } from '../../protocol/methods/agents';
import type { Genie } from '../genie';
import { confirm, notify, withProgress } from '../ui/notify';
import { TeamNode } from '../views/nodes/team-node';
import type { Run } from './command';
import { askAndSend } from './drafts';
import { followDelivery } from './messages';
import { pickFolder } from './pick-folder';
import { pickPlace } from './pick-place';
import {
  modelOption,
  permissionsOption,
  pickProvider,
  sandboxOption,
  skillOption,
  type AgentOptions,
} from './pick-program';
import { pickTeam } from './pickers';
import { pickRole } from './roles';
import { offerTrust } from './trust';

const TITLE = 'New Agent';
const WITHOUT_ROLE = { label: 'Agent without a role', hint: 'type any name for an agent without one' };

export const newAgent: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const name = await pickRole(TITLE, await request('roles/list', {}), WITHOUT_ROLE);
  if (!name) return;
  const title = `${TITLE}: ${name}`;
  const chosen: AgentOptions = {};
  const program = await pickProvider(title, PROVIDER_NAMES, () =>
    [modelOption, permissionsOption, sandboxOption, skillOption].map((option) => option(chosen)),
  );
  if (!program) return;
  if (program.provider === 'shell' && chosen.sandbox)
    throw new GenieError('unsupported', 'A shell has no sandbox. Turn that option off, or select an agent.');
  const place =
    target instanceof TeamNode ? { team: target.team.name } : await pickPlace(genie, folder, title);
  if (!place) return;
  const who = { name, provider: program.provider };
  const { team, worktree, branch, host } = place;
  await start(genie, TITLE, who, (params) =>
    request('agents/spawn', { ...params, ...who, ...chosen, team, worktree, branch, host }),
  );
};

export const hire: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Hire');
  const folder = genie.model.folders.find(({ workspace }) => workspace === team?.workspace);
  if (!team || !folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const title = `Hire for ${team.name}`;
  const name = await pickRole(title, await request('roles/list', {}), WITHOUT_ROLE);
  if (!name) return;
  const chosen: AgentOptions = {};
  const program = await pickProvider(`${title}: ${name}`, AGENT_PROVIDERS, () => [modelOption(chosen)]);
  if (!program) return;
  const { provider } = program;
  await start(genie, title, { name, provider }, (params) =>
    request('teams/hire', { ...params, role: name, provider, model: chosen.model, team: team.name }),
  );
};

/** Asks for the first prompt, has `launch` start the agent, and leads to it. */
async function start(
  genie: Genie,
  title: string,
  { name, provider }: { name: string; provider: ProviderName | undefined },
  launch: (params: Pick<Params<'agents/spawn'>, 'requestId' | 'prompt' | 'env'>) => Promise<SpawnResult>,
): Promise<void> {
  const spawn = (prompt: string, requestId: string): Promise<SpawnResult> =>
    withProgress(
      `Starting ${name}…`,
      launch({
        requestId,
        prompt: prompt.trim() ? prompt : undefined,
        env: callerEnvironment(process.env),
      }),
    );
  const box = {
    title: `${title}: ${name}`,
    placeHolder: `What should ${name} do?`,
    prompt: 'Leave this empty to talk to it in its terminal.',
  };
  const result = await (provider === 'shell' ? spawn('', randomUUID()) : askAndSend(title, box, spawn));
  if (!result) return;

  const { agent, message, apart, warnings } = result;
  if (apart) confirm(`${agent.name} works on ${branchText(apart)}.`);
  for (const warning of warnings) genie.log.warn(warning);
  if (warnings.length > 0) notify('info', warnings.join(' '));
  genie.teamsView.select(agent.id);
  if (message) followDelivery(genie, agent, message);
  else if (!agent.remote) await genie.terminals.show(genie.model.agent(agent.id) ?? agent);
}
