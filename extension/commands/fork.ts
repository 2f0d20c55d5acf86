import { randomUUID } from 'node:crypto';
import { AGENT_PROVIDERS, type AgentView } from '../../protocol/agents';
import { branchText } from '../../protocol/apart';
import { callerEnvironment } from '../../protocol/client';
import { GenieError } from '../../protocol/errors';
import type { Params } from '../../protocol/methods';
import type { ForkResult } from '../../protocol/methods/forks';
import type { Genie } from '../genie';
import { confirm, warnOf, withProgress } from '../ui/notify';
import { hasConversation, providerLabel } from '../wording/agent';
import { KeptChoices } from './choices';
import type { Run } from './command';
import { nameCheck, type NameCheck } from './names';
import { textOption } from './options';
import { modelOption } from './pick-program';
import { listProviders, pickAmong } from './pick-provider';
import { pickAgent } from './pickers';
import { TurnTarget } from './turn-target';

type Choices = Pick<Params<'forks/create'>, 'name' | 'provider' | 'model'>;

const CONVERSATIONS: Record<ForkResult['conversation'], string> = {
  copied: 'a copy of the conversation',
  'handed-over': 'a hand-over from the transcript',
  none: 'a new conversation',
};

const kept = new KeptChoices<Choices>();

export const fork: Run = async (genie, target) => {
  const turn = target instanceof TurnTarget ? target : undefined;
  const agent = await pickAgent(genie, turn?.agentId ?? target, { title: 'Fork', among: hasConversation });
  if (!agent) return;
  const request = genie.connection.from(agent.workspace);
  // Its worktree is a team's, of the same name.
  const check: NameCheck = async (typed) =>
    (await nameCheck(request, 'agent')(typed)) ?? nameCheck(request, 'team')(typed);
  const name = {
    icon: 'tag',
    title: 'Name',
    unset: `${agent.name}-fork`,
    prompt: 'The name of the new agent.',
  };
  const programs = (await listProviders(request)).filter(({ converses }) => converses);
  const copier = AGENT_PROVIDERS.find((provider) => provider === agent.provider);
  await kept.run(agent.id, {}, async (chosen) => {
    const picked = await pickAmong(
      programs,
      {
        title: turn ? `Fork ${agent.name} from Before That Turn` : `Fork ${agent.name}`,
        placeHolder: 'Select the program for the new agent, which gets a worktree of its own',
        options: () => [
          textOption(chosen, 'name', name, check),
          modelOption(chosen, `as ${agent.name} has, or the other program's default`),
        ],
        earlier: chosen.provider ?? agent.provider,
      },
      (program) => ({
        label: `$(repo-forked) Fork to ${providerLabel(program.name)}`,
        description: `with ${CONVERSATIONS[program.name === copier ? 'copied' : 'handed-over']}`,
      }),
    );
    if (!picked) return;
    chosen.provider = picked.provider;
    await createFork(genie, agent, { ...chosen, at: turn?.checkpoint });
  });
};

/** Takes the offer that comes with a usage limit. */
export const forkToOtherProvider: Run = async (genie, target) => {
  const agent = await pickAgent(genie, target, { title: 'Fork to Another Provider' });
  if (!agent) return;
  const provider = agent.forkOffer;
  if (!provider) throw new GenieError('invalid_state', `${agent.name} is no longer at a usage limit.`);
  await createFork(genie, agent, { provider });
};

async function createFork(
  genie: Genie,
  source: AgentView,
  choices: Choices & { at?: string },
): Promise<void> {
  const params = {
    ...choices,
    agent: source.id,
    requestId: randomUUID(),
    env: callerEnvironment(process.env),
  };
  const { agent, apart, conversation, warnings } = await withProgress(
    `Forking ${source.name}…`,
    genie.connection.from(source.workspace)('forks/create', params),
  );
  confirm(
    `${agent.name} has ${CONVERSATIONS[conversation]}${apart ? `, and works on ${branchText(apart)}` : ''}.`,
  );
  warnOf(warnings);
  genie.teamsView.select(agent.id);
  genie.panels.showTranscript(agent);
}
