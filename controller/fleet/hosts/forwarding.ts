import type { DataSource } from 'typeorm';
import { GenieError } from '../../../protocol/errors';
import { atHost } from '../../../protocol/hosts';
import { USER } from '../../../protocol/messages';
import type { Caller, Route } from '../../../protocol/methods/define';
import type { Directory } from '../../state/agents/directory';
import type { Rights } from '../../agents/approvals/rights';
import type { AgentRules } from '../../agents/approvals/agent-rules';
import { Message } from '../../entities/message';
import { runHandler, type Call, type ServiceHandlers } from '../../system/rpc/handlers';
import { sameName } from '../../support/names';
import { splitHost, type Locator } from './locator';
import { Perspective } from './perspective';
import type { Site } from './projects';
import type { Requests } from './requests';
import type { Roster } from './roster';
import { ROUTES, type Forwardable } from './routes';

export interface ForwardingDependencies {
  db: DataSource;
  host: string;
  directory: Directory;
  rights: Rights;
  rules: AgentRules;
  locator: Locator;
  roster: Roster;
  requests: Requests;
  /** This host's own. */
  handlers: ServiceHandlers;
}

/** The parameters by which any method names its subject. */
type Naming = Partial<
  Record<
    'agent' | 'link' | 'team' | 'to' | 'host' | 'id' | 'by' | 'logFile' | 'requestId',
    string | undefined
  >
>;

/** Where a request goes, and how its subject is named there. */
interface Destination {
  site: Site;
  naming: Naming;
}

/** Runs each method of the route table on the host that its subject belongs to. */
export class Forwarding {
  constructor(private readonly deps: ForwardingDependencies) {}

  /** This host's handlers, with every routed method going to its subject's host. */
  handlers(): ServiceHandlers {
    const routed = (Object.keys(ROUTES) as Forwardable[]).map((method) => [
      method,
      (params: Naming, call: Call) => this.run(method, params, call),
    ]);
    return { ...this.deps.handlers, ...(Object.fromEntries(routed) as Partial<ServiceHandlers>) };
  }

  /** Takes `@<this host>` off the names. */
  asOwn<Params extends Naming>(params: Params): Params {
    const own = { ...params };
    for (const key of ['agent', 'link', 'team', 'to'] as const) {
      const { name, host = null } = splitHost(params[key] ?? '');
      if (sameName(host, this.deps.host)) Object.assign(own, { [key]: name });
    }
    return own;
  }

  private async run(method: Forwardable, params: Naming, call: Call): Promise<unknown> {
    const { handlers, directory, rights, rules, locator, requests, roster } = this.deps;
    const { caller, signal } = call;
    const destination = await this.destinationOf(ROUTES[method], params, caller);
    if (!destination) return runHandler(handlers, method, this.asOwn(params), call);

    const { host, workspace } = destination.site;
    const agent = directory.agentOf(caller);
    if (agent) await locator.checkReach(agent, destination.site);
    const startsProgram = 'env' in params;
    // This needs consent, because on that host the new agent gets another user's environment and
    // another machine's files.
    if (agent && startsProgram)
      await rights.consent(
        { agent, requestId: params.requestId, signal },
        `Start an agent on the host ${host}`,
      );
    const sent = { ...params, ...destination.naming, ...(startsProgram && { env: {} }) };
    const perspective = new Perspective(roster, caller.kind, await directory.workspaceOf(caller));
    const deny = agent ? rules.of(agent).deny : [];
    const asked = { method, params: sent, caller: { ...caller, cwd: workspace }, deny };
    return perspective.result(await requests.ask(host, asked, signal), host);
  }

  private async destinationOf(route: Route, params: Naming, caller: Caller): Promise<Destination | null> {
    const { db, host, locator, roster } = this.deps;
    const { team: teamName, id = '' } = params;
    if (route === 'approval') {
      const site = await locator.approval(id);
      return site && { site, naming: { id: site.id, by: params.by ?? atHost(caller.kind, host) } };
    }
    if (route === 'message') {
      const message = await db.manager.findOneBy(Message, { id });
      if (!message?.host || message.host === host) return null;
      return { site: { host: message.host, workspace: message.workspace }, naming: {} };
    }
    if (params.logFile !== undefined) return null;
    const reference = route === 'agent' || route === 'link' ? params[route] : undefined;
    if (reference !== undefined && !sameName(reference, USER)) {
      const site = await locator.agent(caller, reference, teamName);
      return site && { site, naming: { [route]: site.id, team: teamName && splitHost(teamName).name } };
    }
    if (params.host !== undefined && sameName(params.host, host)) return null;
    const chosen = params.host === undefined ? undefined : (await roster.get(params.host)).name;
    if (teamName === undefined)
      return chosen ? { site: await locator.checkout(caller, chosen), naming: { host: chosen } } : null;
    const site = await locator.team(caller, chosen ? atHost(splitHost(teamName).name, chosen) : teamName);
    return site && { site, naming: { team: site.name } };
  }
}

/** The error for a request that needs the pane of an agent on another host. */
export function onOtherHost({ name, host }: { name: string; host: string }): GenieError {
  return new GenieError(
    'on_other_host',
    `The terminal of "${name}" is on the host ${host}. Attach to it there, or see its screen from here with 'genie read ${atHost(name, host)} --screen'.`,
    { host },
  );
}
