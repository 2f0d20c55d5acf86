import { z } from 'zod';
import { GenieError } from '../../../protocol/errors';
import type { Environment } from '../../support/programs';
import { addressesOf } from '../../system/git/address';
import { Remotes } from '../../system/git/remotes';
import { Git } from '../../system/git/run';
import { GitHubClient, PAGE_SIZE } from '../../system/github/client';
import { GitHubFailure } from '../../system/github/failure';
import { Gh } from '../../system/github/gh';
import type { IssueName } from './idea';
import type { Issue } from './issue-text';

const INSTEAD = "give the issue's text instead";

const writtenSchema = z.object({
  body: z.string().nullish(),
  user: z.object({ login: z.string() }).nullish(),
  author_association: z.string().nullish(),
});
const issueSchema = writtenSchema.extend({
  title: z.string(),
  html_url: z.string().regex(/^https?:\/\/[\w./:-]+$/),
  state: z.string(),
  comments: z.number(),
  pull_request: z.object({}).nullish(),
});

export async function fetchIssue(
  name: IssueName,
  checkout: string,
  env: Environment,
  signal: AbortSignal,
): Promise<Issue> {
  const gh = Gh.find(checkout, env);
  if (!gh) {
    throw new GenieError(
      'gh_failed',
      `Reading an issue needs gh, which is not on PATH. Install it from https://cli.github.com, or ${INSTEAD}.`,
    );
  }
  const { host, repository } = await placeOf(name, gh, new Git(checkout, env));
  const client = new GitHubClient(gh, host, undefined, signal);
  const route = `repos/${repository}/issues/${name.number}`;
  const issue = await client.get(route, issueSchema).catch((error: unknown) => {
    if (!(error instanceof GitHubFailure) || (error.status !== 404 && error.status !== 410)) throw error;
    throw new GenieError(
      'not_found',
      `${host}/${repository} has no issue #${name.number} that your account can see. Check the number, or give the issue's URL.`,
    );
  });
  if (issue.pull_request) {
    throw new GenieError(
      'usage',
      `${issue.html_url} is a pull request, not an issue. Name an issue, or give the idea in words.`,
    );
  }
  const comments =
    issue.comments > 0
      ? await client.get(`${route}/comments?per_page=${PAGE_SIZE}`, z.array(writtenSchema))
      : [];
  const postOf = ({
    body,
    user,
    author_association: standing,
  }: z.output<typeof writtenSchema>): Issue['opening'] => ({
    author: user?.login ?? 'ghost',
    standing: standing ?? 'NONE',
    body: body ?? '',
  });
  return {
    url: issue.html_url,
    title: issue.title,
    isOpen: issue.state === 'open',
    opening: postOf(issue),
    comments: comments.map(postOf),
    commentCount: issue.comments,
  };
}

/** A bare number is of the repository that gets the pull requests, which for a fork is its parent. */
async function placeOf(name: IssueName, gh: Gh, git: Git): Promise<{ host: string; repository: string }> {
  const { host, repository } = name;
  if (host !== undefined && repository !== undefined) {
    if (await gh.knows(host)) return { host, repository };
    throw new GenieError(
      'gh_failed',
      `gh is not signed in to ${host}. If that is a GitHub server, run 'gh auth login --hostname ${host}'. Otherwise ${INSTEAD}.`,
    );
  }
  const [target] = await (await Remotes.of(git)).sourcesOf(undefined);
  for (const address of target ? await addressesOf([target.url.used, target.url.written], gh.env) : []) {
    if (address.path.split('/').length === 2 && (await gh.knows(address.host)))
      return { host: address.host, repository: repository ?? address.path };
  }
  throw new GenieError(
    'not_found',
    `This repository has no remote on a GitHub that gh knows, so genie can't tell where #${name.number} is. Give the issue's URL, or its text.`,
  );
}
