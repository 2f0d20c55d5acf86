import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { Account, GitHubClient } from '../../system/github/client';
import { GitHubFailure } from '../../system/github/failure';
import { Gh } from '../../system/github/gh';

/** Makes each team's client. Teams with the same sign-in share an account, and so a limit and a cache. */
export class Clients {
  private readonly accounts = new Map<string, Account>();

  constructor(
    private readonly teams: Pick<Teams, 'environments'>,
    private readonly signal: AbortSignal,
  ) {}

  /** `key` names the account. */
  of(team: Team, host: string): { key: string; client: GitHubClient } {
    // Every call names its repository, so gh needs no checkout, and one that has moved does no harm.
    const gh = Gh.find('/', this.teams.environments.readForGit(team) ?? process.env);
    if (!gh) {
      const message = "gh is not on the team's PATH. Install it from https://cli.github.com.";
      throw new GitHubFailure({ kind: 'error', message });
    }
    const key = `${host} ${gh.identity}`;
    const account = this.accounts.get(key) ?? new Account();
    this.accounts.set(key, account);
    return { key, client: new GitHubClient(gh, host, account, this.signal) };
  }
}
