// A pull request's life, on the real branches.
import { latestChecks, verdictOf } from './checks';
import { attempt, inClone, tipOf } from './commits';
import {
  now,
  Refusal,
  VIEWER,
  type PullDetails,
  type PullRequest,
  type Repository,
  type World,
} from './world';

const MAX_TITLE_LENGTH = 256;
const MAX_BODY_LENGTH = 65_536;

export type MergeMethod = 'merge' | 'squash' | 'rebase';
export type MergeState = 'unknown' | 'dirty' | 'behind' | 'blocked' | 'unstable' | 'clean';

export interface NewPull {
  head: string;
  base?: string;
  title?: string;
  body?: string;
  isDraft?: boolean;
  author?: string;
}

export function checkBody(body: string): void {
  if ([...body].length > MAX_BODY_LENGTH)
    throw new Refusal(422, `Body is too long (maximum is ${MAX_BODY_LENGTH} characters)`);
}

function checkText(title: string, body: string): void {
  if (title.trim() === '') throw new Refusal(422, "Title can't be blank");
  if ([...title].length > MAX_TITLE_LENGTH)
    throw new Refusal(422, `Title is too long (maximum is ${MAX_TITLE_LENGTH} characters)`);
  checkBody(body);
}

export function openPull(world: World, to: Repository, wanted: NewPull): PullRequest {
  const { base = world.defaultBranch, title = 'A change', body = '', isDraft = false } = wanted;
  const [branch = '', owner = to.owner] = wanted.head.split(':').reverse();
  const isOwner = (each: Repository) => each.owner.toLowerCase() === owner.toLowerCase();
  const from = isOwner(to) ? to : world.repositories.find(isOwner);
  const tip = from && tipOf(world, from, branch);
  checkText(title, body);
  if (isDraft && !world.plan.hasDrafts)
    throw new Refusal(422, 'Draft pull requests are not supported in this repository.');
  if (!from || !tip || !tipOf(world, to, base))
    throw new Refusal(422, 'Head ref and base ref must be branches');
  const head = from === to ? branch : `${from.owner}:${branch}`;
  if (attempt(world, to, 'merge-base', '--is-ancestor', tip, base) !== null)
    throw new Refusal(422, `No commits between ${base} and ${head}`);
  if (world.pullsOf(to).some((pull) => pull.head === head && pull.base === base && pull.state === 'OPEN'))
    throw new Refusal(422, `A pull request already exists for ${from.owner}:${branch}.`);

  const number = world.nextNumber();
  const url = `${to.url}/pull/${number}`;
  const pull: PullRequest = { number, url, title, body, head, base, state: 'OPEN', isDraft };
  world.pullRequests.push(pull);
  world.details.set(pull, {
    ...{ id: world.nextId(), author: wanted.author ?? VIEWER, to, from, branch },
    ...{ headSha: '', baseSha: '', mergeSha: null, seen: '', asked: new Map() },
    ...{ createdAt: now(), updatedAt: now(), closedAt: null, comments: [], reviews: [], threads: [] },
  });
  detailsOf(world, pull);
  return pull;
}

/** Takes in what was pushed, and what a test has written to the pull request's fields. */
export function detailsOf(world: World, pull: PullRequest): PullDetails {
  const details = world.details.get(pull)!;
  const { from, to, branch } = details;
  const isCurrent = pull.state === 'OPEN' && !(world.plan.isLagging && details.headSha);
  const tip = isCurrent ? tipOf(world, from, branch) : details.headSha;
  // Deleting the branch closes its pull request.
  if (tip === null) pull.state = 'CLOSED';
  else if (tip !== details.headSha) {
    const ref = `refs/pull/${pull.number}/head`;
    if (from === to) world.git(['update-ref', ref, tip], to.bare);
    else world.git(['fetch', '-q', '--no-tags', from.bare, `+${tip}:${ref}`], to.bare);
    details.headSha = tip;
    details.baseSha = tipOf(world, to, pull.base) ?? details.baseSha;
  }
  const seen = JSON.stringify([pull, details.headSha]);
  if (seen !== details.seen) {
    details.closedAt = pull.state === 'OPEN' ? null : (details.closedAt ?? now());
    Object.assign(details, { seen, updatedAt: now() });
  }
  return details;
}

