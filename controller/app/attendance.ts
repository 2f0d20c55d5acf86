// What shows that a person attends to a team. Looking at it does not, because a script or an open editor does that too.
import { USER } from '../../protocol/messages';
import type { ParsedParams } from '../../protocol/methods';
import type { Caller } from '../../protocol/methods/define';
import { runHandler, type Call, type ServiceHandlers } from '../system/rpc/handlers';
import type { Services } from './services';

type TeamNames = (string | null | undefined)[];
type TeamsOf<Name extends keyof ServiceHandlers> = (
  params: ParsedParams<Name>,
  caller: Caller,
) => Promise<TeamNames>;

/** The same handlers, but a person's request that steers a team first notes that they are there. */
export function notingPeople(services: Services, handlers: ServiceHandlers): ServiceHandlers {
  const { attendance, directory, lookup, queue, teams } = services;
  const ofAgent = async (
    target: { agent: string; team?: string | undefined },
    caller: Caller,
  ): Promise<TeamNames> => [(await directory.find(caller, target)).team];
  const ofTeam = async (
    { team, group }: { team?: string | undefined; group?: string },
    caller: Caller,
  ): Promise<TeamNames> => [(await lookup.teamOf(caller, team, group)).name];
  const acts: { [Name in keyof ServiceHandlers]?: TeamsOf<Name> } = {
    // An answer that comes too late counts too.
    'approvals/resolve': async ({ id }) => [attendance.askerOf(await queue.get(id))?.team],
    'agents/answer': ofAgent,
    'agents/resume': ofAgent,
    async 'agents/resumeAll'({ team }, caller) {
      const workspace = await directory.workspaceOf(caller);
      return team === undefined ? teams.list(workspace).map(({ name }) => name) : [team];
    },
    'agents/spawn': ({ team }) => Promise.resolve([team]),
    'teams/hire': ofTeam,
    'runs/continue': ofTeam,
    'runs/work': ofTeam,
    'runs/reset': ofTeam,
    'runs/revise': ofTeam,
    async 'review/send'({ agent, team }, caller) {
      return agent === undefined ? ofTeam({ team }, caller) : ofAgent({ agent, team }, caller);
    },
  };
  const noting = Object.entries(acts).map(([name, teamsOf]) => [
    name,
    async (params: never, call: Call): Promise<unknown> => {
      const isWanted = !call.caller.session && teams.all().some(({ nobodyHomeSince }) => nobodyHomeSince);
      // The handler reports a name that is wrong.
      const named = isWanted ? await teamsOf(params, call.caller).catch(() => []) : [];
      for (const team of named) await attendance.notePerson(team);
      return runHandler(handlers, name as keyof ServiceHandlers, params, call);
    },
  ]);
  return { ...handlers, ...(Object.fromEntries(noting) as Partial<ServiceHandlers>) };
}

/** Mail and chat from a person count wherever they were sent from, and so does an answer in a pane. */
export function watchForPeople({ attendance, bus, mailbox, registry, teams }: Services): void {
  bus.subscribe((event) => {
    if (event.type === 'chat' && event.chat.from === USER) void attendance.notePerson(event.chat.team);
    if (
      event.type === 'approval' &&
      event.approval.decided_by === 'pane' &&
      event.approval.decision === 'allow'
    )
      void attendance.notePerson(registry.get(event.approval.agent_id ?? undefined)?.team);
    if (event.type !== 'message' || event.message.from !== USER) return;
    const message = mailbox.findOpen(event.message.id);
    const recipient = registry.get(message?.recipientId ?? undefined);
    // A first prompt has its agent's id, and a wish sends those in the user's name.
    if (!message || !recipient?.team || message.id === recipient.id) return;
    const since = teams.find(recipient.team)?.nobodyHomeSince;
    if (since && message.createdAt >= since) void attendance.notePerson(recipient.team);
  });
}
