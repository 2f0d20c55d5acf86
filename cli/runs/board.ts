import { hostLabel } from '../../protocol/hosts';
import { standingOf } from '../../protocol/pull-requests';
import {
  evidenceOf,
  hasChangedTests,
  isProof,
  type ReviewView,
  type TaskState,
  type TaskView,
  type TeamStatus,
} from '../../protocol/runs';
import { NOBODY_HOME_TEXT } from '../../protocol/teams';
import { oneLine, plural } from '../../protocol/text';
import type { Color, Line, Span } from '../output';
import { columns } from '../table';
import { changeLines } from './merge';
import { pullRequestLines, pullRequestNotes } from './pull-request-lines';

const LOOKS: Record<TaskState, { mark: string; color: Color }> = {
  waiting: { mark: '○', color: 'dim' },
  ready: { mark: '○', color: 'cyan' },
  working: { mark: '●', color: 'cyan' },
  validating: { mark: '◐', color: 'yellow' },
  merged: { mark: '✔', color: 'green' },
  blocked: { mark: '✖', color: 'red' },
  skipped: { mark: '–', color: 'dim' },
};
const PHASE_COLORS: Partial<Record<TeamStatus['phase'], Color>> = { done: 'green', blocked: 'red' };
const SANDBOXED: Span = { text: '  sandboxed', color: 'dim' };
const NOT_SANDBOXED: Span = { text: '  no sandbox', color: 'yellow' };
const BAR_WIDTH = 20;
const TITLE_WIDTH = 32;
const DETAIL_WIDTH = 60;
const COMMAND_WIDTH = 48;

/** A team's status for people. `spinner` stands in for the mark of what is under way, in a board that is kept short. */
export function board(status: TeamStatus, spinner?: string): Line[] {
  const { team, title, phase, concerns, groups, fixes, reviews, activity, reason, pullRequest } = status;
  const { mergedInto, changes } = status;
  const finished = groups.filter(({ state }) => state === 'merged' || state === 'skipped').length;
  const filled = Math.round((BAR_WIDTH * finished) / Math.max(1, groups.length));
  const progress: Span[] = [
    '  ',
    { text: '━'.repeat(filled), color: 'green' },
    { text: '─'.repeat(BAR_WIDTH - filled), color: 'dim' },
    ` ${finished}/${groups.length}`,
  ];
  const providers = new Set([...groups, ...fixes, ...reviews].flatMap(({ provider }) => provider ?? []));
  const staffOf = ({ agent, provider }: TaskView | ReviewView): string =>
    [agent, provider && (providers.size > 1 || !agent) && `on ${provider}`].filter(Boolean).join(' ');
  const rows = [
    ...[...groups, ...fixes].map((task) => taskRow(task, staffOf(task), spinner)),
    ...reviews.map((review) => reviewRow(review, staffOf(review), spinner)),
  ];
  // The row has no room for the commands that get left-out files back.
  const saved = [...groups, ...fixes].map(({ id, state, detail }) =>
    state === 'merged' &&
    concerns.some(({ kind, group, files }) => kind === 'left-out' && group === id && files.length > 0)
      ? detail
      : null,
  );
  const closing = [
    ...[...saved, activity, reason, nobodyHome(status)].flatMap((text) => text?.split('\n') ?? []),
    ...(pullRequest ? pullRequestLines(pullRequest, reason) : []),
  ];
  return [
    [
      { text: team, color: 'bold' },
      ...(status.remote ? [` on ${hostLabel(status)}`] : []),
      title ? `  ${oneLine(title, 60)}  ` : '  ',
      mergedInto
        ? { text: `merged into ${mergedInto}`, color: 'green' }
        : { text: phase, color: PHASE_COLORS[phase] ?? 'cyan' },
      ...(groups.length > 0 ? [...progress, status.sandboxed ? SANDBOXED : NOT_SANDBOXED] : []),
    ],
    ...(concerns.length > 0
      ? ['', ...concerns.map(({ text }): Line => [{ text: '  ! ', color: 'yellow' }, text]), '']
      : []),
    ...indented(rows),
    ...(spinner === undefined ? evidence(status) : []),
    ...(closing.length > 0 ? ['', ...closing] : []),
    ...(changes && !pullRequest && !(mergedInto && changes.files.length === 0)
      ? ['', ...changeLines(team, changes)]
      : []),
  ];
}

function nobodyHome({
  team,
  groups,
  nobodyHomeSince,
}: Pick<TeamStatus, 'team' | 'groups' | 'nobodyHomeSince'>): string | null {
  if (!nobodyHomeSince) return null;
  const mail = `genie send "<text>" --to team --team ${team}`;
  return `${NOBODY_HOME_TEXT}\nTo be asked again, run '${groups.length > 0 ? `genie team continue ${team}` : mail}', or write to one of its agents.`;
}

