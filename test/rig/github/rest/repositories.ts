// Users, repositories and commits.
import { commitAt, commitsIn, resolve, type Commit } from '../commits';
import { isBot, Refusal, VIEWER, type Repository, type World } from '../world';
import { route, type Schemas } from './route';

const USER_LINKS = [
  ...['avatar', 'followers', 'following', 'gists', 'starred', 'subscriptions', 'organizations', 'repos'],
  ...['events', 'received_events'],
] as const;
const REPOSITORY_LINKS = [
  ...['archive', 'assignees', 'blobs', 'branches', 'collaborators', 'comments', 'commits', 'compare'],
  ...['contents', 'contributors', 'deployments', 'downloads', 'events', 'forks', 'git_commits', 'git_refs'],
  ...['git_tags', 'git', 'issue_comment', 'issue_events', 'issues', 'keys', 'labels', 'languages', 'merges'],
  ...['milestones', 'notifications', 'pulls', 'releases', 'ssh', 'stargazers', 'statuses', 'subscribers'],
  ...['subscription', 'tags', 'teams', 'trees', 'hooks', 'svn'],
] as const;

/** The many `…_url` fields that a reply must have and nothing follows. */
export function links<const Name extends string>(url: string, names: readonly Name[]) {
  const entries = names.map((name) => [`${name}_url`, `${url}/${name}`]);
  return Object.fromEntries(entries) as Record<`${Name}_url`, string>;
}

export function apiOf(world: World, { owner, name }: Repository): string {
  return `${world.api}/repos/${owner}/${name}`;
}

export function userOf(world: World, login: string) {
  const [id, url] = [world.idOf(login), `${world.api}/users/${encodeURIComponent(login)}`];
  return {
    ...{ login, id, node_id: `U_${id}`, url, html_url: `https://${world.host}/${login}` },
    ...{ type: isBot(login) ? 'Bot' : 'User', site_admin: false, gravatar_id: '' },
    ...links(url, USER_LINKS),
  } satisfies Schemas['simple-user'];
}

function rightsOf(world: World, login: string) {
  const { permission } = world.standingOf(login);
  return { admin: permission === 'admin', push: world.canPush(login), pull: permission !== 'none' };
}

export function repositoryOf(world: World, repository: Repository) {
  const { owner, name } = repository;
  const [id, url, time] = [world.idOf(repository.url), apiOf(world, repository), world.startedAt];
  return {
    ...{ id, node_id: `R_${id}`, name, full_name: `${owner}/${name}`, owner: userOf(world, owner) },
    ...{ url, html_url: repository.url, clone_url: `${repository.url}.git`, ...links(url, REPOSITORY_LINKS) },
    ...{ private: false, fork: repository !== world.first, archived: false, disabled: false },
    ...{ default_branch: world.defaultBranch, permissions: rightsOf(world, VIEWER) },
    ...{ description: null, license: null, mirror_url: null, homepage: null, language: null },
    ...{ forks: 0, forks_count: 0, stargazers_count: 0, watchers: 0, watchers_count: 0, size: 1 },
    ...{ open_issues: 0, open_issues_count: 0, created_at: time, updated_at: time, pushed_at: time },
    ...{ has_issues: true, has_projects: false, has_wiki: false, has_pages: false },
    ...{ has_downloads: false, has_discussions: false },
  } satisfies Schemas['repository'];
}

export function commitOf(world: World, repository: Repository, commit: Commit): Schemas['commit'] {
  const { sha, name, email, date, message } = commit;
  const api = apiOf(world, repository);
  const url = `${api}/commits/${sha}`;
  const tree = { sha: commit.tree, url: `${api}/git/trees/${commit.tree}` };
  const person = { name, email, date };
  return {
    ...{ sha, node_id: `C_${sha}`, url, html_url: `${repository.url}/commit/${sha}` },
    ...{ author: null, committer: null, comments_url: `${url}/comments` },
    commit: { url, author: person, committer: person, message, comment_count: 0, tree },
    parents: commit.parents.map((parent) => ({ sha: parent, url: `${api}/commits/${parent}` })),
  };
}

