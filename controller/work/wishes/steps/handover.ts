// Turns what an agent has left in its worktree into a commit that holds its work, and nothing else.
import { GenieError, messageOf } from '../../../../protocol/errors';
import { commitOf, newFilesIn } from '../../../system/git/changes';
import { commitAll, hasOwnCommits, type Wording } from '../../../system/git/commit';
import { acceptedMessage, MessageRefused } from '../../../system/git/commit-hooks';
import { changesNothing, isAncestor, onlyMerges, squashed, startsOf } from '../../../system/git/history';
import { brokenLinks, treeWithout } from '../../../system/git/links';
import { workInLocalFiles } from '../../../system/git/local-files';
import { historyHoldsLocalFiles } from '../../../system/git/local-history';
import type { Git } from '../../../system/git/run';
import { catchUpSubmodules } from '../../../system/git/submodules/follow';
import type { Finding } from '../../../system/secrets/scan';
import { isPassing } from '../../../system/store/outage';
import { strandedWork } from '../../teams/stranded-work';
import { conventionAfterRefusal, squashDrafts, workDrafts } from '../commit-messages';
import { tipOf, type StepContext } from '../context';
import type { Fact } from '../facts';
import { describe, masked, PublishGuard, Unpublishable } from '../publish-guard';
import { earlierBases } from '../rewritten-base';
import { routeOf } from '../route';
import { isForPerson } from '../sandbox-refusals';
import type { Task } from '../../../domain/run';
import { stageMarkedConflicts } from './conflicts';

/** Limits the files that are named, since a folder of build output that nobody ignored can hold thousands. */
const MAX_NAMED_FILES = 200;

/**
 * If `commit` is null, `fact` sends the work back to its agent. `pulled` are the base's commits
 * that the agent merged in.
 */
type Handover = { commit: null; fact: Fact } | { commit: string; pulled: string[]; fact: Fact };

export async function commitWork(context: StepContext, task: Task, own: Git): Promise<Handover> {
  const { teams, current } = context;
  const about = { task: task.id, submission: task.submission };
  const back = (fact: Fact): Handover => ({ commit: null, fact });
  const { team, run } = current;
  const git = teams.gitOf(team);
  const route = await routeOf(git, team);
  const [guard, tip, bases, localBase] = await Promise.all([
    PublishGuard.of(teams, team, route, run.allowedFiles),
    tipOf(git, team),
    earlierBases(git, team, route, run.bases),
    commitOf(git, `refs/heads/${team.base}`),
  ]);
  const except = [tip, ...(task.commit === null ? [] : [task.commit])];
  const given = [...except, ...guard.given];
  // Commits that the agent pulled are not its work, even if they are unpushed or have since been removed from the base.
  const others = [...given, ...bases, ...(localBase === null ? [] : [localBase])];
  const wording: Wording = (staged) => workDrafts(context, task, staged);
  async function squash(head: string, tree: string): Promise<string> {
    const message = await acceptedMessage(own, await squashDrafts(context, task, head));
    return squashed(own, head, given, await masked(teams, team, message), tree);
  }
  try {
    // A submodule that the agent's own merge left behind would be committed as a step back.
    await catchUpSubmodules(own);
    await stageMarkedConflicts(own);
    const [leaveOut, stranded] = await Promise.all([
      filesToLeaveOut(own, others),
      strandedWork(context, team, own.cwd, others),
    ]);
    const files = leaveOut.slice(0, MAX_NAMED_FILES);
    const named = [...task.leftOut, ...(task.stranded ?? []).map(({ file }) => file)];
    const isNews = [...files, ...stranded.map(({ file }) => file)].some((file) => !named.includes(file));
    if (isNews && !task.objections.includes('new-files'))
      return back({ ...about, type: 'new-files', files, stranded });

    const { head, inHistory } = await commitVetted(own, wording, leaveOut, (commit) =>
      guard.scan(commit, except),
    );
    const [local, overwritten, starts, links] = await Promise.all([
      historyHoldsLocalFiles(own, given),
      workInLocalFiles(own),
      startsOf(own, head, others),
      brokenLinks(git, own, head, others),
    ]);
    // Files that genie itself put into the worktree are squashed out of the history without telling the agent.
    const leaks = inHistory.filter(({ file }) => file === null || !local.includes(file));
    if (leaks.length > 0 && !task.objections.includes('history'))
      return back({ ...about, type: 'tainted-history', output: describe(leaks) });
    const isTainted = leaks.length + local.length + links.length > 0;
    const unlinked = links.filter(({ isInTip }) => isInTip).map(({ folder }) => folder);
    const tree = unlinked.length > 0 ? await treeWithout(own, head, unlinked, starts) : head;
    const commit = isTainted ? await squash(head, tree) : head;
    const hasSameFiles = await changesNothing(own, tip, commit);
    const pulled: string[] = [];
    for (const start of starts) if (start !== tip && !(await isAncestor(own, start, tip))) pulled.push(start);
    // A fix that merges the base in is never empty: keeping the team's side of each conflict is work too.
    const isEmpty =
      task.commit === null && (hasSameFiles || (pulled.length > 0 && (await onlyMerges(own, head, others))));
    const withheld = overwritten.slice(0, MAX_NAMED_FILES);
    return {
      commit,
      pulled,
      fact: { ...about, type: 'committed', leftOut: files, withheld, stranded, isEmpty },
    };
  } catch (error) {
    if (isPassing(error) || isForPerson(current.run, error)) throw error;
    if (error instanceof Unpublishable)
      return back({ ...about, type: 'held', files: error.files, output: error.message });
    if (error instanceof GenieError && error.code === 'conflict_markers')
      return back({ ...about, type: 'unresolved', output: error.message });
    if (error instanceof MessageRefused)
      return back(await refusedMessage(context, task, error, { isMerge: false }));
    // Any other error in the agent's worktree fails only this task, and does not block the team.
    return back({ ...about, type: 'failed', output: messageOf(error) });
  }
}