function indented(rows: Span[][]): Line[] {
  return columns(rows).map((row) => ['  ', ...[row].flat()]);
}

/** What each check has shown so far. */
function evidence({ groups, concerns, finalCheck }: TeamStatus): Line[] {
  const rows = groups.flatMap(({ id, state, checks }) =>
    checks
      .filter(({ before, after }) => before !== null || after !== null)
      .map((check): Span[] => {
        const caveat = hasChangedTests(concerns, id)
          ? ', with changed tests'
          : state === 'merged'
            ? ''
            : ', not merged';
        const isDoubtful = check.after === 'passed' && caveat !== '';
        const color =
          check.after === 'failed' ? 'red' : isDoubtful ? 'yellow' : isProof(check) ? 'green' : 'dim';
        const words = evidenceOf(check) + (isDoubtful ? caveat : '');
        return [id, oneLine(check.command, COMMAND_WIDTH), { text: words, color }];
      }),
  );
  const lines: Line[] = indented(rows);
  if (finalCheck) {
    const { commit, passed, checks } = finalCheck;
    const failed = checks
      .filter(({ result }) => result === 'failed')
      .map(({ command }) => oneLine(command, COMMAND_WIDTH));
    const result: Span = passed
      ? { text: `${plural(checks.length, 'command')} passed`, color: 'green' }
      : { text: `failed: ${failed.join('; ')}`, color: 'red' };
    lines.push([`  Final check on ${commit.slice(0, 8)}: `, result]);
  }
  return lines.length > 0 ? ['', { text: 'Checks', color: 'bold' }, ...lines] : [];
}

function taskRow(
  { id, title, state, attempts, detail, objection, needsYou }: TaskView,
  staff: string,
  spinner: string | undefined,
): Span[] {
  const { mark, color } = LOOKS[state];
  const isUnderWay = state === 'working' || state === 'validating';
  const tries = attempts + (isUnderWay ? 1 : 0);
  const notes = [tries > 1 ? `try ${tries}` : '', objection, oneLine(detail ?? '', DETAIL_WIDTH)]
    .filter(Boolean)
    .join(' · ');
  return [
    { text: `${isUnderWay ? (spinner ?? mark) : mark} ${id}`, color },
    oneLine(title, TITLE_WIDTH),
    { text: state, color },
    { text: staff, color: 'dim' },
    { text: notes, color: needsYou ? 'yellow' : 'dim' },
  ];
}

function reviewRow(
  { role, commit, verdict, notes }: ReviewView,
  staff: string,
  spinner: string | undefined,
): Span[] {
  const { mark, color } = LOOKS[verdict === null ? 'working' : verdict === 'SHIP' ? 'merged' : 'blocked'];
  return [
    { text: `${verdict === null ? (spinner ?? mark) : mark} ${role}`, color },
    `Review of ${commit.slice(0, 8)}`,
    { text: verdict ?? 'reviewing', color },
    { text: staff, color: 'dim' },
    { text: oneLine(notes ?? '', DETAIL_WIDTH), color: 'dim' },
  ];
}

/** What is new in `status`, a line each, for a log. */
export function news(before: TeamStatus | undefined, status: TeamStatus): string[] {
  const linesOf = ({
    groups,
    fixes,
    reviews,
    concerns,
    activity,
    pullRequest,
    ...rest
  }: TeamStatus): string[] => [
    ...[...groups, ...fixes].map(({ id, title, state, attempts, detail, objection, needsYou }) => {
      const again = state === 'working' && attempts > 0 ? `, try ${attempts + 1}` : '';
      const why = state === 'blocked' || needsYou ? ` (${oneLine(detail ?? '', 200)})` : '';
      return `${id} ${oneLine(title, 60)}: ${state}${again}${objection ? `, sent back: ${objection}` : ''}${why}`;
    }),
    ...reviews.map(
      ({ role, commit, verdict }) => `${role} on ${commit.slice(0, 8)}: ${verdict ?? 'reviewing'}`,
    ),
    ...concerns.map(({ text }) => `Concern: ${text}`),
    ...(nobodyHome({ ...rest, groups })?.split('\n') ?? []),
    ...(activity ? [activity] : []),
    ...(pullRequest ? [`Pull request: ${standingOf(pullRequest)}`, ...pullRequestNotes(pullRequest)] : []),
  ];
  const known = new Set(before && linesOf(before));
  return linesOf(status).filter((line) => !known.has(line));
}
