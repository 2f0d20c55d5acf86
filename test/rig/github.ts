import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { which } from '../../scripts/setup/programs.mjs';
import type { Sandbox } from './sandbox';

const OWNER = 'example';

export interface PullRequest {
  number: number;
  url: string;
  title: string;
  body: string;
  /** The branch, as `owner:branch` if that is in another repository. */
  head: string;
  base: string;
  state: 'OPEN' | 'CLOSED' | 'MERGED';
  isDraft: boolean;
}

export interface Check {
  name: string;
  /** Such as `SUCCESS` or `FAILURE`, in any letter case; null while it runs. */
  conclusion: string | null;
  summary?: string;
}

export interface Repository {
  owner: string;
  name: string;
  url: string;
  /** Where git's fetches and pushes go. */
  bare: string;
}

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

/**
 * A scripted GitHub for the real `gh`, one per sandbox. `repo` gets an `origin` at `host` that holds its
 * current branch; git's fetches and pushes go to `bare`.
 */
export async function startGitHub(box: Sandbox, repo = box.repo, host = 'github.com') {
  const defaultBranch = box.git(['branch', '--show-current'], repo);
  const repositories: Repository[] = [];

  function create(owner: string, name: string): Repository {
    const bare = box.makeFolder(`github/${owner}/${name}.git`.toLowerCase());
    box.git(['init', '-q', '--bare', '-b', defaultBranch], bare);
    repositories.push({ owner, name, url: `https://${host}/${owner}/${name}`, bare });
    return repositories.at(-1)!;
  }

  /** In any letter case. */
  function named(owner: string, name: string): Repository {
    const found = repositories.find(
      (each) => `${each.owner}/${each.name}`.toLowerCase() === `${owner}/${name}`.toLowerCase(),
    );
    if (!found) throw new Error(`Could not resolve to a Repository with the name '${owner}/${name}'.`);
    return found;
  }

  const first = create(OWNER, path.basename(repo).replace(/[^\w.-]/g, '-'));
  const { bare } = first;
  writeHelper(box);
  addRemote(box, repo, 'origin', `${first.url}.git`);
  box.git(['push', '-qu', 'origin', defaultBranch], repo);
  box.git(['remote', 'set-head', 'origin', defaultBranch], repo);
  const tipOf = (branch: string, where: Repository) =>
    box.git(['for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`], where.bare);

  const pullRequests: PullRequest[] = [];
  const plan = { hasDrafts: true, refusedTokens: [] as string[] };
  const checks = new Map<number, Check[]>();
  const mergedHeads = new Map<number, string>();
  /** The host and the token of each request. */
  const requests: { host: string; token: string }[] = [];

  /** A head without an owner is a branch of the repository itself. */
  function endsOf({ url, head }: Pick<PullRequest, 'url' | 'head'>) {
    const to = repositories.find((each) => url.startsWith(`${each.url}/`))!;
    const [branch, owner = to.owner] = head.split(':').reverse();
    const from = owner === to.owner ? to : repositories.find((each) => each.owner === owner);
    return { to, from, branch };
  }

  /** As on GitHub, the repository that gets a pull request also has its commits. */
  function headOf(pull: Pick<PullRequest, 'url' | 'head'>): string {
    const { to, from, branch } = endsOf(pull);
    const tip = from ? tipOf(branch, from) : '';
    if (tip && from !== to) box.git(['fetch', '-q', '--no-tags', from!.bare, branch], to.bare);
    return tip;
  }

  function numbered(number: number): PullRequest {
    const found = pullRequests[number - 1];
    if (!found) throw new Error(`Could not resolve to a PullRequest with the number of ${number}.`);
    return found;
  }

  function nodeOf({ head, base, ...pull }: PullRequest) {
    const { to, from, branch } = endsOf({ url: pull.url, head });
    const headRefOid = mergedHeads.get(pull.number) ?? headOf({ url: pull.url, head });
    const nodes = (checks.get(pull.number) ?? []).map((check, index) => ({
      __typename: 'CheckRun',
      name: check.name,
      status: check.conclusion === null ? 'IN_PROGRESS' : 'COMPLETED',
      conclusion: check.conclusion?.toUpperCase(),
      detailsUrl: `${to.url}/runs/${index + 1}`,
    }));
    const commit = { oid: headRefOid, statusCheckRollup: { contexts: { nodes } } };
    return {
      ...pull,
      id: String(pull.number),
      headRefName: branch,
      baseRefName: base,
      headRefOid,
      headRepositoryOwner: { login: from?.owner },
      isCrossRepository: from !== to,
      statusCheckRollup: { nodes: [{ commit }] },
    };
  }

  const operations: Record<string, (variables: any) => object> = {
    RepositoryInfo(variables) {
      const { owner, name } = named(variables.owner, variables.name);
      const about = { viewerPermission: 'WRITE', defaultBranchRef: { name: defaultBranch } };
      return { repository: { id: `${owner}/${name}`, name, owner: { login: owner }, ...about } };
    },
    // It goes by the branch's name alone, so it also finds those of every fork.
    PullRequestForBranch({ owner, repo, headRefName, states }) {
      const found = pullRequests.filter((pull) => {
        const { to, branch } = endsOf(pull);
        return to === named(owner, repo) && branch === headRefName && (states?.includes(pull.state) ?? true);
      });
      const nodes = found.reverse().map(nodeOf);
      return { repository: { pullRequests: { nodes }, defaultBranchRef: { name: defaultBranch } } };
    },
    PullRequestByNumber({ owner, repo, pr_number }) {
      const pull = numbered(pr_number);
      return {
        repository: { pullRequest: nodeOf(endsOf(pull).to === named(owner, repo) ? pull : numbered(0)) },
      };
    },
    PullRequestProjectItems: () => ({ repository: { pullRequest: { projectItems: { nodes: [] } } } }),
    PullRequestCreate({ input }) {
      const { title, body = '', headRefName: head, baseRefName: base, draft = false } = input;
      const to = named(...(input.repositoryId.split('/') as [string, string]));
      const number = pullRequests.length + 1;
      const url = `${to.url}/pull/${number}`;
      const tip = headOf({ url, head });
      if (draft && !plan.hasDrafts)
        throw new Error('Draft pull requests are not supported in this repository.');
      if (!tip || !tipOf(base, to)) throw new Error('Head ref and base ref must be branches');
      if (box.git(['rev-list', '--count', `${base}..${tip}`], to.bare) === '0')
        throw new Error(`No commits between ${base} and ${head}`);
      if (
        pullRequests.some(
          (pull) =>
            endsOf(pull).to === to && pull.head === head && pull.base === base && pull.state === 'OPEN',
        )
      )
        throw new Error(`A pull request already exists for ${OWNER}:${head}.`);
      pullRequests.push({
        number,
        url,
        title,
        body,
        head,
        base,
        state: 'OPEN',
        isDraft: draft,
      });
      return { createPullRequest: { pullRequest: nodeOf(numbered(number)) } };
    },
    ConvertPullRequestToDraft({ input }) {
      numbered(Number(input.pullRequestId)).isDraft = true;
      return { convertPullRequestToDraft: { pullRequest: { id: input.pullRequestId } } };
    },
    PullRequestUpdate({ input }) {
      const pull = numbered(Number(input.pullRequestId));
      Object.assign(pull, { title: input.title ?? pull.title, body: input.body ?? pull.body });
      return { updatePullRequest: { __typename: 'UpdatePullRequestPayload' } };
    },
  };

  function graphql({ query, variables }: any): object {
    const operation = /^\s*(?:query|mutation) (\w+)/m.exec(query)?.[1] ?? '';
    if (!operations[operation]) throw new Error(`The scripted GitHub does not serve: ${query}`);
    return { data: operations[operation](variables) };
  }

  /** `gh pr view` leaves out a check's summary, so `gh api` has to ask for it. */
  function checkRuns(where: Repository, ref: string): object {
    const pull = pullRequests.findLast(
      (each) => endsOf(each).to === where && [each.head, nodeOf(each).headRefOid].includes(ref),
    );
    const runs = (checks.get(pull?.number ?? 0) ?? []).map((check) => ({
      name: check.name,
      status: check.conclusion === null ? 'in_progress' : 'completed',
      conclusion: check.conclusion?.toLowerCase() ?? null,
      output: { summary: check.summary ?? null },
    }));
    return { total_count: runs.length, check_runs: runs };
  }

  const server = createServer(async (request, response) => {
    const reply = (status: number, body: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    const [, owner, name, ref] =
      /\/repos\/(.+)\/(.+)\/commits\/(.+)\/check-runs/.exec(request.url ?? '') ?? [];
    const token = request.headers.authorization?.split(' ')[1] ?? '';
    requests.push({ host: request.headers.host ?? '', token });
    try {
      if (plan.refusedTokens.includes(token)) reply(401, { message: 'Bad credentials' });
      else if (request.url?.endsWith('/graphql')) reply(200, graphql(await json(request)));
      else if (ref) reply(200, checkRuns(named(owner, name), decodeURIComponent(ref)));
      else reply(404, { message: `The scripted GitHub does not serve ${request.url}` });
    } catch (error) {
      reply(200, { errors: [{ message: (error as Error).message }] });
    }
  });
  // Not in the sandbox, whose path may be too long for a socket.
  const socket = path.join(mkdtempSync('/tmp/genie-gh-'), 'api.sock');
  await once(server.listen(socket).unref(), 'listening');
  configureGh(box, socket, host);

  return {
    bare,
    url: first.url,
    pullRequests,
    plan,
    requests,
    /** A copy of the first repository as it is now. */
    fork(owner: string, name = first.name): Repository {
      const made = create(owner, name);
      box.git(['fetch', '-q', bare, 'refs/heads/*:refs/heads/*'], made.bare);
      return made;
    },
    /** Squashes it onto its base. */
    merge(number: number): void {
      const pull = numbered(number);
      const git = (...args: string[]) => box.git(args, endsOf(pull).to.bare);
      const tree = git('merge-tree', '--write-tree', pull.base, headOf(pull));
      const commit = git('commit-tree', tree, '-p', pull.base, '-m', `${pull.title} (#${number})`);
      git('update-ref', `refs/heads/${pull.base}`, commit);
      mergedHeads.set(number, headOf(pull));
      pull.state = 'MERGED';
    },
    setChecks(number: number, runs: Check[]): void {
      checks.set(numbered(number).number, runs);
    },
    async stop(): Promise<void> {
      server.closeAllConnections();
      await new Promise((resolve) => server.close(resolve));
      rmSync(path.dirname(socket), { recursive: true, force: true });
    },
  };
}

/** Adds a remote whose fetches and pushes go to the scripted GitHub, whatever host its URL names. */
export function addRemote(box: Sandbox, repo: string, name: string, url: string): void {
  box.git(['remote', 'add', name, url], repo);
  box.git(['config', `remote.${name}.vcs`, 'scripted'], repo);
}

/** A remote helper, so that git shows gh the URL at GitHub, and finds the repository by its owner and name. */
function writeHelper(box: Sandbox): void {
  const helper = [
    '#!/bin/sh',
    // A real server gets none of its client's settings, such as where the hooks are.
    'unset GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT',
    `place=$(echo "\${2%.git}" | tr A-Z: a-z/ | awk -F/ '{ print $(NF-1) "/" $NF }')`,
    `[ -d ${box.root}/github/$place.git ] || { echo "Repository not found." >&2; exit 128; }`,
    `exec git remote-ext "$1" "git %s ${box.root}/github/$place.git"`,
  ];
  writeFileSync(path.join(box.bin, 'git-remote-scripted'), `${helper.join('\n')}\n`, { mode: 0o755 });
}

/** In files, so that it also holds for a controller that is running already. */
function configureGh(box: Sandbox, socket: string, host: string): void {
  const gh = which('gh');
  if (!gh) throw new Error("gh is not installed. Run 'npm run setup'.");
  if (!existsSync(path.join(box.bin, 'gh'))) symlinkSync(gh, path.join(box.bin, 'gh'));
  const folder = path.join(box.home, '.config/gh');
  mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(folder, 'config.yml'), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  writeFileSync(path.join(folder, 'hosts.yml'), `${host}:\n  user: ${OWNER}\n  oauth_token: made-up\n`);
}