/** The fact that a hook has refused a message for the task's work, or for its merge. */
export async function refusedMessage(
  { teams, current: { team } }: StepContext,
  { id, submission }: Task,
  { refusal }: MessageRefused,
  { isMerge }: { isMerge: boolean },
): Promise<Fact> {
  const [output, convention] = await Promise.all([
    masked(teams, team, refusal.output),
    conventionAfterRefusal(teams, team),
  ]);
  return {
    type: 'message-refused',
    task: id,
    submission,
    refusal: { ...refusal, output },
    convention,
    isMerge,
  };
}

/** The new files not to commit: all of them if the agent made commits itself, and otherwise none. */
export async function filesToLeaveOut(own: Git, given: string[]): Promise<string[]> {
  // A nested repository is never committed, and is named with the other work that no commit can carry.
  const files = (await newFilesIn(own)).filter((file) => !file.endsWith('/'));
  return files.length > 0 && (await hasOwnCommits(own, given)) ? files : [];
}

/**
 * Commits the work, or throws with nothing committed if its files must not be published. `inHistory` is what
 * only earlier commits hold.
 */
async function commitVetted(
  own: Git,
  wording: Wording,
  leaveOut: string[],
  scan: (commit: string) => Promise<Finding[]>,
): Promise<{ head: string; inHistory: Finding[] }> {
  let vetted = '';
  let inHistory: Finding[] = [];
  async function vet(commit: string): Promise<void> {
    [vetted, inHistory] = [commit, await scan(commit)];
    if (inHistory.some(({ isInTip }) => isInTip)) throw new Unpublishable(inHistory);
  }
  const head = await commitAll(own, wording, { leaveOut, vet });
  if (head !== vetted) {
    // A commit hook may have changed the files or the message.
    const contents = await own.run([
      'log',
      '--no-walk=unsorted',
      '--no-show-signature',
      '--format=%T %P %B%x00',
      head,
      vetted,
    ]);
    if (new Set(contents.split('\0', 2).map((each) => each.trim())).size > 1) await vet(head);
  }
  return { head, inHistory };
}
