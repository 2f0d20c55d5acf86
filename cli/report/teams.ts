import path from 'node:path';
import { referenceTo } from '../../protocol/hosts';
import { standingOf } from '../../protocol/pull-requests';
import { pullRequestLine, type ReportedTeam } from '../../protocol/report';
import { mixOf } from '../../protocol/runs';
import { oneLine, plural } from '../../protocol/text';
import { formatCost } from '../../protocol/usage';
import type { Line } from '../output';
import { table } from '../table';

type PlaceOf = (subject: { workspace: string }) => string;

/** A repository's folder name, with the folder above it where that alone could mean another. */
export function placeNames(subjects: { workspace: string }[]): PlaceOf {
  const workspaces = [...new Set(subjects.map(({ workspace }) => workspace))];
  return ({ workspace }) => {
    const name = path.basename(workspace);
    const hasNamesake = workspaces.some((other) => other !== workspace && path.basename(other) === name);
    return hasNamesake ? workspace.split(path.sep).slice(-2).join(path.sep) : name;
  };
}

/**
 * The most that fits: a row for each team with its concerns and its link; or rows for the first ones,
 * and the names of the others by outcome.
 */
export function teamLines(
  teams: ReportedTeam[],
  placeOf: PlaceOf,
  { rows, columns }: { rows: number; columns: number },
): Line[] {
  if (teams.length === 0) return [];
  const tableOf = (shown: ReportedTeam[], notesOf: (team: ReportedTeam) => string[]): Line[] =>
    shown.length === 0
      ? []
      : rowsOf(shown, placeOf).flatMap((row, index) => {
          const team = shown[index - 1];
          const notes = team ? notesOf(team) : [];
          return [
            oneRow(row, columns),
            ...notes.map((note): Line => ({ text: `  ${oneLine(note, columns - 2)}`, color: 'dim' })),
          ];
        });
  const concerns = ({ concerns: all }: ReportedTeam): string[] => all.map(({ text }) => `⚠ ${text}`);
  const everything = (team: ReportedTeam): string[] =>
    [
      team.pullRequest?.url,
      team.needsYou ? null : team.detail,
      mixOf(team.credits),
      ...concerns(team),
    ].flatMap((note) => note ?? []);
  for (const notesOf of [
    everything,
    concerns,
    (team: ReportedTeam) => concerns(team).slice(0, 1),
    () => [],
  ]) {
    const lines = tableOf(teams, notesOf);
    if (lines.length <= rows) return lines;
  }
  const hint: Line = { text: "'genie report --full' has a row for each.", color: 'dim' };
  for (let count = Math.min(teams.length, rows - 2); count >= 0; count--) {
    const lines = [
      ...tableOf(teams.slice(0, count), () => []),
      ...groupsOf(teams.slice(count)).flatMap((group) => wrapped(group, columns)),
      hint,
    ];
    if (lines.length <= rows) return lines;
  }
  const groups = groupsOf(teams).map((group) => oneLine(group.join(' '), columns));
  return [...groups.slice(0, Math.max(1, rows - 1)), hint];
}

function rowsOf(teams: ReportedTeam[], placeOf: PlaceOf): Line[] {
  return table(
    ['TEAM', 'REPOSITORY', 'OUTCOME', 'COST', 'CONCERNS', 'PULL REQUEST'],
    teams.map((team) => [
      oneLine(referenceTo(team), 32),
      oneLine(placeOf(team), 24),
      team.needsYou ? { text: team.outcome, color: 'yellow' } : team.outcome,
      formatCost(team.costUsd, team.costIsEstimate, team.usageIsLowerBound),
      team.concerns.length > 0 ? { text: String(team.concerns.length), color: 'yellow' } : '-',
      team.pullRequest ? pullRequestLine(team.pullRequest) : '-',
    ]),
  );
}

/** Cuts a row at the screen's edge, so that it does not wrap. */
function oneRow(row: Line, columns: number): Line {
  const spans = [row].flat();
  const text = spans.map((span) => (typeof span === 'string' ? span : span.text)).join('');
  return text.length <= columns ? row : `${text.slice(0, columns - 1)}…`;
}

/** Each group is its label, then its teams. */
function groupsOf(teams: ReportedTeam[]): string[][] {
  const labelOf = ({ outcome, pullRequest: pull, concerns }: ReportedTeam): string =>
    [
      outcome,
      pull && pull.state !== 'merged' && standingOf({ ...pull, unresolved: 0 }),
      pull?.state === 'open' && pull.unresolved > 0 && 'unresolved threads',
      concerns.length > 0 && 'with concerns',
    ]
      .filter(Boolean)
      .join(', ');
  return [...new Set(teams.map(labelOf))].map((label) => {
    const members = teams.filter((team) => labelOf(team) === label);
    const usd = members.reduce((sum, { costUsd }) => sum + costUsd, 0);
    const cost = formatCost(
      usd,
      members.some(({ costIsEstimate }) => costIsEstimate),
      members.some(({ usageIsLowerBound }) => usageIsLowerBound),
    );
    return [
      `${label} (${plural(members.length, 'team')}, ${cost}):`,
      ...members.map((team) => oneLine(referenceTo(team), 64)),
    ];
  });
}

function wrapped([label = '', ...words]: string[], columns: number): string[] {
  const lines = [label];
  for (const word of words) {
    const line = lines.pop() ?? '';
    lines.push(...(line.length + 1 + word.length <= columns ? [`${line} ${word}`] : [line, `  ${word}`]));
  }
  return lines;
}
