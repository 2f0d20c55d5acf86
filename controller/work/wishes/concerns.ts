// What the checks and the review of a run do not vouch for.
import type { Concern } from '../../../protocol/runs';
import { oneLine, plural } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import { someOf } from '../../system/git/changes';
import { hasEnded, isFinished, titleOf, workOf, type Run, type Task } from '../../domain/run';
import type { Stranded } from '../../domain/stranded';
import { strandedList } from './stranded-wording';

const MAX_REASON_LENGTH = 1000;
const GETTING_BACK =
  '`genie rescue ls` lists the worktree, and `genie rescue restore <name>` brings it back.';

/** What a team's own row adds to the concerns. */
export type TeamNotes = Partial<Pick<Team, 'refusals' | 'stranded'>>;

export function concernsOf(run: Run | undefined, { refusals = null, stranded }: TeamNotes = {}): Concern[] {
  const ofTeam = [...leftInWorktree(stranded ?? []), ...deniedOf(refusals)];
  if (!run) return ofTeam;
  const omitted = run.omissions.map(({ kind, group, text }): Concern => ({
    kind: kind === 'check' ? 'unchecked' : 'left-out',
    group,
    text,
    files: [],
  }));
  return [...workOf(run).flatMap((task) => concernsAbout(task, run)), ...omitted, ...ofTeam];
}

function leftInWorktree(stranded: Stranded[]): Concern[] {
  if (stranded.length === 0) return [];
  const text = `The branch lacks ${strandedList(stranded)}. They are in the team's worktree. After a disband, ${GETTING_BACK}`;
  return [{ kind: 'left-out', group: null, text, files: stranded.map(({ file }) => file) }];
}

function deniedOf(refusals: Team['refusals']): Concern[] {
  if (!refusals) return [];
  const { listed, count } = refusals;
  const denied = (group: string | null, text: string): Concern => ({
    kind: 'denied',
    group,
    text,
    files: [],
  });
  const concerns = listed.map(({ agent, group, request, timedOut }) => {
    const why = timedOut ? 'as nobody answered in time' : 'as nobody was there';
    // In a code span, a pull request makes no link and mentions nobody.
    return denied(group, `${agent} was denied \`${request.replaceAll('`', "'")}\`, ${why}.`);
  });
  const more = `Nobody was there for ${plural(count - listed.length, 'further request')}. The history of approvals has them.`;
  return count > listed.length ? [...concerns, denied(null, more)] : concerns;
}

/** A pull request is a draft while work is missing from it, or a test was changed without a reason. */
export function isDraft(run: Run): boolean {
  return workOf(run).some(
    (task) =>
      (task.kind === 'group' && isSkipped(task, run)) ||
      (task.state === 'merged' && task.testChange !== null && task.explanation === null),
  );
}

/** Whether the task was skipped, or was still unfinished when `team done` ended the run. */
function isSkipped(task: Task, run: Run): boolean {
  return task.standing !== 'renumbered' && (task.state === 'skipped' || (hasEnded(run) && !isFinished(task)));
}

function concernsAbout(task: Task, run: Run): Concern[] {
  const { id, state, explanation, testChange, leftOut, withheld, stranded = [] } = task;
  const found: Concern[] = [];
  const add = (kind: Concern['kind'], text: string, files: string[] = []): void => {
    found.push({ kind, group: id, text: `${titleOf(task)} ${text}`, afterName: text, files });
  };
  if (isSkipped(task, run)) {
    const how =
      task.standing === 'dropped' ? 'taken out of the wish' : state === 'skipped' ? 'skipped' : 'cut off';
    add('skipped', `was ${how}, so its work is not on the branch.`);
    return found;
  }
  // Only for a merged or blocked task: an agent that is still working may yet put these right.
  if (state === 'merged' || state === 'blocked') {
    const why =
      explanation === null
        ? 'Its agent gave no reason.'
        : `Its agent's reason: ${oneLine(explanation, MAX_REASON_LENGTH)}`;
    if (testChange) {
      const what = `changed existing tests or what runs them: ${someOf(testChange.files)}.`;
      add(
        'tests-changed',
        `${what} With those files as they were, "${oneLine(testChange.check, 100)}" fails. ${why}`,
        testChange.files,
      );
    }
    if (task.isEmpty) add('no-change', `changed nothing. ${why}`);
    if (leftOut.length > 0) {
      const where = state === 'merged' ? 'They are saved' : 'They are in its worktree';
      const what = `left new files uncommitted: ${someOf(leftOut)}.`;
      add('left-out', `${what} ${where}, and are not on the branch.`, leftOut);
    }
    if (stranded.length > 0) {
      const where = state === 'merged' ? `They are saved: ${GETTING_BACK}` : 'They are in its worktree.';
      const files = stranded.map(({ file }) => file);
      add('left-out', `left work that is not on the branch: ${strandedList(stranded)}. ${where}`, files);
    }
    if (withheld.length > 0) {
      const what = `changed files that the set-up or .worktreeinclude writes: ${someOf(withheld)}.`;
      add('left-out', `${what} What those write is never committed, so the branch lacks it.`, withheld);
    }
  }
  if (task.kind === 'group' && task.checks.length === 0 && state !== 'skipped')
    add('unchecked', 'has no check, so only the review vouches for it.');
  return found;
}
