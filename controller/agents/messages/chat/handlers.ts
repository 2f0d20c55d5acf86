import { GenieError } from '../../../../protocol/errors';
import type { Caller } from '../../../../protocol/methods/define';
import type { Directory } from '../../../state/agents/directory';
import type { Team } from '../../../entities/team';
import type { HandlersOf } from '../../../system/rpc/handlers';
import type { EventBus } from '../../../support/event-bus';
import type { Teams } from '../../../state/teams/teams';
import type { Chat } from './chat';

export const LINES_PER_REPLY = 50;

interface TeamLookup {
  directory: Directory;
  teams: Teams;
}

/** The named team, else the calling agent's; for a person, the one whose worktree they are in, or the only one. */
export async function chatTeamOf(
  { directory, teams }: TeamLookup,
  caller: Caller,
  name: string | undefined,
): Promise<Team> {
  const scope = await directory.scopeOf(caller, name);
  if (scope.team !== null) return teams.get(scope.team);
  const local = teams.all().filter((team) => team.workspace === scope.workspace);
  const meant = directory.teamAround(caller) ?? (local.length === 1 ? local[0]?.name : undefined);
  if (meant !== undefined && !directory.agentOf(caller)) return teams.get(meant);
  throw new GenieError(
    'usage',
    local.length > 0
      ? `Say which team with --team <name>: ${local.map((team) => team.name).join(', ')}.`
      : "There is no team here, and so no chat. Create one with 'genie team create <name>'.",
  );
}

export function chatHandlers(deps: TeamLookup & { chat: Chat; bus: EventBus }): HandlersOf<'chat'> {
  const { teams, chat, bus } = deps;
  return {
    async 'chat/list'({ team: name, last }, { caller }) {
      const team = await (name === undefined ? chatTeamOf(deps, caller, name) : teams.getEver(name));
      return { team: team.name, lines: await chat.latest(team.id, last) };
    },

    async 'chat/wait'({ team: name, after }, { signal }) {
      const team = teams.find(name);
      if (!team) return { lines: [], isOver: true };
      const isOver = (): boolean => teams.find(name)?.id !== team.id;
      const answered = new AbortController();
      // Listens before it reads, so that no line falls between the two.
      const news = bus.first(
        (event) => isOver() || (event.type === 'chat' && event.chat.team === team.name),
        AbortSignal.any([signal, answered.signal]),
      );
      try {
        const known = await chat.after(team.id, after, LINES_PER_REPLY);
        if (known.length > 0 || isOver()) return { lines: known, isOver: known.length === 0 };
        await news;
        return { lines: await chat.after(team.id, after, LINES_PER_REPLY), isOver: false };
      } finally {
        answered.abort();
      }
    },
  };
}
