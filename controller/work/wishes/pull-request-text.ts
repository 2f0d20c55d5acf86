// Genie's section of a pull request: what was done, what that proves, and what it does not.
import { evidenceOf, isProof, type CheckView } from '../../../protocol/runs';
import { fenceFor, oneLine, plural, quoted } from '../../../protocol/text';
import { atLeast, formatCount, formatUsd } from '../../../protocol/usage';
import { providerOf } from '../../providers/providers';
import type { AgentRegistry } from '../../state/agents/registry';
import type { Team } from '../../entities/team';
import { concernsOf, isDraft, type TeamNotes } from './concerns';
import { creditLine, judgedReviews, mergedWork } from './credits';
import { suitesFor, titleOf, workOf, type Run, type Task } from '../../domain/run';
import { UNFINISHED } from '../../domain/proposal/section';

const MAX_CELL_LENGTH = 300;
const MAX_LISTED_FILES = 20;

export function costOf(registry: AgentRegistry, team: Team): string {
  const members = registry.all().filter((agent) => agent.team === team.name);
  const used = members.filter(({ readout }) => readout.tokens > 0);
  const isLowerBound = members.some(({ provider }) => providerOf(provider).usageIsLowerBound);
  const count = formatCount(used.reduce((sum, { readout }) => sum + readout.tokens, 0));
  const tokens = `${isLowerBound ? 'At least ' : ''}${count} tokens`;
  if (used.some(({ readout }) => readout.costUsd === null))
    return `${tokens}; no price is known for some of them.`;
  const cost = formatUsd(used.reduce((sum, { readout }) => sum + (readout.costUsd ?? 0), 0));
  return used.some(({ readout }) => readout.costIsEstimate)
    ? `${tokens}, ${atLeast(isLowerBound, `an estimated ${cost}`)}. A model without a known price is counted as its maker's dearest comparable one.`
    : `${tokens}, ${isLowerBound ? 'at least' : 'about'} ${cost}.`;
}

/** The section's parts. `changes` stands in for a wish's groups. */
export function reportOf(
  run: Run | undefined,
  commit: string,
  cost: string,
  notes: TeamNotes = {},
  changes = '',
): string[] {
  const isChecked = run?.validated === commit;
  const parts = [
    !run || (isChecked && run.isApproved) ? '' : UNFINISHED,
    section('Concerns', concernList(run, notes)),
    section('Changes', changes),
    section('Evidence', run ? evidence(run, isChecked ? commit : null) : ''),
    section('Groups', run ? groupTable(run) + credited('Built', mergedWork(run)) : ''),
    section('Review', run ? verdictList(run) + credited('Reviewed', judgedReviews(run)) : ''),
    section('Cost', cost),
  ];
  return parts.filter(Boolean);
}

/** `changes` are the entries of `git diff --numstat`. */
export function changeList(commits: number, changes: string[], run: Run | undefined): string {
  const items = changes.slice(0, MAX_LISTED_FILES).map((change) => {
    const [added, removed, ...name] = change.split('\t');
    const size = added === '-' ? 'binary' : `+${added ?? ''} −${removed ?? ''}`;
    return `- \`${oneLine(name.join(' '), MAX_CELL_LENGTH).replaceAll('`', "'")}\` (${size})`;
  });
  const more = changes.length > items.length ? [`- and ${changes.length - items.length} more`] : [];
  const headline = `${plural(commits, 'commit')} ${commits === 1 ? 'changes' : 'change'} ${plural(changes.length, 'file')}:`;
  return [headline, [...items, ...more].join('\n'), run ? '' : 'Genie ran no checks on them.'].join('\n\n');
}

function section(title: string, text: string): string {
  return text.trim() === '' ? '' : `## ${title}\n\n${text.trim()}`;
}

