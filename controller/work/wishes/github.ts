import { z } from 'zod';
import { GenieError, messageOf } from '../../../protocol/errors';
import { oneLine } from '../../../protocol/text';
import { draftTitle, newText, updatedText, type Proposal } from '../../domain/proposal/proposal';
import { chooseTemplate } from '../../domain/proposal/template';
import type { Team } from '../../entities/team';
import type { Teams } from '../../state/teams/teams';
import { addressesOf, type Address } from '../../system/git/address';
import type { RemoteUrl } from '../../system/git/remotes';
import type { Git } from '../../system/git/run';
import { Gh } from '../../system/github/gh';
import { routeOf } from './route';

const TEMPLATE_DEADLINE_MS = 15_000;
const OWNERS_TEMPLATES =
  'query($owner: String!) { repository(owner: $owner, name: ".github") { pullRequestTemplates { filename body } } }';
const PR_URL = /https?:\/\/\S+\/pull\/\d+/;
const NO_DRAFTS = /Draft pull requests are not supported/;

const text = z.string().nullish();
const pullRequestSchema = z.object({
  url: z.string(),
  state: z.string(),
  isDraft: z.boolean().nullish(),
  headRefOid: text,
  baseRefName: text,
});
const textSchema = z.object({ title: z.string(), body: text, draft: z.boolean().nullish() });
const templatesSchema = z.object({
  data: z.object({
    repository: z.object({
      pullRequestTemplates: z.array(z.object({ filename: z.string(), body: z.string() })),
    }),
  }),
});
const repositorySchema = z.object({ name: z.string(), owner: z.object({ login: z.string() }) });
type PullRequest = z.output<typeof pullRequestSchema>;

/** The repository that gets the pull request, as `host/owner/name`, and the branch as that knows it. */
interface Target {
  repository: string;
  head: string;
}

/** Gh can't open this pull request. The message goes on from "It is pushed to origin", and says how to. */
export class CannotOpen extends Error {}

/** A team's pull request. Gh is told every repository and host, since its own guess may be another. */
export class GitHub {
  private found?: Promise<Target>;

  private constructor(
    private readonly gh: Gh,
    private readonly git: Git,
    private readonly team: Team,
  ) {}

  /** Null without `gh`. */
  static for(teams: Teams, team: Team): GitHub | null {
    const git = teams.gitOf(team);
    const gh = Gh.find(git.cwd, git.env);
    return gh && new GitHub(gh, git, team);
  }

  /** The one that genie opened, or else one from the team's branch where that is pushed. */
  async view(): Promise<PullRequest | null> {
    const fields = 'url,state,isDraft,headRefOid,baseRefName';
    try {
      const which = this.team.pr === null ? await this.target() : null;
      const selector = which ? [which.head, '--repo', which.repository] : byUrl(this.team.pr ?? '');
      return pullRequestSchema.parse(
        JSON.parse(await this.gh.run(['pr', 'view', ...selector, '--json', fields])),
      );
    } catch (error) {
      if (error instanceof CannotOpen || /no (open )?pull requests found/i.test(messageOf(error)))
        return null;
      throw error;
    }
  }

