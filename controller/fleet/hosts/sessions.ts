import type { AgentView } from '../../../protocol/agents';
import type { GenieEvent } from '../../../protocol/events';
import type { SessionStatus, WatchState } from '../../../protocol/sessions';
import { viewOf } from '../../state/agents/view';
import type { ServiceHandlers } from '../../system/rpc/handlers';
import { statusOf } from '../../work/sessions/turns';
import { isListed } from '../../work/sessions/watch';
import { outlookOf, type FleetContext } from './context';
import { Feed } from './feed';
import { onOtherHost } from './forwarding';

/** The `sessions` verbs and terminals, for a project on several hosts. A transcript's path means nothing here. */
export function sessionHandlers(fleet: FleetContext): Partial<ServiceHandlers> {
  const { rows, locator, forwarding, handlers, routed } = fleet;
  return {
    async 'sessions/list'(params, call) {
      const { sites } = await outlookOf(fleet, call.caller);
      const others = (await rows.agents(sites)).filter(isListed).map((agent) => {
        const { link, id, name: title, provider, host } = viewOf(agent);
        return { link, id, title, agent: provider, status: statusOf(agent), host };
      });
      return { sessions: [...(await handlers['sessions/list'](params, call)).sessions, ...others] };
    },

    async 'sessions/watch'(params, call) {
      const { workspace, view } = await outlookOf(fleet, call.caller);
      const lastKeys = new Map<string, string>();
      const announce = (event: GenieEvent, isSnapshot: boolean): void => {
        if (event.type !== 'agent' || !isListed(event.agent)) return;
        const { id, link, name: title, host, activity, prompt, stalled } = event.agent;
        // A suspension or a resume is not reported, because the old `done` after it would read as a new one.
        if (lastKeys.has(id) && (activity === null || activity === 'starting')) return;
        const status: WatchState = stalled ? 'stalled' : sessionStatusOf(event.agent);
        const key = `${status} ${prompt?.id ?? ''}`;
        if (lastKeys.get(id) === key) return;
        lastKeys.set(id, key);
        if (isSnapshot ? !params.snapshot : !params.states.includes(status)) return;
        const extras = { ...(prompt && { prompt }), ...(stalled ? { evidence: stalled } : {}) };
        const session = {
          link,
          status,
          title,
          host,
          ...(isSnapshot && { snapshot: true as const }),
          ...extras,
        };
        call.notify({ type: 'session', workspace, session });
      };
      await new Feed(fleet, workspace, view).follow(
        (event) => announce(event, true),
        (event) => announce(event, false),
        call.signal,
      );
      return handlers['sessions/watch'](params, call);
    },

    async 'sessions/close'({ links }, call) {
      const found = await Promise.all(links.map((link) => locator.agent(call.caller, link, undefined)));
      const own = links.filter((_link, at) => !found[at]).map((link) => forwarding.asOwn({ link }).link);
      const { closed } = await handlers['sessions/close']({ links: own }, call);
      for (const agent of found.filter((each) => each !== null)) {
        if (agent.status !== 'killed') await routed['agents/stop']({ agent: agent.id }, call);
        closed.push(viewOf(agent).link);
      }
      return { closed };
    },

    async 'sessions/focus'(params, call) {
      const agent = await locator.agent(call.caller, params.link, undefined);
      if (agent) throw onOtherHost(agent);
      return handlers['sessions/focus'](forwarding.asOwn(params), call);
    },

    async 'agents/attach'(params, call) {
      const agent =
        params.agent === undefined ? null : await locator.agent(call.caller, params.agent, params.team);
      if (agent) throw onOtherHost(agent);
      return handlers['agents/attach'](forwarding.asOwn(params), call);
    },
  };
}

/** A suspended agent counts as idle, because its view does not say what it was doing before. */
function sessionStatusOf({ activity }: AgentView): SessionStatus {
  return activity === 'starting' ? 'working' : (activity ?? 'idle');
}