/** Either end of a comparison may be `owner:branch`. */
function endOf(world: World, repository: Repository, end: string): string {
  const [ref = '', owner] = end.split(':').reverse();
  const from = world.repositories.find((each) => each.owner === owner) ?? repository;
  try {
    const sha = resolve(world, from, ref);
    if (from !== repository) world.git(['fetch', '-q', '--no-tags', from.bare, sha], repository.bare);
    return sha;
  } catch {
    throw new Refusal(404, 'Not Found');
  }
}

export const repositoryRoutes = [
  route('get', '/user', ({ world }) => ({
    ...userOf(world, VIEWER),
    ...{ name: null, company: null, blog: null, location: null, email: null, hireable: null, bio: null },
    ...{ public_repos: 1, public_gists: 0, followers: 0, following: 0 },
    ...{ created_at: world.startedAt, updated_at: world.startedAt },
  })),
  route('get', '/repos/{owner}/{repo}', ({ world, repository }) => ({
    ...repositoryOf(world, repository),
    ...{ subscribers_count: 0, network_count: world.repositories.length - 1 },
    ...(repository !== world.first && { parent: repositoryOf(world, world.first) }),
  })),
  route('get', '/repos/{owner}/{repo}/collaborators/{username}/permission', ({ world, params }) => {
    if (!world.canPush(VIEWER))
      throw new Refusal(403, 'Must have push access to view collaborator permission.');
    const role = world.standingOf(params.username).permission;
    // `permission` knows only the older roles.
    const permission = role === 'maintain' ? 'write' : role === 'triage' ? 'read' : role;
    const user = { ...userOf(world, params.username), permissions: rightsOf(world, params.username) };
    return { permission, role_name: role, user: { ...user, role_name: role } };
  }),
  route('get', '/repos/{owner}/{repo}/compare/{basehead}', ({ world, repository, params, page }) => {
    const [base = '', head = ''] = params.basehead.split('...').map((end) => endOf(world, repository, end));
    const ahead = commitsIn(world, repository, `${base}..${head}`);
    const behind = commitsIn(world, repository, `${head}..${base}`).length;
    const at = (sha: string) => commitOf(world, repository, commitAt(world, repository, sha));
    const html = `${repository.url}/compare/${params.basehead}`;
    return {
      url: `${apiOf(world, repository)}/compare/${params.basehead}`,
      ...{ html_url: html, permalink_url: html, diff_url: `${html}.diff`, patch_url: `${html}.patch` },
      base_commit: at(base),
      merge_base_commit: at(world.git(['merge-base', base, head], repository.bare)),
      status:
        behind > 0 ? (ahead.length > 0 ? 'diverged' : 'behind') : ahead.length > 0 ? 'ahead' : 'identical',
      ...{ ahead_by: ahead.length, behind_by: behind, total_commits: ahead.length },
      commits: page(ahead).map((commit) => commitOf(world, repository, commit)),
    } as const;
  }),
  route('get', '/repos/{owner}/{repo}/git/ref/{ref}', ({ world, repository, params }) => {
    const [sha, api] = [endOf(world, repository, `refs/${params.ref}`), apiOf(world, repository)];
    const object = { type: 'commit', sha, url: `${api}/git/commits/${sha}` };
    return {
      ref: `refs/${params.ref}`,
      node_id: `REF_${params.ref}`,
      url: `${api}/git/refs/${params.ref}`,
      object,
    };
  }),
  route('get', '/repos/{owner}/{repo}/branches/{branch}', ({ world, repository, params: { branch } }) => {
    const tip = commitAt(world, repository, endOf(world, repository, `refs/heads/${branch}`));
    const self = `${apiOf(world, repository)}/branches/${branch}`;
    const { requiredChecks: contexts, mustBeUpToDate, requiredApprovals } = world.plan;
    const enabled = contexts.length > 0 || mustBeUpToDate || requiredApprovals > 0;
    const checks = contexts.map((context) => ({ context, app_id: null }));
    return {
      ...{ name: branch, commit: commitOf(world, repository, tip), protected: enabled },
      protection: { enabled, required_status_checks: { contexts, checks } },
      ...{ protection_url: `${self}/protection`, _links: { self, html: `${repository.url}/tree/${branch}` } },
    };
  }),
  route('get', '/repos/{owner}/{repo}/commits/{ref}', ({ world, repository, params }) =>
    commitOf(world, repository, commitAt(world, repository, resolve(world, repository, params.ref))),
  ),
];
