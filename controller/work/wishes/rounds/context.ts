import type { PullRequestSnapshot } from '../../../domain/pull-request';
import type { PullRequestNotes } from '../../../domain/rounds';
import type { Team } from '../../../entities/team';
import type { Mailbox } from '../../../state/messages/mailbox';
import type { Teams } from '../../../state/teams/teams';
import { derivedId } from '../../../support/derived-id';
import type { Calls } from './calls';

/** One look at a team's pull request, and what acting on it takes. */
export interface Look {
  teams: Teams;
  mailbox: Mailbox;
  team: Team;
  pull: PullRequestSnapshot;
  calls: Calls;
}

export function note(teams: Teams, team: Team, changes: PullRequestNotes): Promise<void> {
  return teams.update(team, { prNotes: { ...team.prNotes, ...changes } });
}

/** Mail about the same `subject` is sent once. */
export async function tellUser(
  { mailbox, team }: Pick<Look, 'mailbox' | 'team'>,
  subject: string[],
  body: string,
): Promise<void> {
  const id = derivedId(team.id, 'pull request', ...subject);
  await mailbox.post({ id, from: 'genie', to: { workspace: team.workspace }, body });
}
