import { randomUUID } from 'node:crypto';
import type { ProviderName } from '../../protocol/agents';
import { branchText } from '../../protocol/apart';
import { callerEnvironment, type Request } from '../../protocol/client';
import { GenieError } from '../../protocol/errors';
import type { Params } from '../../protocol/methods';
import type { SpawnResult } from '../../protocol/methods/agents';
import type { Genie } from '../genie';
import { confirm, notify, withProgress } from '../ui/notify';
import { TeamNode } from '../views/nodes/team-node';
import type { Run } from './command';
import { KeptChoices } from './choices';
import { writeAndSend } from './drafts';
import { followDelivery } from './messages';
import { nameCheck } from './names';
import { pickFolder } from './pick-folder';
import { pickPlace, type Place } from './pick-place';
import {
  modelOption,
  permissionsOption,
  sandboxOption,
  skillOption,
  type AgentOptions,
} from './pick-program';
import { pickProvider } from './pick-provider';
import { pickTeam } from './pickers';
import { pickRole } from './roles';
import { offerTrust } from './trust';

const TITLE = 'New Agent';

interface Choices {
  name?: string;
  provider?: ProviderName;
  options: AgentOptions;
  place?: Place;
}

const kept = new KeptChoices<Choices>();

export const newAgent: Run = async (genie, target) => {
  const folder = await pickFolder(genie, target, TITLE);
  if (!folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  await kept.run(folder.path, { options: {} }, async (chosen) => {
    const name = await pickName(request, TITLE, chosen);
    if (!name) return;
    const title = `${TITLE}: ${name}`;
    const { options } = chosen;
    const rows = [modelOption, permissionsOption, sandboxOption, skillOption];
    const program = await pickProvider(request, {
      title,
      among: () => true,
      options: () => rows.map((row) => row(options)),
      earlier: chosen.provider,
    });
    if (!program) return;
    chosen.provider = program.provider;
    if (program.provider === 'shell' && options.sandbox)
      throw new GenieError(
        'unsupported',
        'A shell has no sandbox. Turn that option off, or select an agent.',
      );
    chosen.place =
      target instanceof TeamNode
        ? { team: target.team.name }
        : await pickPlace(genie, folder, title, chosen.place);
    if (!chosen.place) return;
    const who = { name, provider: program.provider };
    const { team, worktree, branch, host } = chosen.place;
    await start(genie, TITLE, who, (params) =>
      request('agents/spawn', { ...params, ...who, ...options, team, worktree, branch, host }),
    );
  });
};

export const hire: Run = async (genie, target) => {
  const team = await pickTeam(genie, target, 'Hire');
  const folder = genie.model.folders.find(({ workspace }) => workspace === team?.workspace);
  if (!team || !folder || !(await offerTrust(genie, folder))) return;
  const request = genie.connection.from(folder.path);
  const title = `Hire for ${team.name}`;
  await kept.run(team.id, { options: {} }, async (chosen) => {
    const name = await pickName(request, title, chosen);
    if (!name) return;
    const { options } = chosen;
    const program = await pickProvider(request, {
      title: `${title}: ${name}`,
      options: () => [modelOption(options)],
      earlier: chosen.provider,
    });
    if (!program) return;
    const { provider } = program;
    chosen.provider = provider;
    await start(genie, title, { name, provider }, (params) =>
      request('teams/hire', { ...params, role: name, provider, model: options.model, team: team.name }),
    );
  });
};

async function pickName(request: Request, title: string, chosen: Choices): Promise<string | undefined> {
  const other = {
    label: 'Agent without a role',
    hint: 'type any name for an agent without one',
    check: nameCheck(request, 'agent'),
  };
  chosen.name = await pickRole(title, await request('roles/list', {}), other, chosen.name);
  return chosen.name;
}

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
    button: 'Start Agent',
  };
  const result = await (provider === 'shell'
    ? spawn('', randomUUID())
    : writeAndSend(genie, title, box, spawn));
  if (!result) return;

  const { agent, message, apart, warnings } = result;
  if (apart) confirm(`${agent.name} works on ${branchText(apart)}.`);
  for (const warning of warnings) genie.log.warn(warning);
  if (warnings.length > 0) notify('info', warnings.join(' '));
  genie.teamsView.select(agent.id);
  if (message) followDelivery(genie, agent, message);
  else if (!agent.remote) await genie.terminals.show(genie.model.agent(agent.id) ?? agent);
}
