import { GenieError, messageOf } from '../../protocol/errors';
import type { AgentChange, ResumeAllResult } from '../../protocol/methods/agents';
import type { Caller } from '../../protocol/methods/define';
import type { Answerer } from '../agents/dialogs/answerer';
import type { PastPrompts } from '../agents/dialogs/past-prompts';
import type { Agent } from '../entities/agent';
import { providerOf } from '../providers/providers';
import type { HandlersOf } from '../system/rpc/handlers';
import type { Driver } from '../agents/driver/driver';
import { requireTerminal } from '../agents/driver/processes';
import { refuseIfKilled, type Directory, type Target } from '../state/agents/directory';
import type { AgentLifecycle } from '../agents/launch/lifecycle';
import type { AgentRegistry } from '../state/agents/registry';
import type { Scope } from '../state/agents/resolver';
import { checkMode, type Rights } from '../agents/approvals/rights';
import type { Spawner } from '../agents/launch/spawner';
import { lineOf, viewOf } from '../state/agents/view';
import { choicesIn } from '../agents/launch/options';
import type { Interrupter } from '../agents/messages/interrupter';
import type { Switcher } from '../agents/supervision/switcher';

export interface AgentHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  spawner: Spawner;
  answerer: Answerer;
  pastPrompts: PastPrompts;
  lifecycle: AgentLifecycle;
  driver: Pick<Driver, 'terminal'>;
  interrupter: Interrupter;
  switcher: Switcher;
}

export function agentHandlers(deps: AgentHandlerDependencies): HandlersOf<'agents'> {
  const { registry, directory, rights, spawner, answerer, pastPrompts, lifecycle, driver } = deps;
  const { interrupter, switcher } = deps;

  async function change(
    move: 'stop' | 'resume' | 'kill',
    { fresh, ...target }: Target & { fresh?: boolean },
    caller: Caller,
  ): Promise<AgentChange> {
    const agent = await directory.find(caller, target);
    rights.checkManage(directory.agentOf(caller), agent);
    return registry.exclusive(agent, async (locked) => {
      const previousPane = agent.pane;
      const isFresh = fresh && agent.status !== 'running' && lifecycle.hasLostConversation(agent);
      const changed = await (move === 'resume'
        ? lifecycle.resume(locked, { fresh })
        : lifecycle[move](locked));
      return { agent: viewOf(agent), changed, previousPane, ...(isFresh && { isFresh }) };
    });
  }

  function inScope({ workspace, team }: Scope, teamName: string | undefined): (agent: Agent) => boolean {
    return (agent) => (teamName === undefined ? agent.workspace === workspace : agent.team === team);
  }

  async function screenOf(agent: Agent, lines: number | undefined): Promise<string> {
    if (agent.pane === null) return agent.lastScreen ?? '';
    return requireTerminal(driver).read(agent, lines);
  }

  const list: HandlersOf<'agents'>['agents/list'] = async ({ all, team, source }, { caller }) => {
    const agents = all ? [...registry.all(), ...(await registry.killed())] : registry.all();
    const isInScope =
      all && team === undefined
        ? (): boolean => true
        : inScope(await directory.scopeEverOf(caller, team), team);
    return agents
      .filter((agent) => isInScope(agent) && (source === undefined || agent.source === source))
      .sort((one, other) => one.createdAt.getTime() - other.createdAt.getTime())
      .map(viewOf);
  };

  return {
    'agents/spawn': (params, call) => spawner.spawn(params, call),
    'agents/stop': (target, { caller }) => change('stop', target, caller),
    'agents/kill': (target, { caller }) => change('kill', target, caller),

    async 'agents/resume'(params, { caller }) {
      const choices = choicesIn(params);
      if (!choices) return change('resume', params, caller);
      const agent = await directory.find(caller, params);
      const actor = directory.agentOf(caller);
      rights.checkManage(actor, agent);
      checkMode(actor, choices.permissionMode, agent);
      const { pane: previousPane, status } = agent;
      const isFresh = params.fresh && status !== 'running' && lifecycle.hasLostConversation(agent);
      const changed = await switcher.resume(agent, choices, params.fresh);
      const isRestarted = changed && status === 'running';
      return {
        agent: viewOf(agent),
        changed,
        previousPane,
        ...(isFresh && { isFresh }),
        ...(isRestarted && { isRestarted }),
      };
    },

    async 'agents/interrupt'(target, { caller }) {
      const agent = await directory.find(caller, target);
      rights.checkManage(directory.agentOf(caller), agent);
      refuseIfKilled(agent);
      const interrupted = await interrupter.interruptAll(agent);
      return { agent: viewOf(agent), interrupted };
    },

    async 'agents/answer'({ choice, prompt: promptId, ...target }, call) {
      const agent = await directory.find(call.caller, target);
      const outcome = await answerer.answer(agent, { choice, promptId }, call);
      return { agent: viewOf(agent), outcome };
    },

    async 'agents/promptEnd'({ prompt, ...target }, { caller }) {
      return { end: await pastPrompts.endOf(await directory.find(caller, target), prompt) };
    },

    'agents/list': list,

    'agents/lines': async (params, call) => (await list(params, call)).map(lineOf),

    async 'agents/resumeAll'({ team }, { caller }) {
      const manager = directory.agentOf(caller);
      const result: ResumeAllResult = { resumed: [], failures: [] };
      for (const agent of registry.all().filter(inScope(await directory.scopeOf(caller, team), team))) {
        if (!providerOf(agent.provider).converses || !rights.mayManage(manager, agent)) continue;
        try {
          if (await registry.exclusive(agent, (locked) => lifecycle.resume(locked)))
            result.resumed.push(viewOf(agent));
        } catch (error) {
          result.failures.push({ name: agent.name, message: messageOf(error) });
        }
      }
      return result;
    },

    async 'agents/screen'({ lines, ...target }, { caller }) {
      const agent = await directory.find(caller, target);
      const rows = (await registry.exclusive(agent, () => screenOf(agent, lines))).trimEnd().split('\n');
      return { agent: viewOf(agent), screen: rows.slice(lines === undefined ? 0 : -lines).join('\n') };
    },

    async 'agents/attach'({ agent: reference, team, bare = false }, { caller }) {
      if (reference === undefined)
        return requireTerminal(driver).attachCommand(await directory.scopeOf(caller, team));
      const agent = await directory.find(caller, { agent: reference, team });
      return registry.exclusive(agent, () => {
        refuseIfKilled(agent);
        if (agent.pane !== null) return requireTerminal(driver).attachCommand({ agent, bare });
        const remedy =
          agent.status === 'running' ? 'Try again in a moment.' : `Use 'genie resume ${agent.name}' first.`;
        const state = agent.status === 'running' ? 'being resumed' : agent.status;
        throw new GenieError(
          'invalid_state',
          `Agent "${agent.name}" is ${state}, so it has no pane. ${remedy}`,
        );
      });
    },
  };
}
