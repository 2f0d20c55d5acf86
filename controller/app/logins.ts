// Teams and agents outlive the login from which they were started. A person's requests bring them the present one.
import type { Caller } from '../../protocol/methods/define';
import type { Agent } from '../entities/agent';
import type { Team } from '../entities/team';
import { KeyedQueue } from '../support/serial';
import { Renewal } from '../system/processes/renewal';
import { runHandler, type Call, type ServiceHandlers } from '../system/rpc/handlers';
import type { Services } from './services';

interface Naming {
  team?: string;
  group?: string;
  agent?: string;
}

/** Those whom a request sets to work. They take the person's login even if their own seems to work: a token's end does not show. */
interface Recipients {
  teams?: Team[];
  agents?: Agent[];
}

/** The same handlers, but a person's request first renews the logins that have ended. */
export function renewingLogins(services: Services, handlers: ServiceHandlers): ServiceHandlers {
  const { directory, files, log, lookup, registry, teams } = services;
  const turns = new KeyedQueue();
  const living = (): Agent[] =>
    registry.all().filter(({ status, isImported }) => status !== 'killed' && !isImported);

  async function ofTeam({ team: name, group }: Naming, caller: Caller): Promise<Recipients> {
    const team = await lookup.teamOf(caller, name, group);
    return { teams: [team], agents: living().filter((agent) => agent.team === team.name) };
  }
  const handovers: Partial<Record<keyof ServiceHandlers, typeof ofTeam>> = {
    'runs/continue': ofTeam,
    'runs/pr': ofTeam,
    'runs/revise': ofTeam,
    'runs/work': ofTeam,
    'runs/reset': ofTeam,
    async 'runs/clean'(_params, caller) {
      const workspace = await directory.workspaceOf(caller);
      return { teams: teams.all().filter((team) => team.workspace === workspace && team.pr !== null) };
    },
    'agents/resume': async ({ agent = '', team }, caller) => ({
      agents: [await directory.find(caller, { agent, team })],
    }),
    async 'agents/resumeAll'(params, caller) {
      if (params.team !== undefined) return ofTeam(params, caller);
      const workspace = await directory.workspaceOf(caller);
      return {
        agents: living().filter((agent) => agent.workspace === workspace && agent.status !== 'running'),
      };
    },
  };

  async function renew(renewal: Renewal, recipients: Recipients): Promise<void> {
    for (const team of teams.all())
      await teams.environments.renew(team, renewal, {
        isHandover: recipients.teams?.includes(team) ?? false,
      });
    for (const agent of living()) {
      const env = files.findEnvironment(agent);
      const renewed =
        env && (await renewal.of(env, { isHandover: recipients.agents?.includes(agent) ?? false }));
      if (renewed && renewed !== env && agent.status !== 'killed') files.saveEnvironment(agent, renewed);
    }
  }

  const renewing = (Object.keys(handlers) as (keyof ServiceHandlers)[]).map((name) => [
    name,
    (params: Naming, call: Call): unknown => {
      const { caller, login } = call;
      const recipientsOf = handovers[name];
      if (!login || (!recipientsOf && Object.keys(login).length === 0))
        return runHandler(handlers, name, params, call);
      return turns
        .run('in order', async () => {
          // The handler reports a name that is wrong.
          const recipients = await recipientsOf?.(params, caller).catch(() => undefined);
          await renew(new Renewal(login), recipients ?? {});
        })
        .catch((error: unknown) => log.error('Could not renew the logins', error))
        .then(() => runHandler(handlers, name, params, call));
    },
  ]);
  return Object.fromEntries(renewing) as ServiceHandlers;
}
