// Commits what is uncommitted in a team's own worktree, where the members of a team without a wish work.
import { GenieError } from '../../../protocol/errors';
import { describeRefusal, type Draft, type Drafts } from '../../domain/commits/draft';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { someOf } from '../../system/git/changes';
import { commitAll, type Staged } from '../../system/git/commit';
import { MessageRefused } from '../../system/git/commit-hooks';
import { strandedWork, type StrandedDeps } from '../teams/stranded-work';
import { allowingHint } from './allowed-files';
import { conventionAfterRefusal, leftoverDrafts, writerOf } from './commit-messages';
import { gitOf } from './context';
import { PublishGuard, Unpublishable } from './publish-guard';
import { routeOf } from './route';

export interface LeftoverOptions {
  /** The files that a person has let through. */
  allowed: string[];
  given?: Draft | undefined;
  summary?: string | undefined;
  /** New files that stay untracked. */
  leaveOut?: string[];
  /** Commits that need no scan, besides the published ones. */
  except?: string[];
}

/** Returns the files that it has committed. */
export async function commitLeftovers(
  deps: StrandedDeps,
  team: Team,
  options: LeftoverOptions,
): Promise<string[]> {
  const { teams } = deps;
  const { allowed, leaveOut, except = [] } = options;
  const guard = await PublishGuard.of(teams, team, await routeOf(teams.gitOf(team), team), allowed);
  const found = await strandedWork(deps, team, team.worktree, [...guard.given, ...except]);
  const stranded = found.filter(({ file }) => !allowed.includes(file.replace(/\/$/, '')));
  await teams.update(team, { stranded });
  const links = stranded.filter(({ kind }) => kind === 'link').map(({ file }) => file.slice(0, -1));
  if (links.length > 0) {
    throw new GenieError(
      'unpublishable',
      `The submodule ${someOf(links)} is at a commit that its remote is not known to have, so no clone could check it out. ` +
        `Nothing was committed or pushed. In ${team.worktree}, push that commit from the submodule, or put the submodule back.`,
      { files: links },
    );
  }
  async function vet(commit: string): Promise<void> {
    const findings = (await guard.scan(commit, except)).filter(({ isInTip }) => isInTip);
    if (findings.length === 0) return;
    throw new Unpublishable(findings, `Nothing was committed or pushed. Take that out in ${team.worktree}.`);
  }
  let files: string[] = [];
  function wording(staged: Staged): Promise<Drafts> {
    ({ files } = staged);
    return leftoverDrafts(teams, team, staged, options);
  }
  await commitAll((await gitOf(teams, team)).at(team.worktree), wording, { vet, leaveOut });
  return files;
}

/** Adds the convention and the remedy to a hook's refusal of a message. */
export function askForMessage(
  teams: Teams,
  team: Team,
  reader: Agent | undefined,
  { outcome = 'Nothing was committed or pushed.', remedy }: { outcome?: string; remedy: string },
): (error: unknown) => Promise<never> {
  return async (error) => {
    if (!(error instanceof MessageRefused)) throw error;
    const refusal = describeRefusal(error.refusal, writerOf(reader));
    const cause = `${outcome} ${refusal}\n${await conventionAfterRefusal(teams, team)}`.trimStart();
    throw new GenieError(error.code, `${cause}\n${remedy}`, { ...error.details, cause });
  };
}

/** Adds to a refusal of files how `command` lets them through. */
export function offerAllowing(command: string): (error: unknown) => never {
  return (error) => {
    if (!(error instanceof Unpublishable) || error.files.length === 0) throw error;
    const hint = allowingHint(command, error.files);
    throw new GenieError(error.code, `${error.message} ${hint}`, { ...error.details, cause: error.message });
  };
}