export function editPull(world: World, pull: PullRequest, changes: Partial<PullRequest>): void {
  const { title = pull.title, body = pull.body, base = pull.base, state = pull.state } = changes;
  checkText(title, body);
  if (state !== pull.state && pull.state === 'MERGED')
    throw new Refusal(422, 'state cannot be changed. The pull request has been merged.');
  if (changes.isDraft && !world.plan.hasDrafts)
    throw new Refusal(422, 'Draft pull requests are not supported in this repository.');
  detailsOf(world, pull);
  Object.assign(pull, { title, body, base, state, isDraft: changes.isDraft ?? pull.isDraft });
  detailsOf(world, pull);
}

/** Each reviewer's last word. A mere comment changes nothing. */
export function reviewDecisionOf(world: World, pull: PullRequest): string | null {
  const { reviews } = world.details.get(pull)!;
  const counted = reviews.filter(({ state, author }) => state !== 'COMMENTED' && world.canPush(author));
  const states = [...new Map(counted.map(({ author, state }) => [author, state])).values()];
  if (states.includes('CHANGES_REQUESTED')) return 'CHANGES_REQUESTED';
  if (world.plan.requiredApprovals === 0) return null;
  const approvals = states.filter((state) => state === 'APPROVED').length;
  return approvals < world.plan.requiredApprovals ? 'REVIEW_REQUIRED' : 'APPROVED';
}

/** GitHub starts to work this out when it is first asked, and says `unknown` meanwhile. */
export function mergeStateOf(world: World, pull: PullRequest): MergeState {
  const { to, headSha, asked } = detailsOf(world, pull);
  const base = tipOf(world, to, pull.base);
  if (pull.state !== 'OPEN' || base === null) return 'unknown';
  const times = asked.get(base + headSha) ?? 0;
  asked.set(base + headSha, times + 1);
  const { unknownReplies, mustBeUpToDate, requiredChecks, requiredApprovals } = world.plan;
  if (times < unknownReplies) return 'unknown';
  if (attempt(world, to, 'merge-tree', '--write-tree', base, headSha) === null) return 'dirty';
  if (mustBeUpToDate && attempt(world, to, 'merge-base', '--is-ancestor', base, headSha) === null)
    return 'behind';
  const checks = latestChecks(world, to, headSha);
  const passed = checks.filter((check) => verdictOf([check]) === 'success').map(({ name }) => name);
  if (requiredChecks.some((name) => !passed.includes(name))) return 'blocked';
  if (requiredApprovals > 0 && reviewDecisionOf(world, pull) !== 'APPROVED') return 'blocked';
  return passed.length < checks.length ? 'unstable' : 'clean';
}

/** Returns the base's new tip. */
export function mergePull(world: World, pull: PullRequest, method: MergeMethod): string {
  const details = detailsOf(world, pull);
  const { to, from, branch, headSha } = details;
  const tree = attempt(world, to, 'merge-tree', '--write-tree', pull.base, headSha);
  if (pull.state !== 'OPEN' || tree === null) throw new Refusal(405, 'Pull Request is not mergeable');
  if (method === 'rebase') {
    details.mergeSha = inClone(world, to, pull.base, (git) => {
      git('-c', 'user.name=GitHub', 'rebase', '-q', '--force-rebase', pull.base, headSha);
    });
  } else {
    const rest =
      method === 'merge'
        ? ['-p', headSha, '-m', `Merge pull request #${pull.number} from ${from.owner}/${branch}`]
        : ['-m', `${pull.title} (#${pull.number})`];
    details.mergeSha = world.git(['commit-tree', tree, '-p', pull.base, ...rest], to.bare);
    world.git(['update-ref', `refs/heads/${pull.base}`, details.mergeSha], to.bare);
  }
  pull.state = 'MERGED';
  detailsOf(world, pull);
  return details.mergeSha;
}
