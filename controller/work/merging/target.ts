// The base that a team is merged into: where it stands, and how it is moved.
import { GenieError } from '../../../protocol/errors';
import { plural, shellQuote } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { advanceBranch, checkNothingInTheWay, checkoutHolding } from '../../system/git/advance';
import { commitOf } from '../../system/git/changes';
import { configOf } from '../../system/git/config';
import { isAncestor } from '../../system/git/history';
import { trackingRef } from '../../system/git/remotes';
import type { Git } from '../../system/git/run';
import { gitOf } from '../wishes/context';
import { routeOf } from '../wishes/route';
import { moveBranch } from '../wishes/steps/landing';

export interface Target {
  /** The local branch's commit. Null if only the remote has the base. */
  local: string | null;
  /** What the work is merged with: `local`, or the later commit of the remote's base that the team builds on. */
  onto: string;
  /** Set if the work builds on commits of the remote's base, and the local one has gone another way. */
  divergedFrom: string | null;
  /** The user's `merge.ff`. */
  fastForward: 'always' | 'never' | 'if-possible';
  warnings: string[];
}

export async function targetOf(git: Git, team: Team, tip: string): Promise<Target> {
  const { base } = team;
  const source = (await routeOf(git, team))?.source;
  const tracking = `${source?.name ?? ''}/${base}`;
  const [local, remote, fastForward] = await Promise.all([
    commitOf(git, `refs/heads/${base}`),
    source ? commitOf(git, trackingRef(source, base)) : null,
    fastForwardRule(git, base),
  ]);
  const start = local ?? remote;
  if (start === null) {
    throw new GenieError(
      'not_found',
      `${base}, the base of ${team.branch}, no longer exists. Make it again with 'git branch ${shellQuote(base)} <commit>', then try again.`,
    );
  }
  const warnings = await aboutInherited(git, team, tip, [start, remote ?? start]);
  const target = { local, onto: start, divergedFrom: null, fastForward, warnings };
  if (local === null) warnings.push(`There was no local ${base}, so it was made from ${tracking}.`);
  const shared = remote && (await git.ask(['merge-base', tip, remote]));
  if (!shared || (await isAncestor(git, shared, start))) return target;
  warnings.push(`Your ${base} also got the commits of ${tracking} that the team builds on.`);
  return (await isAncestor(git, start, shared))
    ? { ...target, onto: shared }
    : { ...target, divergedFrom: tracking };
}

async function fastForwardRule(git: Git, base: string): Promise<Target['fastForward']> {
  const config = await configOf(git);
  const flag = config
    .get(`branch.${base}.mergeoptions`)
    ?.match(/--(no-ff|ff-only|ff)\b/g)
    ?.at(-1);
  const rule = (flag ?? config.get('merge.ff') ?? '').toLowerCase();
  if (rule.endsWith('only')) return 'always';
  return /^(--no-ff|false|no|off|0)$/.test(rule) ? 'never' : 'if-possible';
}

/** Warns of commits from before the team's start that the base lacks. Throws if they were taken out of it. */
async function aboutInherited(git: Git, team: Team, tip: string, bases: string[]): Promise<string[]> {
  const start = await git.ask(['merge-base', tip, team.baseCommit]);
  if (start === null) return [];
  const countBeyond = async (others: string[]): Promise<number> => {
    const input = [start, ...others.map((commit) => `^${commit}`), ''].join('\n');
    return Number(await git.feed(['rev-list', '--count', '--ignore-missing', '--stdin'], input));
  };
  const count = await countBeyond(bases);
  if (count === 0) return [];
  const log = await git.run([
    'rev-list',
    '--ignore-missing',
    '--walk-reflogs',
    `refs/heads/${team.base}`,
    '--',
  ]);
  // A merge of this team that the user has undone says nothing about its start.
  const own = new Set(team.merges?.map(({ commit }) => commit));
  const earlier = log.split('\n').filter((commit) => commit !== '' && !own.has(commit));
  if (team.startsLocally && (await countBeyond([...bases, ...earlier])) === count)
    return [
      `The team started from ${plural(count, 'commit')} that ${team.base} lacked, whose work is merged too.`,
    ];
  throw new GenieError(
    'invalid_state',
    `${team.base} was rewritten, and ${team.branch} would bring back ${plural(count, 'commit')} that it no longer has. ` +
      `Move the team's own commits with: git -C ${shellQuote(team.worktree)} rebase --onto ${shellQuote(team.base)} ${start.slice(0, 12)}`,
  );
}

/** The checkout that has the base, if any. Throws if it could not follow the base to `commit`. */
export async function checkMovable(
  teams: Teams,
  team: Team,
  { local }: Target,
  commit: string | null,
): Promise<string | null> {
  const git = teams.gitOf(team);
  const checkout = await checkoutHolding(git, team.workspace, team.base);
  if (checkout === null || ownerOf(teams, team, checkout)) return checkout;
  if (teams.deps.worktreeRows.at(checkout)) {
    throw new GenieError(
      'invalid_state',
      `${team.base} is checked out in ${checkout}, where agents work. Switch that to another branch, then try again.`,
    );
  }
  if (local !== null && commit !== null) await checkNothingInTheWay(git.at(checkout), local, commit);
  return checkout;
}

/** Null if the base has moved meanwhile. */
export async function moveBase(
  teams: Teams,
  team: Team,
  target: Target,
  commit: string,
): Promise<{ checkout: string | null } | null> {
  const { base: branch, baseRemote } = team;
  const { local: from } = target;
  const git = await gitOf(teams, team);
  if ((await commitOf(git, `refs/heads/${branch}`)) !== from) return null;
  const checkout = await checkMovable(teams, team, target, commit);
  const owner = ownerOf(teams, team, checkout);
  const reason = `genie: merge ${team.branch}`;
  const hasMoved =
    owner && from !== null
      ? await moveBranch(await gitOf(teams, owner), owner, { tip: from, commit })
      : // A hook may be a file that the merge itself brings, and that a sandboxed agent wrote.
        await advanceBranch(git, checkout, {
          branch,
          from,
          to: commit,
          reason,
          runsHooks: !team.isSandboxed,
        });
  if (hasMoved && from === null && baseRemote) {
    await git.run(['config', `branch.${branch}.remote`, baseRemote.name]);
    await git.run(['config', `branch.${branch}.merge`, `refs/heads/${branch}`]);
  }
  return hasMoved ? { checkout } : null;
}

/** The team whose branch is the base, if `checkout` is its worktree. */
function ownerOf(teams: Teams, { base }: Team, checkout: string | null): Team | undefined {
  return teams.all().find(({ branch, worktree }) => branch === base && worktree === checkout);
}
