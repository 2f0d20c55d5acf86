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

export type GitHub = Awaited<ReturnType<typeof startGitHub>>;

/**
 * A scripted GitHub for the real `gh`, one per sandbox. `repo` gets an `origin` at github.com that holds its
 * current branch; git's fetches and pushes go to `bare`.
 */
export async function startGitHub(box: Sandbox, repo = box.repo) {
  const name = path.basename(repo).replace(/[^\w.-]/g, '-');
  const url = `https://github.com/${OWNER}/${name}`;
  const defaultBranch = box.git(['branch', '--show-current'], repo);
  const bare = makeOrigin(box, repo, url, defaultBranch);
  const git = (...args: string[]) => box.git(args, bare);
  const tipOf = (branch: string) => git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);

  const pullRequests: PullRequest[] = [];
  const plan = { hasDrafts: true };
  const checks = new Map<number, Check[]>();
  const mergedHeads = new Map<number, string>();

  function numbered(number: number): PullRequest {
    const found = pullRequests[number - 1];
    if (!found) throw new Error(`Could not resolve to a PullRequest with the number of ${number}.`);
    return found;
  }

  function nodeOf({ head, base, ...pull }: PullRequest) {
    const headRefOid = mergedHeads.get(pull.number) ?? tipOf(head);
    const nodes = (checks.get(pull.number) ?? []).map((check, index) => ({
      __typename: 'CheckRun',
      name: check.name,
      status: check.conclusion === null ? 'IN_PROGRESS' : 'COMPLETED',
      conclusion: check.conclusion?.toUpperCase(),
      detailsUrl: `${url}/runs/${index + 1}`,
    }));
    const commit = { oid: headRefOid, statusCheckRollup: { contexts: { nodes } } };
    return {
      ...pull,
      id: String(pull.number),
      headRefName: head,
      baseRefName: base,
      headRefOid,
      headRepositoryOwner: { login: OWNER },
      isCrossRepository: false,
      statusCheckRollup: { nodes: [{ commit }] },
    };
  }

  const operations: Record<string, (variables: any) => object> = {
    RepositoryInfo: () => ({
      repository: {
        id: name,
        name,
        owner: { login: OWNER },
        viewerPermission: 'WRITE',
        defaultBranchRef: { name: defaultBranch },
      },
    }),
    PullRequestForBranch({ headRefName, states }) {
      const found = pullRequests.filter(
        ({ head, state }) => head === headRefName && (states?.includes(state) ?? true),
      );
      const nodes = found.reverse().map(nodeOf);
      return { repository: { pullRequests: { nodes }, defaultBranchRef: { name: defaultBranch } } };
    },
    PullRequestByNumber: ({ pr_number }) => ({ repository: { pullRequest: nodeOf(numbered(pr_number)) } }),
    PullRequestProjectItems: () => ({ repository: { pullRequest: { projectItems: { nodes: [] } } } }),
    PullRequestCreate({ input: { title, body = '', headRefName: head, baseRefName: base, draft = false } }) {
      if (draft && !plan.hasDrafts)
        throw new Error('Draft pull requests are not supported in this repository.');
      if (!tipOf(head) || !tipOf(base)) throw new Error('Head ref and base ref must be branches');
      if (git('rev-list', '--count', `${base}..${head}`) === '0')
        throw new Error(`No commits between ${base} and ${head}`);
      if (pullRequests.some((pull) => pull.head === head && pull.base === base && pull.state === 'OPEN'))
        throw new Error(`A pull request already exists for ${OWNER}:${head}.`);
      const number = pullRequests.length + 1;
      pullRequests.push({
        number,
        url: `${url}/pull/${number}`,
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
  function checkRuns(ref: string): object {
    const pull = pullRequests.findLast((each) => [each.head, nodeOf(each).headRefOid].includes(ref));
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
    const ref = /\/commits\/(.+)\/check-runs/.exec(request.url ?? '')?.[1];
    try {
      if (request.url === '/graphql') reply(200, graphql(await json(request)));
      else if (ref) reply(200, checkRuns(decodeURIComponent(ref)));
      else reply(404, { message: `The scripted GitHub does not serve ${request.url}` });
    } catch (error) {
      reply(200, { errors: [{ message: (error as Error).message }] });
    }
  });
  // Not in the sandbox, whose path may be too long for a socket.
  const socket = path.join(mkdtempSync('/tmp/genie-gh-'), 'api.sock');
  await once(server.listen(socket).unref(), 'listening');
  configureGh(box, socket);

  return {
    bare,
    pullRequests,
    plan,
    /** Squashes it onto its base. */
    merge(number: number): void {
      const pull = numbered(number);
      const tree = git('merge-tree', '--write-tree', pull.base, pull.head);
      const commit = git('commit-tree', tree, '-p', pull.base, '-m', `${pull.title} (#${number})`);
      git('update-ref', `refs/heads/${pull.base}`, commit);
      mergedHeads.set(number, tipOf(pull.head));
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

/** A remote helper, since `insteadOf` would show gh the local path, and `pushurl` does nothing for a fetch. */
function makeOrigin(box: Sandbox, repo: string, url: string, branch: string): string {
  const bare = box.makeFolder(`github/${path.basename(url)}.git`);
  box.git(['init', '-q', '--bare', '-b', branch], bare);
  // A real server gets none of its client's settings, such as where the hooks are.
  const helper = `#!/bin/sh\nunset GIT_CONFIG_PARAMETERS GIT_CONFIG_COUNT\nexec git remote-ext "$1" "git %s ${path.dirname(bare)}/\${2##*/}"\n`;
  writeFileSync(path.join(box.bin, 'git-remote-scripted'), helper, { mode: 0o755 });
  box.git(['remote', 'add', 'origin', `${url}.git`], repo);
  box.git(['config', 'remote.origin.vcs', 'scripted'], repo);
  box.git(['push', '-qu', 'origin', branch], repo);
  box.git(['remote', 'set-head', 'origin', branch], repo);
  return bare;
}

/** In files, so that it also holds for a controller that is running already. */
function configureGh(box: Sandbox, socket: string): void {
  const gh = which('gh');
  if (!gh) throw new Error("gh is not installed. Run 'npm run setup'.");
  if (!existsSync(path.join(box.bin, 'gh'))) symlinkSync(gh, path.join(box.bin, 'gh'));
  const folder = path.join(box.home, '.config/gh');
  mkdirSync(folder, { recursive: true });
  writeFileSync(path.join(folder, 'config.yml'), `version: "1"\nhttp_unix_socket: ${socket}\n`);
  writeFileSync(path.join(folder, 'hosts.yml'), `github.com:\n  user: ${OWNER}\n  oauth_token: made-up\n`);
}
