import { InvalidArgumentError, Option } from 'commander';
import type { Selection } from '../../protocol/methods/transcripts';
import { plural } from '../../protocol/text';
import type { Bookmark } from '../../protocol/transcripts';
import { positiveInteger } from '../arguments';
import { command, TEAM_FIRST, type Family } from '../command';
import type { Session } from '../session';
import { labelOf } from '../transcripts/entry-lines';
import { printStretch, type Listing } from '../transcripts/listing';
import { followPane, printPane } from '../transcripts/pane';

const DEFAULT_ENTRIES = 20;

interface Flags {
  lines?: number;
  from?: number;
  to?: number;
  range?: { from: number; to: number };
  search?: string;
  grep?: string;
  follow?: boolean;
  all?: boolean;
  reverse?: boolean;
  full?: boolean;
  screen?: boolean;
  team?: string;
}

export const register: Family = (program, session) => {
  command(
    program,
    'read <agent>',
    "print the end of an agent's conversation, or its pane",
    'read engineer -n 5',
    'read engineer --grep "FAIL|Error" --follow',
    'read engineer --screen',
  )
    .option('-n, --lines <count>', `only the last entries (default: ${DEFAULT_ENTRIES})`, positiveInteger)
    .addOption(new Option('--all', 'every entry').conflicts('lines'))
    .option('--from <number>', 'start at this entry; the first is 1', positiveInteger)
    .option('--to <number>', 'end with this entry', positiveInteger)
    .addOption(
      new Option('--range <from-to>', 'such as 10-50').argParser(parseRange).conflicts(['from', 'to']),
    )
    .option('--search <text>', 'only entries with this text, in any letter case')
    .option('--grep <regex>', 'only entries that match this regular expression')
    .option('-r, --reverse', 'newest first')
    .addOption(new Option('-f, --follow', 'go on printing new entries').conflicts(['reverse', 'to', 'range']))
    .option('--full', 'do not shorten long entries')
    .option('--screen', 'the pane; the other flags then choose its lines')
    .option(...TEAM_FIRST)
    .action((agent: string, flags: Flags) => read(session, agent, flags));
};

async function read(session: Session, name: string, flags: Flags): Promise<void> {
  const { request, out } = session;
  const { lines, all, search, grep, team, follow = false, reverse = false } = flags;
  const { from, to } = flags.range ?? flags;
  const choice = { agent: name, team, search, grep, from, to };
  const isSearch = (search ?? grep) !== undefined;
  const last = lines ?? (all === true || (from ?? to) !== undefined ? undefined : DEFAULT_ENTRIES);

  const selection = flags.screen ? null : await request('transcripts/select', { ...choice, last });
  if (!selection?.hasTranscript || !selection.agent) {
    if (follow) return followPane(session, choice, last ?? Infinity);
    return printPane(session, { ...choice, all, last: lines }, reverse);
  }

  const { agent, range, stretch, bookmark, warnings } = selection;
  for (const warning of warnings) out.warn(warning);
  // A match must not be cut out of the entry that it was found in.
  const forPeople = flags.full === true || isSearch ? 'full' : 'brief';
  const listing: Listing = {
    query: { agent: agent.id, search, grep, reverse },
    style: out.json ? (follow ? 'ndjson' : 'json') : forPeople,
    head: { ...agent, range },
  };
  const heading = `[${labelOf(agent)}] ${headingOf(selection, isSearch, reverse)}`;
  if (!out.json) out.result(null, () => [{ text: heading, color: 'bold' }]);
  await printStretch(session, stretch, listing);
  if (follow) await followEntries(session, agent.id, bookmark, listing);
}

async function followEntries(
  session: Session,
  agent: string,
  from: Bookmark | null,
  listing: Listing,
): Promise<void> {
  for (let bookmark = from; session.out.isRead;) {
    const growth = await session.request('transcripts/wait', { agent, bookmark });
    if (!growth.stretch) {
      session.out.note('The agent was killed, so nothing more will come.');
      return;
    }
    for (const warning of growth.warnings) session.out.warn(warning);
    await printStretch(session, growth.stretch, listing);
    bookmark = growth.bookmark;
  }
}

function headingOf({ stretch, count, range }: Selection, isSearch: boolean, isReversed: boolean): string {
  if (!stretch || count === 0) return isSearch ? 'No messages match.' : 'No messages yet.';
  const noun = isSearch ? 'matching message' : 'message';
  const which = count === null ? `All ${noun}s` : `Last ${plural(count, noun)}`;
  const where = range ? ` in ${range.from}-${range.to} of ${range.total}` : '';
  return `${which}${where}${isReversed ? ', newest first' : ''}:`;
}

function parseRange(given: string): { from: number; to: number } {
  const [, from, to] = /^\s*(\d+)\s*(?:-|\u2013|\.\.)\s*(\d+)\s*$/.exec(given) ?? [];
  if (!from || !to) throw new InvalidArgumentError('Use two entry numbers, such as 10-50.');
  return { from: positiveInteger(from), to: positiveInteger(to) };
}
