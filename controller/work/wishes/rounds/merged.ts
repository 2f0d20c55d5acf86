// Removes a team whose pull request has been merged.
import { GenieError } from '../../../../protocol/errors';
import { WISH_SOURCE } from '../../../../protocol/runs';
import type { PullRequestSnapshot } from '../../../domain/pull-request';
import type { Agent } from '../../../entities/agent';
import type { Team } from '../../../entities/team';
import { providerOf } from '../../../providers/providers';
import { isUnoccupied } from '../../../state/agents/progress';
import type { Mailbox } from '../../../state/messages/mailbox';
import type { CleanDependencies } from '../clean';
import { leadOf } from '../context';
import { hasUnpushed } from '../upstream';
import { note, tellUser } from './context';

type Dependencies = CleanDependencies & { mailbox: Mailbox };

/**
 * A wish's team goes at once, and what it had not saved goes to the trash. A team stays if agents that a person
 * started are in use, or if it has no wish and holds more work.
 */
export async function cleanUpMerged(
  deps: Dependencies,
  team: Team,
  pull: PullRequestSnapshot,
): Promise<void> {
  const { teams, disbander, mailbox } = deps;
  if (team.prNotes?.isKept) return;
  const tell = (text: string): Promise<void> =>
    tellUser({ mailbox, team }, ['merged'], `The pull request ${pull.url} is merged. ${text}`);
  const isUnsaved = await hasUnsavedWork(deps, team);
  const isUnpushed = await hasUnpushed(teams.gitOf(team), team, pull.head.commit);
  const inUse = agentsInUse(deps, team).map(({ name }) => name);
  if (inUse.length > 0 || (team.wish === null && (isUnsaved || isUnpushed))) {
    const why = inUse.length > 0 ? `its agents may still be needed: ${inUse.join(', ')}` : 'it has more work';
    await tell(
      `The team ${team.name} stays, because ${why}. Remove it with 'genie team disband ${team.name}'.`,
    );
    return note(teams, team, { isKept: true });
  }
  const kept = [
    isUnpushed && `Commits that the pull request lacks stay on the branch ${team.branch}.`,
    isUnsaved && "Work that was not on its branch goes to the trash, which 'genie rescue ls' lists.",
  ].filter(Boolean);
  if (kept.length > 0) await tell(`The team ${team.name} is removed. ${kept.join(' ')}`);
  await disbander.disband(team, { force: true });
}

function agentsInUse({ registry, lifecycle, mailbox }: Dependencies, team: Team): Agent[] {
  const lead = team.wish === null ? undefined : leadOf(registry, team);
  const isGenies = (agent: Agent): boolean =>
    agent.source === WISH_SOURCE || agent.source === 'setup' || agent === lead;
  // `team done` stops the members of a team without a wish, and says that they have finished.
  const areFinished = team.wish === null && team.phase === 'done';
  function isInUse(agent: Agent): boolean {
    if (agent.status === 'stopped' || agent.status === 'failed')
      return !areFinished && lifecycle.canResume(agent);
    if (!providerOf(agent.provider).converses || mailbox.openFor(agent).length > 0) return true;
    return agent.status === 'running' && !isUnoccupied(agent);
  }
  return registry.all().filter((agent) => agent.team === team.name && !isGenies(agent) && isInUse(agent));
}

function hasUnsavedWork({ disbander }: Dependencies, team: Team): Promise<boolean> {
  return disbander.checkNothingUnsaved(team).then(
    () => false,
    (error: unknown) => {
      if (error instanceof GenieError && error.code === 'unsaved_work') return true;
      throw error;
    },
  );
}
