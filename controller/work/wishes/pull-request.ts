import { GenieError } from '../../../protocol/errors';
import { shellQuote } from '../../../protocol/text';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Wording } from '../../domain/proposal/wording';
import { hasEnded } from '../../domain/run';
import type { Team } from '../../entities/team';
import { brokenLinks } from '../../system/git/links';
import { historyHoldsLocalFiles } from '../../system/git/local-history';
import { idOf } from '../../system/git/remotes';
import type { Git } from '../../system/git/run';
import type { Finding } from '../../system/secrets/scan';
import { isFolder } from '../../support/files';
import type { Teams } from '../../state/teams/teams';
import { gitOf } from './context';
import { CannotOpen, GitHub } from './github';
import type { PushContext } from './pre-push';
import { proposalOf, templateOf } from './proposal';
import { masked, PublishGuard, Unpublishable } from './publish-guard';
import { pushTeam } from './push';
import { removedFromBase } from './rewritten-base';
import { routeOf } from './route';
import type { StoredRun } from './run-store';
import { freshBase } from './upstream';

/** The team's branch still has commits that a force-push has removed from its base. */
export class RewrittenBase extends GenieError {
  constructor(team: Team, base: string, removed: string) {
    super(
      'invalid_state',
      `${team.base} was force-pushed, and ${team.branch} would bring back the commits that were removed from it. ` +
        `Move the team's own commits with: git -C ${shellQuote(team.worktree)} rebase --onto ${base.slice(0, 12)} ${removed.slice(0, 12)}`,
    );
  }
}

/**
 * Pushes exactly `commit`, even if the branch has moved on, and opens its pull request. Where genie can't, it
 * returns advice on finishing by hand.
 */
export async function openPullRequest(
  context: PushContext & { registry: AgentRegistry },
  team: Team,
  stored: StoredRun | undefined,
  commit: string,
  allowed: string[] = stored?.run.allowedFiles ?? [],
  given: Wording = {},
): Promise<string | null> {
  const { teams } = context;
  const git = await gitOf(teams, team);
  // These checks come before any advice to finish by hand, since that has a person push or merge the branch.
  const base = await freshBase(teams, git, team);
  const route = await routeOf(git, team);
  const guard = await PublishGuard.of(teams, team, route, allowed);
  const [removed] = await removedFromBase(git, team, { tip: commit, base, seen: stored?.run.bases ?? [] });
  if (removed !== undefined) throw new RewrittenBase(team, base, removed);
  await checkPublishable(git, team, guard, { commit, base, allowed });

  const [branch, ready] = [shellQuote(team.branch), `The branch ${team.branch} is ready.`];
  if (route === null)
    return `${ready} There is no remote, so merge it yourself: git merge ${branch}\nOr merge it with 'genie team merge ${team.name}', which can squash it and check the result.`;
  const { source, destination } = route;
  const github = GitHub.for(teams, team);
  if (!github)
    return `${ready} gh is not installed, so push it and open the pull request yourself: git push ${shellQuote(destination.via)} ${branch}`;

  await checkStillOpen(teams, team, { mergesBase: stored !== undefined && !hasEnded(stored.run) });
  if (team.baseRemote === null && team.pr === null) {
    throw new GenieError(
      'invalid_state',
      `Nothing was pushed, because the base ${team.base} is on no remote, so no pull request can go to it. Push it first: git push ${shellQuote(source.via)} ${shellQuote(team.base)}`,
    );
  }
  const proposal = await proposalOf(context, team, stored, { commit, base, given });
  await pushTeam(context, git, team, destination, commit);
  try {
    const pr = await github.publish(proposal, async () =>
      masked(teams, team, await templateOf(teams, team, stored?.wish?.title ?? proposal.title)),
    );
    await teams.update(team, { pr, pushRemote: idOf(destination) });
    return null;
  } catch (error) {
    if (error instanceof CannotOpen) return `${ready} It is pushed to ${destination.name}${error.message}`;
    throw error;
  }
}

