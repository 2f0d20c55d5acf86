import type { HostState } from '../../domain/needs';
import { approvalView } from '../../state/approvals/view';
import { messageView } from '../../state/messages/mailbox';
import type { RemoteRows } from '../hosts/remote-rows';
import type { Member } from '../hosts/roster';

/** What another host has stored, which is there also while it is offline. */
export async function stateOfOther(
  rows: RemoteRows,
  { name: host, isOnline, acceptsRemote }: Member,
): Promise<HostState> {
  const places = [{ host }];
  const remote = isOnline ? 'online' : 'offline';
  const [seen, teams, approvals, mail] = await Promise.all([
    rows.seenAgents(places),
    rows.teams(places),
    rows.approvals(places),
    rows.userMail(places),
  ]);
  const agents = seen.map(({ agent }) => agent);
  const standings = teams.map(async (team) => ({
    team: rows.teamView(team, agents),
    status: await rows.statusOf(team, agents),
  }));
  return {
    host,
    remote,
    isClosed: !acceptsRemote,
    agents: seen.map(({ view }) => view),
    teams: await Promise.all(standings),
    approvals: approvals.map((row) => ({
      workspace: row.workspace,
      approval: { ...approvalView(row), host, remote },
    })),
    mail: mail.map((row) => ({ workspace: row.workspace, message: { ...messageView(row), host } })),
  };
}

export function narrowed(state: HostState, workspace: string): HostState {
  const isHere = (subject: { workspace: string }): boolean => subject.workspace === workspace;
  return {
    ...state,
    agents: state.agents.filter(isHere),
    teams: state.teams.filter(({ team }) => isHere(team)),
    approvals: state.approvals.filter(isHere),
    mail: state.mail.filter(isHere),
  };
}
