import type { AgentView } from '../../../protocol/agents';
import type { ChatLine } from '../../../protocol/chat';
import { GenieError } from '../../../protocol/errors';
import type { GenieEvent } from '../../../protocol/events';
import { atHost } from '../../../protocol/hosts';
import type { ParsedParams } from '../../../protocol/methods';
import type { Caller } from '../../../protocol/methods/define';
import type { TeamStatus } from '../../../protocol/runs';
import { matchAgents } from '../../state/agents/resolver';
import { lineOf } from '../../state/agents/view';
import { approvalView } from '../../state/approvals/view';
import { LINES_PER_REPLY } from '../../agents/messages/chat/handlers';
import { Team } from '../../entities/team';
import type { Call, ServiceHandlers } from '../../system/rpc/handlers';
import { sameName } from '../../support/names';
import { timelineOf } from '../../work/teams/timeline';
import { detailsOf } from '../../work/wishes/status';
import { outlookOf, type FleetContext } from './context';
import { Feed } from './feed';
import { splitHost } from './locator';
import { Perspective } from './perspective';
import { readUntil } from './read-until';
import type { HostScope } from './remote-rows';

/** What every host may see of the project: this host's answer, with the other hosts' rows. */
export function listingHandlers(fleet: FleetContext): Partial<ServiceHandlers> {
  const { db, store, directory, chat, roster, rows, locator, forwarding, handlers } = fleet;
  const everywhere = (): HostScope[] => roster.others().map(({ name }) => ({ host: name }));
  const teamNamed = async (caller: Caller, name: string | undefined): Promise<Team | null> =>
    name === undefined ? null : locator.team(caller, name);

  /** Only the team's own host can read them. Its rows still show while it is offline, or takes no requests. */
  async function changesOf({ name, host, wish }: Team, call: Call): Promise<Pick<TeamStatus, 'changes'>> {
    if (wish !== null) return {};
    try {
      const { changes } = await fleet.routed['merging/changes']({ team: atHost(name, host) }, call);
      return changes ? { changes } : {};
    } catch (error) {
      if (error instanceof GenieError) return {};
      throw error;
    }
  }

  /** Oldest first. `present` gets the perspective only for another host's agent. */
  async function listAgents<Row>(
    params: ParsedParams<'agents/list'>,
    call: Call,
    present: (agent: AgentView, from?: Perspective) => Row,
  ): Promise<Row[]> {
    const { all: killed, source } = params;
    const team = await teamNamed(call.caller, params.team);
    const own = new Set(team ? [] : await handlers['agents/list'](forwarding.asOwn(params), call));
    if (params.team !== undefined && !team) return Array.from(own, (agent) => present(agent));
    const { sites, view } = await outlookOf(fleet, call.caller);
    const others = await rows.seenAgents(team ? [team] : killed ? everywhere() : sites, {
      killed,
      team: team?.name,
    });
    const wanted = others.filter(({ agent }) => source === undefined || agent.source === source);
    return oldestFirst([...own, ...wanted.map((seen) => seen.view)], (row) => row.createdAt).map((agent) =>
      present(agent, own.has(agent) ? undefined : view),
    );
  }

  return {
    'agents/list': (params, call) => listAgents(params, call, (agent, from) => from?.agent(agent) ?? agent),

    'agents/lines': (params, call) =>
      listAgents(params, call, (agent, from) => from?.line(agent) ?? lineOf(agent)),

    async 'teams/list'(params, call) {
      const { sites, view } = await outlookOf(fleet, call.caller);
      const places = params.all ? everywhere() : sites;
      const [teams, agents] = await Promise.all([
        rows.teams(places, { disbanded: params.all }),
        rows.agents(places),
      ]);
      const others = teams.map((team) => view.team(rows.teamView(team, agents)));
      return [...(await handlers['teams/list'](params, call)), ...others];
    },

    async 'approvals/list'(params, call) {
      const { sites, view } = await outlookOf(fleet, call.caller);
      const last = params.all ? (params.last ?? Infinity) : undefined;
      let others = await rows.approvals(sites, last);
      if (params.agent !== undefined) {
        const { name, host } = splitHost(params.agent);
        const named = matchAgents(name, { workspace: '', team: null }, await rows.agents(sites));
        others = others
          .filter((row) => sameName(row.host, host ?? row.host))
          .filter((row) => sameName(row.agentName, name) || named.some(({ id }) => id === row.agentId));
      }
      const own = await handlers['approvals/list'](forwarding.asOwn(params), call);
      const views = [...own, ...others.map((row) => view.approval(approvalView(row), row.host))];
      return oldestFirst(views, (row) => row.created_at).slice(-(last ?? Infinity));
    },

    async 'runs/status'(params, call) {
      const team = await locator.teamMeant(call.caller, params.team);
      if (!team) return handlers['runs/status'](forwarding.asOwn(params), call);
      const { view } = await outlookOf(fleet, call.caller);
      const status = await rows.statusOf(team, await rows.agents([team], { team: team.name }));
      return { ...view.status(status, team.host), ...(await changesOf(team, call)) };
    },

    async 'runs/details'(params, call) {
      const team = await locator.teamMeant(call.caller, params.team);
      return team
        ? { ...detailsOf((await rows.runOf(team))?.run), wishFile: null }
        : handlers['runs/details'](forwarding.asOwn(params), call);
    },

    async 'runs/timeline'(params, call) {
      const team = await locator.teamMeant(call.caller, params.team);
      return team ? timelineOf(store, team) : handlers['runs/timeline'](forwarding.asOwn(params), call);
    },

    async 'chat/list'(params, call) {
      const team = await locator.teamMeant(call.caller, params.team);
      if (!team) return handlers['chat/list'](forwarding.asOwn(params), call);
      // Clients use this name in their next request, so it keeps its `@host`.
      const name = params.team?.includes('@') ? params.team : team.name;
      return { team: name, lines: await chat.latest(team.id, params.last) };
    },

    async 'chat/wait'(params, call) {
      const team = await locator.team(call.caller, params.team);
      if (!team) return handlers['chat/wait'](forwarding.asOwn(params), call);
      const read = async (): Promise<{ lines: ChatLine[]; isOver: boolean }> => {
        const isDisbanded = await db.manager.existsBy(Team, { id: team.id, phase: 'disbanded' });
        const lines = await chat.after(team.id, params.after, LINES_PER_REPLY);
        return { lines, isOver: isDisbanded && lines.length === 0 };
      };
      return readUntil(
        fleet,
        {
          read,
          isFinal: ({ lines, isOver }) => isOver || lines.length > 0,
          test: ({ type }) => type === 'chat' || type === 'team',
        },
        call.signal,
      );
    },

    async 'events/subscribe'(params, call) {
      const workspace = await directory.workspaceOf(call.caller);
      const feed = new Feed(fleet, workspace, new Perspective(roster, call.caller.kind, workspace));
      const present: GenieEvent[] = [];
      await feed.follow((event) => present.push(event), call.notify, call.signal);
      const snapshot = await handlers['events/subscribe'](params, call);
      for (const event of present) {
        if (event.type === 'agent') snapshot.agents.push(event.agent);
        if (event.type === 'team') snapshot.teams.push(event.team);
        if (event.type === 'run') snapshot.runs.push(event.status);
        if (event.type === 'approval') snapshot.approvals.push(event.approval);
        if (event.type === 'message') snapshot.mail.push({ body: '', ...event.message });
      }
      return snapshot;
    },
  };
}

/** By ISO times. */
export function oldestFirst<Row>(rows: Row[], timeOf: (row: Row) => string): Row[] {
  return rows.sort((one, other) => Number(timeOf(one) > timeOf(other)) - Number(timeOf(one) < timeOf(other)));
}