/**
 * A team has one pull request, so nothing more can be published once that is merged or closed. Work that merges
 * the team's base in also needs it to go to that base still.
 */
export async function checkStillOpen(
  teams: Teams,
  team: Team,
  { mergesBase }: { mergesBase: boolean },
): Promise<void> {
  const pull = team.pr === null ? null : await GitHub.for(teams, team)?.view();
  if (!pull) return;
  if (pull.state === 'OPEN') {
    const otherBase = mergesBase ? aboutOtherBase(team, pull.baseRefName ?? team.base) : null;
    if (otherBase !== null) throw new GenieError('invalid_state', otherBase);
    return;
  }
  const remedy = pull.state === 'MERGED' ? 'Further changes need a new team.' : 'Reopen it first.';
  throw new GenieError(
    'invalid_state',
    `The pull request ${pull.url} is ${pull.state.toLowerCase()}. ${remedy}`,
  );
}

/** The same check, ahead of work. If `gh` fails, as offline, the work goes on, and the push checks again. */
export function checkWorthWork(teams: Teams, team: Team): Promise<void> {
  return checkStillOpen(teams, team, { mergesBase: true }).catch((error: unknown) => {
    if (error instanceof GenieError && error.code === 'invalid_state') throw error;
  });
}

/** Null if `base`, which the pull request goes to, is the team's. */
export function aboutOtherBase(team: Team, base: string): string | null {
  if (base === team.base) return null;
  return (
    `The pull request now goes to ${base}, and the team's work would bring ${team.base} into it, so genie leaves it alone. ` +
    `Change its base back to ${team.base} on GitHub, or finish it by pushing to ${team.branch} yourself.`
  );
}

interface Publication {
  commit: string;
  base: string;
  allowed: string[];
  /** `commit` stands for the team's commits, whose history stays behind. */
  isSquash?: boolean;
}

/** Scans the whole branch, because people, and members of a team without a wish, commit straight to it. */
export async function unpublishableIn(
  git: Git,
  team: Team,
  guard: PublishGuard,
  { commit, base, allowed, isSquash }: Publication,
): Promise<Finding[]> {
  const findings = await guard.scan(commit, [base]);
  const local =
    isFolder(team.worktree) && !isSquash
      ? await historyHoldsLocalFiles(git.at(team.worktree), [base, ...guard.given])
      : [];
  const copied = local
    .filter((file) => !allowed.includes(file) && !findings.some((finding) => finding.file === file))
    .map((file): Finding => {
      return {
        file,
        line: null,
        commit,
        what: 'what the set-up or .worktreeinclude put there',
        isInTip: true,
      };
    });
  const own = isFolder(team.worktree) ? git.at(team.worktree) : git;
  // A wish has checked each link in the worktree that made it, whose clone of the submodule is gone by now.
  const links = (team.wish === null ? await brokenLinks(git, own, commit, [base, ...guard.given]) : [])
    .filter(({ folder }) => !allowed.includes(folder))
    .map((link): Finding => {
      const what = `a link to the commit ${link.commit.slice(0, 8)}, which no remote of that folder is known to have, so that no clone could check it out`;
      return { file: link.folder, line: null, commit, what, isInTip: true };
    });
  return [...findings, ...copied, ...links];
}

async function checkPublishable(
  git: Git,
  team: Team,
  guard: PublishGuard,
  publication: Publication,
): Promise<void> {
  const findings = await unpublishableIn(git, team, guard, publication);
  if (findings.length === 0) return;
  const { base, commit } = publication;
  const start = (await git.ask(['merge-base', base, commit])) ?? team.baseCommit;
  const reset = `git -C ${shellQuote(team.worktree)} reset --soft ${start.slice(0, 12)}`;
  throw new Unpublishable(
    findings,
    `Nothing was pushed. Take that out of the commits of ${team.branch}: '${reset}' turns them back into changes.`,
  );
}
