// The messages of the commits that genie makes for a team: the one that was given, or else its own.
import path from 'node:path';
import { LEAD_ROLE } from '../../../protocol/agents';
import { GenieError } from '../../../protocol/errors';
import { visible } from '../../../protocol/text';
import { messageFor, signedOff, type Change } from '../../domain/commits/compose';
import { headerIn, imitating } from '../../domain/commits/convention';
import { describeConvention } from '../../domain/commits/describe';
import type { Draft, Drafts } from '../../domain/commits/draft';
import { subjectIn } from '../../domain/commits/subject';
import { nameOf, type Task } from '../../domain/run';
import type { Agent } from '../../entities/agent';
import type { Team } from '../../entities/team';
import type { FrozenWish } from '../../entities/wish-run';
import type { Teams } from '../../state/teams/teams';
import type { Staged } from '../../system/git/commit';
import { conventionAt, recentMessages } from '../../system/git/convention';
import type { Git } from '../../system/git/run';
import { gitOf, tipOf, type StepContext } from './context';
import { masked, refuseSecrets } from './publish-guard';

const MAX_MESSAGE_LENGTH = 20_000;
const MAX_NAMED_FILES = 2;
/** Elsewhere in a wish, `#1` or `ABC-1` may mean something else. */
const TICKET_LINE = /\b(ticket|issue|jira|refs?|closes|fixes)\b/i;

interface Request extends Change {
  /** The commit or tree whose configuration counts. */
  tree: string;
  /** Commits of the team that may be on no branch of it yet. */
  heads?: string[];
  given?: Draft | undefined;
  /** For a merge, its message as git would word it, which many hooks let through. */
  usual?: string;
}

/** Checks the text of a `--message`. */
export async function draftFrom(
  teams: Teams,
  team: Team,
  message: string,
  actor: Agent | undefined,
): Promise<Draft> {
  const text = visible(message).trim();
  if (text === '') throw new GenieError('usage', 'The commit message is empty. Write one, or leave it out.');
  if (text.length > MAX_MESSAGE_LENGTH) {
    throw new GenieError(
      'limit_exceeded',
      `The commit message has ${text.length} characters; the limit is ${MAX_MESSAGE_LENGTH}. Shorten it.`,
    );
  }
  await refuseSecrets(teams, team, text, 'the commit message');
  return { text, by: writerOf(actor) };
}

export function writerOf(actor: Agent | undefined): Draft['by'] {
  return !actor ? 'person' : actor.role === LEAD_ROLE ? 'lead' : 'agent';
}

/** The convention on the team's branch, in words. */
export async function conventionFor(teams: Teams, team: Team): Promise<string> {
  const git = teams.gitOf(team);
  return describeConvention(await conventionAt(git, `refs/heads/${team.branch}`, team.baseCommit));
}

/** A hook may demand what no file or earlier commit shows, and then the convention would mislead. */
export async function conventionAfterRefusal(teams: Teams, team: Team): Promise<string> {
  return `Go by the hook where it differs from what genie has read from the repository: ${await conventionFor(teams, team)}`;
}

/** For what an agent has left uncommitted, which may conclude a merge. */
export async function workDrafts(context: StepContext, task: Task, staged: Staged): Promise<Drafts> {
  const { teams, current } = context;
  const { tree, parents, files } = staged;
  // A message of an earlier `done` still counts if no commit has got it, as after an objection.
  const given =
    task.message?.submission === task.submission ? task.message : await unusedMessage(context, task, parents);
  const about = { ...aboutTask(context, task), tree, heads: parents, files, given };
  if (parents.length < 2) return draftsFor(teams, current.team, about);
  return draftsFor(teams, current.team, { ...about, ...catchingUp(context, task) });
}

/** For an agent's work as one commit, with the files of `head`. */
export async function squashDrafts(context: StepContext, task: Task, head: string): Promise<Drafts> {
  const { teams, current } = context;
  const files = await filesOf(teams.gitOf(current.team), current.team, head);
  const about = { tree: head, heads: [head], files, given: task.message };
  return draftsFor(teams, current.team, { ...aboutTask(context, task), ...about });
}

/** For the merge of an agent's work, `commit`, and the team's branch. */
export async function mergeDrafts(context: StepContext, task: Task, commit: string): Promise<Drafts> {
  const { teams, current } = context;
  const { team } = current;
  const { subjects, mentions } = aboutTask(context, task);
  const name = `Merge ${nameOf(task)}`;
  return draftsFor(teams, team, {
    kind: 'merge',
    subjects: [
      `${name}: ${task.kind === 'group' && task.title !== '' ? task.title : (subjects[0] ?? '')}`,
      name,
    ],
    usual: `Merge branch '${nameOf(task)}' into ${team.branch}`,
    mentions,
    files: await filesOf(teams.gitOf(team), team, commit),
    tree: commit,
    heads: [commit],
    given: await unusedMessage(context, task, [commit]),
  });
}