  /** Opens the pull request, or brings the open one up to date: there is never a second. Returns its URL. */
  async publish(proposal: Proposal, template: () => Promise<string>): Promise<string> {
    const open = await this.view();
    if (open?.state === 'OPEN') {
      await this.update(open.url, proposal).catch((error: unknown) => {
        const what = `${this.team.branch} is pushed, but ${open.url} was not brought up to date.`;
        throw new GenieError('gh_failed', `${what} ${messageOf(error)}`);
      });
      return open.url;
    }
    if (this.team.pr !== null) {
      const what = `${this.team.branch} is pushed, but its pull request ${this.team.pr} is no longer open.`;
      throw new GenieError('invalid_state', `${what} Reopen it, or make a new team for further changes.`);
    }
    const { repository, head } = await this.target();
    const { title, body } = newText(proposal, repository.replace(/^[^/]+\//, ''), await template());
    const isDraft = proposal.needsDraft || proposal.wording.isDraft;
    const where = ['--repo', repository, '--head', head, '--base', this.team.base];
    const create = (...flags: string[]): Promise<string> =>
      this.gh.run(['pr', 'create', ...where, '--body-file', '-', ...flags], body);
    const output = await create('--title', title, ...(isDraft ? ['--draft'] : [])).catch((error: unknown) => {
      if (NO_DRAFTS.test(messageOf(error))) return create('--title', draftTitle(title));
      // A killed controller's `gh` may have opened it already. The error then names its URL.
      if (messageOf(error).includes('already exists')) return messageOf(error);
      throw error;
    });
    const url = PR_URL.exec(output)?.[0];
    if (url === undefined)
      throw new GenieError('gh_failed', `gh named no pull request: ${oneLine(output, 300)}`);
    return url;
  }

  /** It uses `gh api`, because `gh pr edit` before 2.82 asks for a field that GitHub has retired. */
  private async update(url: string, proposal: Proposal): Promise<void> {
    const [host = '', ...name] = repositoryIn(url);
    const api = ['api', `repos/${name.join('/')}/pulls/${url.split('/').at(-1) ?? ''}`, '--hostname', host];
    const current = textSchema.parse(JSON.parse(await this.gh.run(api)));
    const next = updatedText(proposal, name.join('/'), { title: current.title, body: current.body ?? '' });
    if (next.body === null)
      throw new Error(
        "Its description leaves no room for genie's section within GitHub's limit. Shorten it there.",
      );
    if (next.becomesDraft && !current.draft) {
      await this.gh.run(['pr', 'ready', ...byUrl(url), '--undo']).catch((error: unknown) => {
        if (!NO_DRAFTS.test(messageOf(error))) throw error;
        if (next.mayRetitle) next.title = draftTitle(next.title);
      });
    }
    // Only what changes is sent, since a person may be editing the rest.
    const changes = {
      ...(next.title !== current.title && { title: next.title }),
      ...(next.body !== current.body && { body: next.body }),
    };
    if (Object.keys(changes).length > 0)
      await this.gh.run([...api, '--method', 'PATCH', '--input', '-'], JSON.stringify(changes));
  }

  /** What GitHub offers in a repository that has no template of its own. Most owners have none. */
  async ownersTemplate(title: string): Promise<string | undefined> {
    const target = await this.target().catch(() => undefined);
    if (!target) return undefined;
    const [host = '', owner] = target.repository.split('/');
    const { isOk, stdout } = await this.gh.call(['api', 'graphql', '--hostname', host, '--input', '-'], {
      input: JSON.stringify({ query: OWNERS_TEMPLATES, variables: { owner } }),
      deadlineMs: TEMPLATE_DEADLINE_MS,
    });
    const found = isOk ? templatesSchema.safeParse(JSON.parse(stdout)).data : undefined;
    const templates = found?.data.repository.pullRequestTemplates ?? [];
    // GitHub gives the names without their folders.
    const files = templates.map(({ filename }) => `pull_request_template/${filename}`);
    return templates[files.indexOf(chooseTemplate(files, title) ?? '')]?.body;
  }

  private target(): Promise<Target> {
    return (this.found ??= this.findTarget());
  }

  private async findTarget(): Promise<Target> {
    const { branch, base } = this.team;
    const route = await routeOf(this.git, this.team);
    const fork = route && (await this.onGitHub([route.destination.pushUrl, route.destination.url]));
    if (!fork) throw new CannotOpen(', which is not on GitHub: open the merge request there.');
    const parent = await this.onGitHub([route.source.url]);
    if (parent?.host !== fork.host)
      throw new CannotOpen(`, and ${base} is on ${route.source.name}, another server: propose it there.`);
    const repository = `${parent.host}/${parent.path}`;
    if (parent.path.toLowerCase() === fork.path.toLowerCase()) return { repository, head: branch };

    // A URL keeps working in another letter case and after a rename, but gh compares the names as GitHub has them.
    const [to, from] = await Promise.all([this.describe(parent), this.describe(fork)]);
    if (to.owner.login !== from.owner.login) return { repository, head: `${from.owner.login}:${branch}` };
    if (to.name === from.name) return { repository, head: branch };
    const page = `https://${repository}/compare/${base}...${from.owner.login}:${from.name}:${branch}`;
    throw new CannotOpen(`. gh can't propose from a fork with its parent's owner, so open it here: ${page}`);
  }

  private async onGitHub(urls: RemoteUrl[]): Promise<Address | undefined> {
    for (const { used, written } of urls) {
      for (const address of await addressesOf([used, written], this.gh.env))
        if (address.path.split('/').length === 2 && (await this.gh.knows(address.host))) return address;
    }
    return undefined;
  }

  private async describe({ host, path }: Address): Promise<z.output<typeof repositorySchema>> {
    const reply = await this.gh.run(['repo', 'view', `${host}/${path}`, '--json', 'name,owner']);
    return repositorySchema.parse(JSON.parse(reply));
  }
}

/** The host, the owner and the name in a pull request's URL. */
function repositoryIn(url: string): string[] {
  return url.split('/').slice(2, 5);
}

/** Without `--repo`, gh would still go through the remotes, and fail if it knows none of their hosts. */
function byUrl(url: string): string[] {
  return [url, '--repo', repositoryIn(url).join('/')];
}
