import type { ParsedParams } from '../../../protocol/methods';
import type { TurnReport } from '../../../protocol/sessions';
import type { Directory } from '../../state/agents/directory';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Rights } from '../../agents/approvals/rights';
import type { SpawnRequest, Spawner } from '../../agents/launch/spawner';
import { viewOf } from '../../state/agents/view';
import type { Answerer } from '../../agents/dialogs/answerer';
import { namesOption } from '../../domain/choice';
import type { Agent } from '../../entities/agent';
import { checkBody } from '../../state/messages/envelope';
import type { Mailbox } from '../../state/messages/mailbox';
import type { PostOffice } from '../../agents/messages/post-office';
import { withInstalledDefault } from '../../providers/installed';
import { providerOf } from '../../providers/providers';
import type { Call, HandlersOf } from '../../system/rpc/handlers';
import type { SettingsReader } from '../../config/settings/reader';
import type { EventBus } from '../../support/event-bus';
import type { Driver } from '../../agents/driver/driver';
import { LOG_START } from '../../domain/log-reader';
import { checkAlive, statusOf, type Turn, type Turns } from './turns';
import { isListed, watchSessions } from './watch';

export interface SessionHandlerDependencies {
  registry: AgentRegistry;
  directory: Directory;
  rights: Rights;
  spawner: Spawner;
  agents: HandlersOf<'agents'>;
  answerer: Answerer;
  mailbox: Mailbox;
  postOffice: PostOffice;
  turns: Turns;
  settings: SettingsReader;
  driver: Pick<Driver, 'terminal'>;
  bus: EventBus;
}

type Waiting = Pick<ParsedParams<'sessions/send'>, 'wait' | 'timeoutMs'>;

/** A session is an agent, seen by a sibling that drives it. */
export function sessionHandlers(deps: SessionHandlerDependencies): HandlersOf<'sessions'> {
  const {
    registry,
    directory,
    spawner,
    agents,
    answerer,
    mailbox,
    postOffice,
    turns,
    settings,
    driver,
    bus,
  } = deps;

  async function find(link: string, { caller }: Call): Promise<Agent> {
    const agent = await directory.find(caller, { agent: link });
    checkAlive(agent);
    return agent;
  }

  async function follow(turn: Turn, { wait, timeoutMs }: Waiting, { signal }: Call): Promise<TurnReport> {
    return wait ? turns.settled(turn, timeoutMs, signal) : turns.report(turn);
  }

  async function start(request: SpawnRequest, waiting: Waiting, call: Call): Promise<TurnReport> {
    const spawned = await spawner.spawn(request, call);
    const agent = await directory.find(call.caller, { agent: spawned.agent.id });
    const message = spawned.message === null ? null : await mailbox.find(spawned.message);
    return follow({ agent, message, from: LOG_START }, waiting, call);
  }

  return {
    async 'sessions/list'(_params, { caller }) {
      const workspace = await directory.workspaceOf(caller);
      const listed = registry.all().filter((agent) => agent.workspace === workspace && isListed(agent));
      return {
        sessions: listed.map((agent) => {
          const { link, id, name: title, provider, transcript } = viewOf(agent);
          return {
            link,
            id,
            title,
            agent: provider,
            status: statusOf(agent),
            ...(transcript ? { transcript } : {}),
          };
        }),
      };
    },

    async 'sessions/spawn'({ requestId, prompt, agent, env, ...waiting }, call) {
      const own = directory.agentOf(call.caller)?.provider;
      const read = settings.forWorkspace(await directory.workspaceOf(call.caller));
      const { defaults } = withInstalledDefault(read, await spawner.environmentFor(call.caller, env)).agents;
      const provider = agent ?? (own && providerOf(own).converses ? own : defaults.provider);
      return start({ requestId, name: provider, provider, prompt, env }, waiting, call);
    },

    'sessions/run'({ requestId, command, env, ...waiting }, call) {
      checkBody(command);
      return start({ requestId, name: 'shell', provider: 'shell', command, env }, waiting, call);
    },

    async 'sessions/send'({ requestId, link, text, ...waiting }, call) {
      const agent = await find(link, call);
      const earlier = requestId === undefined ? null : await mailbox.find(requestId);
      if (earlier) return follow({ agent, message: earlier, from: LOG_START }, waiting, call);
      const from = await turns.positionOf(agent);
      const { dialog } = agent.progress;
      if (dialog && namesOption(text, dialog)) {
        await answerer.answer(agent, { choice: text }, call);
        return follow({ agent, message: null, from }, waiting, call);
      }
      const mode = /^\s*[!/]/.test(text) ? 'raw' : 'typed';
      const message = await postOffice.send({ id: requestId, to: agent, body: text, mode }, call);
      return follow({ agent, message, from }, waiting, call);
    },

    async 'sessions/read'({ link, lines }, call) {
      return { screen: (await agents['agents/screen']({ agent: link, lines }, call)).screen };
    },

    async 'sessions/watch'({ states, snapshot }, call) {
      const workspace = await directory.workspaceOf(call.caller);
      const isSibling = (agent: Agent): boolean =>
        agent.workspace === workspace && agent.id !== call.caller.session;
      watchSessions(deps, { isSibling, states, snapshot }, call);
      return {};
    },

    async 'sessions/close'({ links }, call) {
      // All are checked first, so that a bad link closes none.
      const targets = await Promise.all(links.map((link) => directory.find(call.caller, { agent: link })));
      for (const target of targets) deps.rights.checkManage(directory.agentOf(call.caller), target);
      const open = targets.filter(({ status }) => status !== 'killed');
      await Promise.all(open.map(async ({ id }) => agents['agents/stop']({ agent: id }, call)));
      return { closed: targets.map((target) => viewOf(target).link) };
    },

    async 'sessions/focus'({ link }, call) {
      const agent = await find(link, call);
      if (agent.pane !== null) await driver.terminal?.focus(agent);
      bus.publish({ type: 'focus', workspace: agent.workspace, agentId: agent.id });
      return { target: viewOf(agent).link };
    },
  };
}