/** Puts the text on one line and escapes its Markdown, except for code spans. */
function plain(text: string, length = MAX_CELL_LENGTH): string {
  return oneLine(text, length)
    .split(/(`[^`]+`)/)
    .map((part, index) =>
      index % 2 === 1 ? part : part.replace(/[\\*<[`]|(?<![a-z\d])_|_(?![a-z\d])/gi, '\\$&'),
    )
    .join('');
}

function concernList(run: Run | undefined, notes: TeamNotes): string {
  const items = concernsOf(run, notes).map(({ kind, text }) => `- **${kind}**: ${plain(text, 3000)}`);
  const why = 'This is a draft, because a group was skipped or a test was changed without a reason.';
  return [items.join('\n'), run && isDraft(run) ? why : ''].join('\n\n');
}

/** `checked` is the pull request's commit, if the final check ran on that. */
function evidence(run: Run, checked: string | null): string {
  const groups = run.tasks.filter(({ state, checks }) => state === 'merged' && checks.length > 0);
  if (groups.length === 0) return checked === null ? '' : 'No check ran, so nothing here is proved.';
  const all = groups.flatMap(({ checks }) => checks).length;
  const proofs = groups.flatMap(({ checks, testChange }) =>
    testChange ? [] : checks.filter(isProof),
  ).length;
  const headline =
    proofs === 0
      ? 'No check proves the work: none was seen to go from failing to passing with its tests unchanged.'
      : `${proofs} of ${plural(all, 'check')} failed before the work, and ${proofs === 1 ? 'passes' : 'pass'} with it.`;
  const hasOld = groups.some(({ checks }) => checks.some(({ before }) => before === 'passed'));
  const reading = hasOld ? ' A check that passed before too shows only that it did not break.' : '';
  const lists = groups.map((task) =>
    [`- ${titleOf(task)}: ${plain(task.title)}`, ...task.checks.map((check) => checkItem(check, task))].join(
      '\n',
    ),
  );
  const commands = new Set(suitesFor(run).flat()).size;
  const final =
    checked === null || commands === 0
      ? ''
      : `The final check ran the wish's ${plural(commands, 'command')} on ${checked.slice(0, 8)}, with the base merged in. All passed.`;
  return [headline + reading, lists.join('\n'), final].join('\n\n');
}

function checkItem(check: CheckView, { testChange, standing }: Task): string {
  const caveat = testChange ? ', with changed tests' : standing === 'dropped' ? ', when it was merged' : '';
  const words =
    isProof(check) && !testChange ? `**${evidenceOf(check)}**${caveat}` : evidenceOf(check) + caveat;
  const command = check.command.trim();
  if (command.includes('\n')) return `  - ${words}:\n${quoted(command, 'bash').replace(/^/gm, '    ')}`;
  const ticks = fenceFor(command, 1);
  return `  - ${words}: ${command.includes('`') ? `${ticks} ${command} ${ticks}` : `\`${command}\``}`;
}

function groupTable(run: Run): string {
  const cell = (text: string | null): string => plain(text ?? '').replaceAll('|', '\\|');
  const rows = workOf(run)
    .filter(({ standing }) => standing !== 'renumbered')
    .map(
      ({ id, title, state, attempts, summary }) =>
        `| ${cell(id)} | ${cell(title)} | ${state} | ${attempts} | ${cell(summary)} |`,
    );
  const head = ['| Group | Title | State | Attempts | Summary |', '|---|---|---|---|---|'];
  return rows.length > 0 ? [...head, ...rows].join('\n') : '';
}

function credited(what: string, tasks: Task[]): string {
  const line = creditLine(tasks);
  return line && `\n\n${what} by ${plain(line, 3000)}.`;
}

function verdictList(run: Run): string {
  return run.tasks
    .filter(({ verdict }) => verdict !== null)
    .map(
      ({ role, verdict, summary, commit }) =>
        `- **${verdict ?? ''}** from ${role} on ${commit?.slice(0, 8) ?? ''}${summary ? `: ${plain(summary, 2000)}` : ''}`,
    )
    .join('\n');
}
