// The first prompt of each of a wish's agents.
import { evidenceOf } from '../../../protocol/runs';
import { oneLine, quoted } from '../../../protocol/text';
import type { Team } from '../../entities/team';
import type { FrozenWish } from '../../entities/wish-run';
import { concernsOf } from './concerns';
import { suitesFor, workOf, type Run, type Task } from '../../domain/run';

/** A brief must stay a small part of an agent's context, however large the wish. */
const MAX_CONTEXT_LENGTH = 60_000;
const MAX_SUMMARY_LENGTH = 2000;

const RULES =
  'Make the code pass the tests that exist: genie also runs the checks with the tests as they were. If your assignment calls for changing a test, or needs no change at all, add `--reason "<why>"` to your signal. ' +
  'Leave no secrets or scratch files behind. If you can\'t finish, `genie blocked --reason "<why>"` is an honourable way out.';

const COMMITTING =
  'genie commits what you leave uncommitted. Give it the message with `genie done --summary "<what you did>" --message "<commit message>"`, or it words one from your summary.';

function cut(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}\n[cut here]` : text;
}

function summaries(tasks: Task[]): string {
  const lines = tasks.map(
    ({ id, title, summary }) => `- ${id} (${title}): ${cut(summary ?? 'no summary', MAX_SUMMARY_LENGTH)}`,
  );
  return lines.length > 0 ? `## Already merged\n\n${lines.join('\n')}` : '';
}

function sections(...parts: (string | false | null)[]): string {
  return parts.filter(Boolean).join('\n\n');
}

/** The opening of a reviewer's brief: the run's concerns, and the diff of the tests that were changed. */
function concernsFor(run: Run, team: Team): string {
  const concerns = concernsOf(run, team).map(({ text }) => `- ${text}`);
  if (concerns.length === 0) return '';
  const diffs = run.tasks.flatMap(({ testChange }) => testChange?.diff ?? []).join('\n');
  return sections(
    '## Concerns',
    'The checks do not vouch for these. Judge each one, and say in your notes what you make of it.',
    cut(concerns.join('\n'), MAX_CONTEXT_LENGTH),
    diffs !== '' && `What was changed in the tests:\n\n${quoted(cut(diffs, MAX_CONTEXT_LENGTH), 'diff')}`,
    '## Your review',
  );
}

function evidenceFor(tasks: Task[]): string {
  const lines = tasks.flatMap(({ id, checks }) =>
    checks.map((check) => `- ${id}: ${oneLine(check.command, 200)} (${evidenceOf(check)})`),
  );
  const reading = 'A check that passed before the work too does not show that the work was done.';
  return lines.length > 0 ? sections('## Evidence', reading, cut(lines.join('\n'), MAX_CONTEXT_LENGTH)) : '';
}

export function leadBrief(run: Run, wish: FrozenWish): string {
  const how =
    run.dispatch === 'auto'
      ? 'genie dispatches its groups, validates and merges them, has the result reviewed and opens the pull request. You are woken by mail when your judgement is needed.'
      : 'You dispatch its groups with `genie work <group>` when mail says that they are ready; genie validates, merges and has the result reviewed.';
  return sections(
    `Your team runs the wish "${wish.title}". ${how} Read it, then end your turn.`,
    cut(wish.text, MAX_CONTEXT_LENGTH),
  );
}

/**
 * `convention` describes the repository's commit messages. `spell` words genie's verbs for the agent's provider;
 * the wish's own text stays as it is.
 */
export function briefFor(
  task: Task,
  run: Run,
  wish: FrozenWish | null,
  team: Team,
  convention: string,
  spell: (text: string) => string,
): string {
  const merged = workOf(run).filter(({ state }) => state === 'merged');
  const wholeWish = wish && `## The wish\n\n${cut(wish.text, MAX_CONTEXT_LENGTH)}`;
  const checks = [...new Set(suitesFor(run, task).flat())].map((script) => quoted(script, 'bash'));
  const finish = spell(
    'You have a worktree and a branch of your own. When you are finished, signal `genie done --summary "<what you did>"`',
  );
  const checked =
    checks.length > 0
      ? `${finish}. genie then runs these checks on your work, merged with the team's:`
      : `${finish}.`;
  const committing = `${spell(COMMITTING)} ${convention}`;
  if (task.kind === 'review') {
    return sections(
      concernsFor(run, team),
      `Review commit ${task.commit ?? ''} of ${team.branch}, as ${task.role}. Its changes: \`git diff ${run.baseCommit ?? team.baseCommit} HEAD\`.${checks.length > 0 ? ' Every check has passed on it.' : ''}`,
      spell(
        'End with `genie verdict SHIP`, or `genie verdict FIX-FIRST --notes "<findings>"`, or `BLOCKED` for what no fix can repair.',
      ),
      merged.some(({ provider }) => provider) &&
        'Say which group each finding is in, as in "Group 2: …", so that it goes back to whoever built that.',
      evidenceFor(merged),
      summaries(merged),
      wholeWish,
    );
  }
  if (task.kind === 'fix') {
    const merging =
      task.commit &&
      `Commit ${task.commit} is being merged into your worktree. First resolve any conflicts that \`git status\` shows, and stage them.`;
    return sections(
      `Fix these findings (${task.id}), and nothing else.`,
      cut(task.text, 4 * MAX_CONTEXT_LENGTH),
      merging,
      checked,
      ...checks,
      spell(RULES),
      committing,
      wholeWish,
    );
  }
  const earlier = ancestorsOf(task, run);
  return sections(
    `Your assignment is group ${task.id} of the wish "${wish?.title ?? team.name}". Other agents do the other groups.`,
    cut(task.text, 4 * MAX_CONTEXT_LENGTH),
    checked,
    ...checks,
    spell(RULES),
    committing,
    summaries(merged.filter(({ id }) => earlier.has(id))),
    wish &&
      wish.context.trim() !== '' &&
      `## The rest of the wish\n\n${cut(wish.context, MAX_CONTEXT_LENGTH)}`,
  );
}

function ancestorsOf(task: Task, run: Run): Set<string> {
  const ids = new Set(task.dependsOn);
  // A set's loop also visits what is added during it.
  for (const id of ids)
    for (const further of run.tasks.find((other) => other.id === id)?.dependsOn ?? []) ids.add(further);
  return ids;
}