/** For the merge of `commit` into an agent's worktree. */
export function catchUpDrafts(context: StepContext, task: Task, commit: string): Promise<Drafts> {
  const { mentions } = aboutTask(context, task);
  return draftsFor(context.teams, context.current.team, {
    ...catchingUp(context, task),
    mentions,
    tree: commit,
  });
}

/** For the merge of `commit`, which `source` names, into the team's branch. */
export function integrationDrafts(context: StepContext, source: string, commit: string): Promise<Drafts> {
  const { team, run } = context.current;
  return draftsFor(context.teams, team, {
    kind: 'merge',
    subjects: [`Merge ${source} into ${team.branch}`, `Merge ${source}`],
    usual: `Merge branch '${source}' into ${team.branch}`,
    mentions: mentionsOf(context),
    tree: commit,
    given: run.message,
  });
}

/** For all of the team's work as one commit on `base`. `body` lists the commits that it replaces. */
export async function transplantDrafts(
  context: StepContext,
  { tip, base, body }: { tip: string; base: string; body: string },
): Promise<Drafts> {
  const { team, wish, run } = context.current;
  const files = await changedFiles(context.teams.gitOf(team), [base, tip]);
  return draftsFor(context.teams, team, {
    kind: 'work',
    subjects: wish ? [wish.title] : subjectsFor(team, files),
    body,
    files,
    mentions: mentionsOf(context),
    tree: tip,
    given: run.message,
  });
}

/** For what is uncommitted in a team without a wish. */
export function leftoverDrafts(
  teams: Teams,
  team: Team,
  { tree, parents, files }: Staged,
  { given, summary }: { given?: Draft | undefined; summary?: string | undefined },
): Promise<Drafts> {
  const about = { tree, files, given, body: summary ?? null, mentions: [summary ?? '', team.name] };
  const subjects = [subjectIn(summary ?? '') ?? [], subjectsFor(team, files)].flat();
  const merge = `Merge changes into ${team.branch}`;
  return parents.length < 2
    ? draftsFor(teams, team, { ...about, kind: 'work', subjects })
    : draftsFor(teams, team, { ...about, kind: 'merge', subjects: [merge], usual: merge });
}

/** For the commit with which a team's work reaches its base, `onto`. `squashed` is what that has of it already. */
export async function baseMergeDrafts(
  teams: Teams,
  team: Team,
  merge: {
    tip: string;
    onto: string;
    squashed: string[];
    isSquash: boolean;
    title?: string | undefined;
    given?: Draft | undefined;
  },
): Promise<Drafts> {
  const { tip, onto, squashed, isSquash, title, given } = merge;
  const { branch, base, name } = team;
  const git = teams.gitOf(team);
  const [files, messages] = await Promise.all([
    changedFiles(git, [`${squashed[0] ?? onto}...${tip}`]),
    recentMessages(git, [tip, '--not', onto, ...squashed]),
  ]);
  const headers = messages.map(headerIn).reverse();
  const about = { tree: tip, files, mentions: [title ?? '', name] };
  if (!isSquash) {
    const subjects = [`Merge ${branch} into ${base}`, `Merge ${name}`];
    const request: Request = {
      ...about,
      kind: 'merge',
      subjects,
      usual: `Merge branch '${branch}' into ${base}`,
    };
    if (!given) return draftsFor(teams, team, request);
    const told = await draftsFor(teams, team, { ...request, given });
    // A message that the uncommitted work has got is repeated only if the hooks refuse genie's own.
    return headers.includes(headerIn(given.text))
      ? [...(await draftsFor(teams, team, request)), ...told]
      : told;
  }
  const subjects = [title ?? headers[0] ?? [], subjectsFor(team, files)].flat();
  const body = headers.map((header) => `- ${header}`).join('\n');
  const drafts = await draftsFor(teams, team, { ...about, kind: 'work', subjects, body, given });
  const [only, ...others] = messages;
  if (given || only === undefined || others.length > 0) return drafts;
  return [{ text: await masked(teams, team, only), by: 'agent' }, ...drafts];
}

/** For the merge of the base, at `commit`, into a team's own worktree. */
export function baseCatchUpDrafts(teams: Teams, team: Team, commit: string): Promise<Drafts> {
  const { branch, base, name } = team;
  return draftsFor(teams, team, {
    kind: 'merge',
    subjects: [`Merge ${base} into ${branch}`, `Merge ${base}`],
    usual: `Merge branch '${base}' into ${branch}`,
    mentions: [name],
    tree: commit,
  });
}

