// Fits the report on a screen. What needs a person gets its rows first.
import { ageOf, costLine, type Report, type ReportedNeed } from '../../protocol/report';
import { oneLine, plural, revealed } from '../../protocol/text';
import { wholeRequest } from '../../protocol/whole-request';
import type { Line } from '../output';
import { placeNames, teamLines } from './teams';

export interface Screen {
  rows: number;
  columns: number;
}

/** What the teams keep when needs could fill the screen. */
const MIN_TEAM_ROWS = 6;
const AGE_WIDTH = 5;
const INDENT = ' '.repeat(AGE_WIDTH);
const MIN_DETAIL_WIDTH = 30;

export function reportLines(report: Report, { rows, columns }: Screen, now: number): Line[] {
  const { needsYou, teams, agents, unreachable, since } = report;
  const heading = (text: string): Line => ({ text, color: 'bold' });
  const hosts = unreachable.map(({ host, lastSeen }) => `${host} (last seen ${ageOf(lastSeen, now)} ago)`);
  const head: Line[] = [
    ...(hosts.length > 0
      ? [{ text: `Unreachable, so shown as last known: ${hosts.join(', ')}`, color: 'red' } as const]
      : []),
    heading(needsYou.length > 0 ? `Needs you (${needsYou.length}), oldest first` : 'Nothing needs you.'),
  ];
  const period = `the last ${ageOf(since, now)}`;
  const middle = [
    '',
    heading(teams.length > 0 ? `Teams of ${period} (${teams.length})` : `No team worked in ${period}.`),
  ];
  const alone = agents.map(({ name, state }) => `${name} (${state})`).join(', ');
  const foot: Line[] = [
    '',
    ...(alone ? [oneLine(`${plural(agents.length, 'agent')} without a team: ${alone}`, columns)] : []),
    [{ text: 'Cost:', color: 'bold' }, ` ${costLine(report)}`],
  ];
  const room = rows - heightOf([...head, ...middle, ...foot], columns);
  const placeOf = placeNames([...needsYou, ...teams]);
  const reserved = Math.min(teams.length && teams.length + 1, Math.max(MIN_TEAM_ROWS, Math.floor(room / 3)));
  const blocks = needsYou.map((need) => needLines(need, placeOf(need), columns, now));
  const needs = fitted(blocks, needsYou, { rows: room - reserved, columns });
  const rest = { rows: room - heightOf(needs, columns), columns };
  return [...head, ...needs, ...middle, ...teamLines(teams, placeOf, rest), ...foot];
}

/** A command is never cut, so its line can wrap. */
function heightOf(lines: Line[], columns: number): number {
  const lengthOf = (line: Line): number =>
    [line].flat().reduce((sum, span) => sum + (typeof span === 'string' ? span : span.text).length, 0);
  return lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(lengthOf(line) / columns)), 0);
}

function fitted(blocks: Line[][], needs: ReportedNeed[], { rows, columns }: Screen): Line[] {
  if (heightOf(blocks.flat(), columns) <= rows) return blocks.flat();
  let count = 1;
  while (heightOf(blocks.slice(0, count + 1).flat(), columns) < rows) count++;
  const left = needs.slice(count);
  if (left.length === 0) return blocks.flat();
  const names = [...new Set(left.map(({ team, agent }) => team ?? agent))].join(', ');
  const text = oneLine(`${left.length} more in 'genie report --full': ${names}`, columns);
  return [...blocks.slice(0, count).flat(), { text, color: 'yellow' }];
}

function needLines(need: ReportedNeed, place: string, columns: number, now: number): Line[] {
  const { approval, prompt, runOn } = need;
  const title = oneLine(revealed(`[${place}] ${need.title}`), columns - AGE_WIDTH);
  const beside = columns - AGE_WIDTH - title.length - 2;
  const whole = oneLine(revealed(need.text), 2 * columns);
  const isBeside = whole.length <= beside || (beside >= MIN_DETAIL_WIDTH && !approval);
  const detail = oneLine(whole, isBeside ? Math.max(beside, 1) : columns - AGE_WIDTH);
  // Nobody is handed the command that allows what they have seen only a part of.
  const isPartial = approval !== undefined && !detail.endsWith(wholeRequest(approval));
  const command = isPartial ? `genie approval show ${approval.id.slice(0, 8)}` : need.command;
  const remark = [
    runOn !== undefined && `on ${runOn}`,
    approval && (isPartial ? 'shows all of it, and how to answer' : 'or deny'),
  ].filter(Boolean);
  const options = need.kind === 'prompt' ? (prompt?.options ?? []) : [];
  const choices = options.map((label, index) => `${index + 1} ${label}`).join(' | ');
  return [
    [
      { text: ageOf(need.since, now).padEnd(AGE_WIDTH), color: 'dim' },
      { text: title, color: 'yellow' },
      isBeside && detail ? `: ${detail}` : '',
    ],
    ...(isBeside || !detail ? [] : [INDENT + detail]),
    ...(choices ? [INDENT + oneLine(revealed(choices), columns - AGE_WIDTH)] : []),
    [
      INDENT,
      { text: command, color: 'cyan' },
      { text: remark.length > 0 ? `  # ${remark.join('; ')}` : '', color: 'dim' },
    ],
    ...(need.offer
      ? [[INDENT, { text: need.offer, color: 'cyan' } as const, '  # or go on now, in a fork']]
      : []),
  ];
}
