// Decides how far a rewind takes the branch back.
import type { RewindCommit } from '../../../protocol/methods/rewinds';
import { shortRef } from '../../system/git/checkouts';
import type { Git } from '../../system/git/run';
import { rawPath } from '../../system/git/snapshots/paths';
import { nestedAt, repositoryAt } from '../../system/git/snapshots/repository';
import type { Head } from '../../system/git/snapshots/store';
import { ownerOf, type Circumstances, type Owner } from './ownership';

export interface CommitQuestion extends Pick<Circumstances, 'isShared'> {
  git: Git;
  now: Head;
  then: Head;
  /** Each move of HEAD that was the agent's doing. */
  moves: { from: string | null; to: string }[];
  /** Besides the remotes', the branches from which others take work. */
  teamBranches: string[];
  /** The commits at which genie merged or pushed the team's work. After a squash, no branch shows that. */
  handedOver: string[];
  toolTimes: () => Promise<Circumstances['toolTimes']>;
}

export interface CommitPlan {
  /** The agent's own that leave the branch, the latest first. */
  leaving: RewindCommit[];
  /** Those of them that a remote or a team's branch has. */
  published: RewindCommit[];
  /** Other people's, the latest first. The branch goes back no further than the first. */
  foreign: RewindCommit[];
  /** How many leave that it had taken in from other branches. */
  borrowed: number;
  returning: RewindCommit[];
}

interface Commit extends RewindCommit {
  time: number;
  email: string;
}

export async function planCommits(question: CommitQuestion): Promise<CommitPlan> {
  const { git, now, then, teamBranches } = question;
  // A branch that the agent switched to stays as it is.
  const tip = then.branch
    ? await git.ask(['rev-parse', '-q', '--verify', then.branch])
    : now.branch
      ? null
      : now.head;
  const range = rangeOf(then.head, tip);
  const later = await commitsIn(git, range);
  const owners = later.length === 0 ? [] : await ownersOf(question, later, range);
  const foreign = later.filter((_commit, index) => owners[index] === 'other');
  const going = foreign.length > 0 ? later.slice(0, owners.indexOf('other')) : later;
  const leaving = going.filter((_commit, index) => owners[index] === 'agent');
  const shared = teamBranches.map((name) => `refs/heads/${name}`).filter((ref) => ref !== then.branch);
  const local = await idsIn(
    git,
    range && [...range, '--not', '--remotes', ...shared, ...question.handedOver],
  );
  return {
    leaving: leaving.map(shown),
    published: leaving.filter(({ id }) => !local.has(id)).map(shown),
    foreign: foreign.map(shown),
    borrowed: going.length - leaving.length,
    returning: foreign.length > 0 || !tip ? [] : (await commitsIn(git, rangeOf(tip, then.head))).map(shown),
  };
}

/** Asks the same of each repository inside the checkout that is to lose commits. */
export async function nestedCommits(
  top: string,
  departing: { folder: string }[],
  questionFor: (folder: string) => Omit<CommitQuestion, 'git' | 'teamBranches' | 'handedOver'>,
): Promise<Pick<CommitPlan, 'published' | 'foreign'>> {
  const found: Pick<CommitPlan, 'published' | 'foreign'> = { published: [], foreign: [] };
  for (const folder of new Set(departing.flatMap((commit) => commit.folder || []))) {
    const nested = nestedAt(repositoryAt(top), rawPath(folder));
    if (!nested || nested === 'foreign') continue;
    const plan = await planCommits({
      ...questionFor(nested.folder),
      git: nested.git,
      teamBranches: [],
      handedOver: [],
    });
    for (const kind of ['published', 'foreign'] as const)
      found[kind].push(...plan[kind].map(({ id, subject }) => ({ id, subject: `${folder}: ${subject}` })));
  }
  return found;
}

async function ownersOf(question: CommitQuestion, commits: Commit[], range: Range): Promise<Owner[]> {
  const { git, now, then, moves, isShared } = question;
  const inTurns = new Set<string>();
  for (const { from, to } of moves) for (const id of await idsIn(git, rangeOf(from, to))) inTurns.add(id);
  const name = shortRef(then.branch ?? '');
  const others = [`--exclude=*/${name}`, '--remotes', `--exclude=${name}`, '--branches'];
  const fromHere = await idsIn(git, range && [...range, '--not', ...others]);
  for (const tip of question.handedOver)
    for (const id of await idsIn(git, rangeOf(then.head, tip))) fromHere.add(id);
  const localEmail = await git.ask(['config', 'user.email']);
  const circumstances = {
    isShared,
    hasLeftBranch: now.branch !== then.branch,
    toolTimes: await question.toolTimes(),
  };
  return commits.map(({ id, time, email }) =>
    ownerOf(
      {
        time,
        cameInTurn: inTurns.has(id),
        hasLocalName: email === (localEmail ?? email),
        isElsewhere: !fromHere.has(id),
      },
      circumstances,
    ),
  );
}

/** Revisions for git; null for no commits. */
type Range = string[] | null;

function rangeOf(from: string | null, to: string | null): Range {
  if (to === null || to === from) return null;
  // Git may have pruned what an earlier rewind took off the branch.
  return ['--ignore-missing', to, ...(from === null ? [] : [`^${from}`])];
}

async function idsIn(git: Git, range: Range): Promise<Set<string>> {
  return new Set(range ? (await git.run(['rev-list', ...range, '--'])).split('\n') : []);
}

async function commitsIn(git: Git, range: Range): Promise<Commit[]> {
  const format = '--format=%H%n%ct%n%ce%n%s';
  const entries = range ? await git.list(['log', '-z', '--first-parent', format, ...range, '--']) : [];
  return entries.map((entry) => {
    const [id = '', seconds = '', email = '', subject = ''] = entry.split('\n');
    return { id, subject, email, time: Number(seconds) * 1000 };
  });
}

function shown({ id, subject }: Commit): RewindCommit {
  return { id, subject };
}