/**
 * A given message stands alone. Genie's own is followed by one in the style of the team's latest commit,
 * which the hooks have accepted.
 */
async function draftsFor(teams: Teams, team: Team, request: Request): Promise<Drafts> {
  const { tree, heads = [], given, usual } = request;
  const git = await gitOf(teams, team);
  const bases = [team.baseCommit, `refs/heads/${team.base}`, `--remotes=*/${team.base}`];
  const [convention, own, identity] = await Promise.all([
    conventionAt(git, tree, team.baseCommit),
    recentMessages(git, ['--ignore-missing', `refs/heads/${team.branch}`, ...heads, '--not', ...bases]),
    git.run(['var', 'GIT_COMMITTER_IDENT']),
  ]);
  const signer = identity.replace(/>[^>]*$/, '>');
  if (given) return [{ text: signedOff(convention, given.text, signer), by: given.by }];

  // Secrets go before the text is cut, wrapped or put in another case, after which no scan would know them.
  const texts: string[] = [];
  // One at a time, since each scan at once starts a thread of its own.
  for (const text of [request.body ?? '', ...request.subjects]) texts.push(await masked(teams, team, text));
  const [body = '', ...subjects] = texts;
  const change = {
    ...request,
    subjects,
    body,
    mentions: [...(request.mentions ?? []), ...own.map(headerIn)],
  };
  const first = messageFor(convention, change, signer);
  const others = new Set([
    ...own.slice(0, 1).map((example) => messageFor(imitating(convention, example), change, signer)),
    ...(usual === undefined ? [] : [signedOff(convention, usual, signer)]),
  ]);
  others.delete(first);
  return [{ text: first, by: 'genie' }, ...[...others].map((text): Draft => ({ text, by: 'genie' }))];
}

function aboutTask(context: StepContext, task: Task): Change & { mentions: string[] } {
  const { team, wish } = context.current;
  const { kind, title, summary, text, isRequested } = task;
  const fallbacks =
    kind === 'group'
      ? [title || `Complete ${nameOf(task)}`]
      : [isRequested ? subjectIn(text) : null, `Address findings in ${wish?.title ?? team.name}`];
  return {
    kind: kind === 'group' ? 'work' : 'fix',
    subjects: [subjectIn(summary ?? ''), ...fallbacks].filter((subject) => subject !== null),
    body: summary,
    mentions: [title, summary ?? '', ...mentionsOf(context)],
  };
}

function catchingUp({ current: { team } }: StepContext, task: Task): Change & { usual: string } {
  const source = task.commit !== null && task.conflictWith === null ? 'upstream changes' : team.branch;
  return {
    kind: 'merge',
    subjects: [`Merge ${source} into ${nameOf(task)}`, `Merge into ${nameOf(task)}`],
    usual: `Merge branch '${source}' into ${nameOf(task)}`,
  };
}

function mentionsOf({ current: { team, wish } }: StepContext): string[] {
  return ticketTexts(team, wish);
}

/** The texts that may name a team's ticket, the likeliest first. */
export function ticketTexts(team: Team, wish: FrozenWish | null): string[] {
  const lines = (wish?.context ?? '').split('\n').filter((line) => TICKET_LINE.test(line));
  return [wish?.title ?? '', team.name, wish?.slug ?? '', ...lines];
}

/** Subjects for work of which only the files are known. */
function subjectsFor({ name }: Team, files: string[]): string[] {
  const names = files.slice(0, MAX_NAMED_FILES).map((file) => path.basename(file));
  const more = files.length > names.length ? [`${files.length} files`] : [];
  return [...(more.length > 0 ? more : [names.join(' and ')]), 'files'].map(
    (what) => `Update ${what} for ${name}`,
  );
}

/** The message that came with the task's `done`, unless one of its commits has it already. */
async function unusedMessage(
  { teams, current: { team } }: StepContext,
  { message }: Task,
  heads: string[],
): Promise<Draft | undefined> {
  if (!message) return undefined;
  const git = teams.gitOf(team);
  const own = await git.run(['rev-list', '--format=%B', ...heads, '--not', await tipOf(git, team), '--']);
  return own.includes(headerIn(message.text)) ? undefined : message;
}

function filesOf(git: Git, { branch }: Team, commit: string): Promise<string[]> {
  return changedFiles(git, [`refs/heads/${branch}...${commit}`]);
}

function changedFiles(git: Git, range: string[]): Promise<string[]> {
  return git.list(['diff', '--name-only', '--no-renames', '-z', ...range, '--']);
}
