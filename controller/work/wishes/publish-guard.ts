import path from 'node:path';
import { GenieError } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import { decryptedFiles } from '../../system/git/crypt';
import { copiedFiles } from '../../system/git/local-files';
import type { Git } from '../../system/git/run';
import { knownSecrets, type KnownSecret } from '../../system/secrets/known';
import { maskSecrets, scanCommits, type Finding } from '../../system/secrets/scan';
import { isFolder } from '../../support/files';
import type { Teams } from '../../state/teams/teams';
import { trackedBy, type Route } from './route';

const MAX_LISTED = 20;

/** Commits hold a secret, or a file that is too large. */
export class Unpublishable extends GenieError {
  /** The files with findings, which a person could let through. */
  readonly files: string[];

  constructor(
    readonly findings: Finding[],
    remedy = '',
  ) {
    const files = [...new Set(findings.flatMap(({ file }) => file ?? []))];
    super('unpublishable', `${describe(findings)}\n${remedy}`.trimEnd(), { files });
    this.files = files;
  }
}

export function describe(findings: Finding[]): string {
  const lines = findings.slice(0, MAX_LISTED).map(({ file, line, commit, what, isInTip }) => {
    const short = commit.slice(0, 8);
    if (file === null) return `- The message of commit ${short}: ${what}`;
    return `- ${oneLine(file, 300)}${line === null ? '' : `:${line}`}${isInTip ? '' : `, in commit ${short}`}: ${what}`;
  });
  const more = findings.length - lines.length;
  return ['Found:', ...lines, ...(more > 0 ? [`- and ${more} more`] : [])].join('\n');
}

/** Keeps a team's secrets, and files that are too large, out of its commits. */
export class PublishGuard {
  private constructor(
    private readonly git: Git,
    private readonly known: KnownSecret[],
    private readonly allowed: string[],
    /**
     * Commits that need no scan: the team's start unless it may be unpushed, and the remote's base and team branch. An agent may
     * have pushed other branches.
     */
    readonly given: string[],
  ) {}

  /** `allowed` are the files that a person has let through. */
  static async of(teams: Teams, team: Team, route: Route | null, allowed: string[]): Promise<PublishGuard> {
    const git = teams.gitOf(team);
    const [published, known] = await Promise.all([publishedOf(git, team, route), secretsOf(teams, team)]);
    const given = [...(team.startsLocally ? [] : [team.baseCommit]), ...published];
    return new PublishGuard(git, known, allowed, given);
  }

  /** Scans the commits that `tip` has and that neither `except` nor `given` has. */
  scan(tip: string, except: string[] = []): Promise<Finding[]> {
    const { git, known, allowed, given } = this;
    return scanCommits(git, { tip, except: [...except, ...given] }, { known, allowed });
  }
}

/** Masks the team's secrets in text for the status, a brief, a commit message or the pull request. */
export async function masked(teams: Teams, team: Team, text: string): Promise<string> {
  return (await maskerOf(teams, team))(text);
}

/** As `masked`, for many texts. */
export async function maskerOf(teams: Teams, team: Team): Promise<(text: string) => Promise<string>> {
  const known = await secretsOf(teams, team);
  return async (text) => (await maskSecrets(text, known)).text;
}

/**
 * Throws if a text that is to be published holds a secret. Use it instead of `masked` when the
 * writer can correct the text.
 */
export async function refuseSecrets(
  teams: Teams,
  team: Team,
  text: string,
  what = 'the text for the pull request',
): Promise<void> {
  const [first] = (await maskSecrets(text, await secretsOf(teams, team))).found;
  if (!first) return;
  throw new GenieError(
    'unpublishable',
    `Line ${first.line} of ${what} holds ${first.what}. Take it out, and try again.`,
  );
}

/** The secrets in the team's environment, and in the files that `.worktreeinclude` has copied or git-crypt has decrypted. */
async function secretsOf(teams: Teams, team: Team): Promise<KnownSecret[]> {
  const git = teams.gitOf(team).at(team.worktree);
  const local = isFolder(team.worktree) ? [...(await copiedFiles(git)), ...(await decryptedFiles(git))] : [];
  const files = local.flatMap((file) =>
    [...teams.checkoutsOf(team), team.worktree].map((root) => path.join(root, file)),
  );
  return knownSecrets({ ...teams.environments.readLogins(team), ...teams.environmentOf(team) }, files);
}

async function publishedOf(git: Git, team: Team, route: Route | null): Promise<string[]> {
  if (route === null) return [];
  const refs = trackedBy(team, route);
  return (await git.run(['rev-list', '--ignore-missing', '--no-walk', ...refs, '--']))
    .split('\n')
    .filter(Boolean);
}
