// What keeps a team from being merged now.
import { GenieError } from '../../../protocol/errors';
import { hasEnded, type Run } from '../../domain/run';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import { providerOf } from '../../providers/providers';
import { viewOf } from '../../state/agents/view';
import type { Mailbox } from '../../state/messages/mailbox';
import { pullRequestOf } from '../../state/teams/pull-request-view';

export function checkFinished(team: Team, run: Run | undefined): void {
  const { name, base, pr } = team;
  const state = pr === null ? 'closed' : (pullRequestOf(team)?.state ?? 'open');
  if (state !== 'closed') {
    const remedy =
      state === 'merged'
        ? `Pull ${base} to get its work.`
        : `Merge that, or close it first, so that the work does not reach ${base} twice.`;
    throw new GenieError('invalid_state', `The pull request ${pr ?? ''} of "${name}" is ${state}. ${remedy}`);
  }
  if (!run || hasEnded(run)) return;
  const [how, remedy] =
    team.phase === 'blocked'
      ? ['is blocked', `Go on with 'genie team continue ${name}'`]
      : ['has not ended', 'Wait for it'];
  throw new GenieError(
    'invalid_state',
    `The work of "${name}" ${how}, and has not passed its checks and review. ${remedy}, or end it as it stands with 'genie team done ${name}'.`,
  );
}

/** A merge would take half of an agent's edit. Mail that is on its way counts, since it starts a turn. */
export function checkAtRest({ name }: Team, agents: Agent[], mailbox: Pick<Mailbox, 'openFor'>): void {
  const busy = agents
    .filter(({ status, provider }) => status === 'running' && providerOf(provider).converses)
    .filter(
      (agent) =>
        agent.progress.turn === 'running' ||
        viewOf(agent).activity === 'working' ||
        mailbox.openFor(agent).length > 0,
    );
  if (busy.length === 0) return;
  throw new GenieError(
    'invalid_state',
    `Still at work in "${name}": ${busy.map((agent) => agent.name).join(', ')}. Nothing was merged. Wait, or stop the team with 'genie team done ${name}'.`,
  );
}
